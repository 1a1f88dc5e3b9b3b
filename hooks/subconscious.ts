// The pi extension. It only carries events to the entry scripts, and their answers back.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

// `subconscious install` pins [interpreter, root, ...import folders] here. As a pi package, run.sh finds or builds the environment.
const INSTALLED: string[] = [];
const DEADLINE_MS = 4000;
const BRIEFLY_MS = 1000;
const KEY = "subconscious";
const ADVICE = "Run `subconscious doctor`, or install it again.";

type Answer = { context?: string; lines?: string[]; denial?: string; flagFile?: string; status?: string; waitMs?: number };

// Whether the last hook had to be killed. While that lasts, prompts and tool results wait only briefly.
let hanging = false;

function commandFor(hook: string): string[] {
  const [python, root, ...folders] = INSTALLED;
  const host = ["pi", String(process.pid)];
  if (!python) return ["sh", join(dirname(fileURLToPath(import.meta.url)), "run.sh"), hook, ...host];
  return [python, "-I", "-S", join(root, "hooks", `${hook}.py`), ...host, ...folders];
}

// Until a memory has `before`, no command waits for a hook.
function anyHolds(): boolean {
  const data = (process.env.FFF_SUBCONSCIOUS_HOME || "~/.subconscious").replace(/^~(?=\/|$)/, homedir);
  return existsSync(join("/", data, "state", "holds"));
}

// Touching the context of a replaced session throws, and from a timer that would end pi.
function safely<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

// pi waits for handlers without limit, so this always resolves, and in time.
function call(hook: string, ctx: any, fields: object = {}, onWait = () => {}): Promise<Answer> {
  return new Promise((resolve) => {
    let answer: Answer = {};
    let timer: ReturnType<typeof setTimeout> | undefined;
    let waited = false;
    let finished = false;
    const finish = (failure = "") => {
      if (finished) return;
      finished = true;
      clearTimeout(timer);
      hanging = failure === "timed out";
      if (failure && hook === "start") answer = { lines: [`subconscious is not running (${failure}). ${ADVICE}`] };
      if (waited) safely(() => ctx.ui.setStatus(KEY, undefined));
      resolve(answer);
    };
    try {
      const manager = ctx.sessionManager;
      const session = { session: manager.getSessionId(), transcript: manager.getSessionFile(), cwd: ctx.cwd };
      const [program, ...args] = commandFor(hook);
      const child = spawn(program, args, { cwd: "/", stdio: ["pipe", "pipe", "pipe"], detached: true });
      const allow = (ms: number) => {
        clearTimeout(timer);
        timer = setTimeout(() => {
          safely(() => process.kill(-child.pid!, "SIGKILL"));
          for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
          finish("timed out");
        }, ms);
      };
      allow(hanging && ["inject", "hold", "tool"].includes(hook) ? BRIEFLY_MS : DEADLINE_MS);
      child.on("error", (error) => finish(error.message));
      child.on("close", (code, signal) => finish(code === 0 ? "" : `exit status ${code ?? signal}`));
      let pending = "";
      child.stdout.setEncoding("utf8").on("data", (data: string) => {
        const lines = (pending + data).split("\n");
        pending = lines.pop()!;
        for (const line of lines) {
          const message: Answer = safely(() => JSON.parse(line)) ?? {};
          if (!message.status) answer = message;
          else {
            waited = true;
            onWait();
            safely(() => ctx.ui.setStatus(KEY, message.status));
            allow(DEADLINE_MS + message.waitMs!);
          }
        }
      });
      child.stderr.setEncoding("utf8").on("data", (data: string) => {
        if (data.startsWith("[fff-sub]")) process.stderr.write(data);
      });
      child.stdin.on("error", () => {}).end(JSON.stringify({ ...session, headless: !ctx.hasUI, ...fields }));
    } catch {
      finish();
    }
  });
}

// For a hook whose answer pi doesn't need yet. A healthy one is done long before this gives up on it.
function briefly(work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, hanging ? 0 : BRIEFLY_MS);
    work.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

