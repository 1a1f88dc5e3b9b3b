// Times the pi extension's handlers against a bare Python start: EXTENSION PYTHON CWD KIND TEXT...
// KIND is "prompt hook", "silent tool call" or "held call", and each TEXT a prompt or a command.
import { spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";

const [extension, python, cwd, kind, ...texts] = process.argv.slice(2);
const handlers = {};
(await import(pathToFileURL(extension))).default({ on: (name, handler) => (handlers[name] = handler) });

async function run(text, ctx) {
  if (kind === "prompt hook") return handlers.before_agent_start({ prompt: text }, ctx);
  const call = { toolName: "bash", input: { command: text }, content: [{ type: "text", text: "ok\n".repeat(1000) }] };
  const answer = (await handlers.tool_call(call, ctx)) ?? (await handlers.tool_result(call, ctx));
  if (kind === "held call" ? !answer?.block : answer) throw new Error(`this was no ${kind}`);
}

const ratios = [];
for (const [number, text] of texts.entries()) {
  const sessionManager = { getSessionId: () => `pi-${process.pid}-${number}`, getSessionFile: () => `${cwd}/none.jsonl` };
  const ctx = { cwd, sessionManager, hasUI: true, ui: { notify() {}, setStatus() {} } };
  const start = performance.now();
  spawnSync(python, ["-c", "pass"]);
  const middle = performance.now();
  await run(text, ctx);
  ratios.push((performance.now() - middle) / (middle - start));
}
console.log(JSON.stringify(ratios));