export default function (pi: any) {
  let briefing = "";
  let flagFile = "";
  let flagShown = false;
  let lastLines: string[] = [];
  let starting: Promise<void> = Promise.resolve();
  let replying: Promise<unknown> = Promise.resolve();
  let watcher: ReturnType<typeof setInterval> | undefined;

  // On screen, a notice replaces one just above it, so all since the last message are shown together.
  const tell = (ctx: any, lines?: string[]) => {
    if (!lines?.length) return;
    lastLines = safely(() => ctx.mode) === "tui" ? [...lastLines, ...lines] : lines;
    safely(() => ctx.ui.notify(lastLines.join("\n"), "info"));
  };

  const start = (ctx: any, fields: object) => {
    starting = starting.then(async () => {
      const answer = await call("start", ctx, fields);
      [briefing, lastLines] = [answer.context ?? "", []];
      tell(ctx, answer.lines);
    });
    return briefly(starting);
  };

  pi.on("session_start", (event: any, ctx: any) => {
    const spoken = (entry: any) => entry.type === "message" && entry.message?.role === "user";
    const resumed = safely(() => ctx.sessionManager.getEntries().some(spoken));
    return start(ctx, { source: event.reason === "fork" ? "fork" : resumed ? "resume" : "startup" });
  });

  pi.on("session_compact", (event: any, ctx: any) => {
    const keptFrom = safely(() => ctx.sessionManager.getEntry(event.compactionEntry.firstKeptEntryId).timestamp);
    return start(ctx, { source: "compact", keptFrom });
  });

  // A briefing waits for whatever goes to the model next: after a compaction in mid-turn, that is a tool's result.
  const handOver = (ctx: any, answer: Answer) => {
    const content = [briefing, answer.context].filter(Boolean).join("\n");
    briefing = "";
    tell(ctx, answer.lines);
    lastLines = [];
    return content;
  };

  const recall = async (ctx: any, fields: object) => {
    await starting;
    const answer = await call("inject", ctx, { ...fields, flagShown });
    [flagFile, flagShown] = [answer.flagFile ?? "", false];
    const content = handOver(ctx, answer);
    return content ? { customType: KEY, content, display: false } : undefined;
  };

  pi.on("before_agent_start", async (event: any, ctx: any) => {
    clearInterval(watcher);
    const message = await recall(ctx, { prompt: event.prompt });
    if (message) return { message };
  });

  // A prompt typed in mid-turn fires only this. Queued as a turn of its own, the note would hold that prompt back.
  pi.on("input", async (event: any, ctx: any) => {
    if (!event.streamingBehavior || event.source === "extension") return;
    const message = await recall(ctx, { event: "input", prompt: event.text });
    if (message) safely(() => pi.sendMessage(message, { triggerTurn: false }));
  });

  pi.on("tool_call", async (event: any, ctx: any) => {
    const command = event.input?.command;
    if (event.toolName !== "bash" || !safely(anyHolds)) return;
    const { denial } = await call("hold", ctx, { tool: event.toolName, input: { command } });
    if (denial) return { block: true, reason: denial };
  });

  pi.on("tool_result", async (event: any, ctx: any) => {
    if (event.parentToolCallId) return; // A script made this call and reads its result; the model never sees it.
    const { command, path } = event.input ?? {};
    const parts = Array.isArray(event.content) ? event.content : [];
    const output = command ? parts.map((part: any) => part.text ?? "").join("\n") : "";
    await starting;
    const result = { tool: event.toolName, input: { command, path }, output, failed: event.isError };
    const text = handOver(ctx, await call("tool", ctx, result));
    if (text) return { content: [...parts, { type: "text", text }], structuredContent: event.structuredContent };
  });

  const watchForFlag = (ctx: any) => {
    clearInterval(watcher);
    if (!flagFile || !safely(() => ctx.hasUI)) return;
    watcher = setInterval(() => {
      const chip = safely(() => JSON.parse(readFileSync(flagFile, "utf8")).chip);
      if (!chip) return;
      clearInterval(watcher);
      flagShown = true;
      tell(ctx, [chip]);
    }, 500);
    watcher.unref();
  };

  const sendBack = (ctx: any, answer: Answer) => {
    if (!answer.context) return;
    const message = { customType: KEY, content: handOver(ctx, answer), display: false };
    safely(() => pi.sendMessage(message, { triggerTurn: true, deliverAs: "followUp" }));
  };

  pi.on("agent_end", async (event: any, ctx: any) => {
    clearInterval(watcher);
    const ending = event?.messages?.at(-1)?.stopReason;
    const failed = ending === "error";
    let waits = false;
    // A turn that the user stopped is never taken up again.
    const check = () => call("critic", ctx, { sentBack: ending === "aborted" }, () => (waits = true));
    replying = Promise.all([call("generate", ctx, { onlyArchive: failed }), failed || check().then((flag) => sendBack(ctx, flag))]);
    await briefly(replying);
    if (waits) await replying;
    watchForFlag(ctx);
  });

  pi.on("session_shutdown", async (event: any, ctx: any) => {
    clearInterval(watcher);
    await starting;
    [briefing, flagFile, flagShown] = ["", "", false];
    await Promise.all([replying, event.reason !== "reload" && call("analyze", ctx)]);
  });
}
