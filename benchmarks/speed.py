#!/usr/bin/env python3
"""Time the hooks, the background work and every command on generated history. See docs/benchmarks.md.

Each part runs at two sizes, and prints both. An empty list of sizes leaves a part out.
"""

import argparse
import contextlib
import itertools
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from history import Writer
from measuring import bare_start, cost, peak_megabytes, ratio, seconds
from sandbox import Sandbox, transcript_rows

HERE = Path(__file__).parent
BUILD, FIXED = "pnpm build | tail", "NODE_OPTIONS=--openssl-legacy-provider pnpm build"
SILENT, HELD = "git status && make", "git zap0 --all"
ERROR = "Error: digital envelope routines::unsupported (ERR_OSSL_EVP_UNSUPPORTED)"
FACT = [
    {"role": "user", "text": "why does the kiosk uploader stall overnight?"},
    {"role": "assistant", "text": "The kiosk uploader stalls on idle sockets. We set keepalive_idle=41."},
    {"role": "user", "text": "build the shop"},
    {"role": "assistant", "text": "", "tool": {"name": "Bash", "input": BUILD, "output": ERROR}},
    {"role": "assistant", "text": "Built.", "tool": {"name": "Bash", "input": FIXED, "output": "ok"}},
]
TALK = [
    "How should the ferry timetable cache expire? I keep seeing stale departures.",
    "It could expire on a timer, or when the harbour feed changes. Which do you want for the ferry timetable?",
    "When the harbour feed changes. Never on a timer, the feed is silent all night.",
    "Understood. Should cancelled departures stay in the timetable cache?",
    "Yes, keep cancelled departures for two hours, and grey them out.",
    "Settled: the ferry timetable cache expires when the harbour feed changes, and cancelled ones stay two hours.",
]
ON_THE_TALK = "implement how the ferry timetable cache should expire"
COMMANDS = (
    "search kiosk uploader", "search --kind fix envelope", "search --all-projects kiosk", "show {hit}",
    "grep keepalive_idle", "grep file", "sessions", "sessions --since 30d", "guidance", "why", "why kiosk stalls",
    "replay", "report", "config", "usage", "memories", "status", "list", "wait", "doctor", "demo", "merge", "index",
    "analyze --dry-run", "retry", "reprocess", "reset-prompt", "install", "remember the kiosk is red",
    "retire {memory}", "forget --yes keepalive_idle", "index --rebuild", "uninstall", "--version",
)  # fmt: skip


def parse_every_line(paths):
    for path in paths:
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)


def rollout_rows(session, turns):
    """Yield the rows of a Codex session, without its tool calls."""
    time, began = "2027-01-02T00:00:00.000Z", {"id": session["session_id"], "cwd": session["cwd"], "source": "cli"}
    yield {"timestamp": time, "type": "session_meta", "payload": began}
    for turn in turns:
        said = {"type": "message", "role": turn["role"], "content": [{"type": "input_text", "text": turn["text"]}]}
        yield {"timestamp": time, "type": "response_item", "payload": said}


class Bench:
    def __init__(self, box, options):
        self.box, self.writer, self.runs, self.node = box, Writer(options.seed), options.runs, options.node
        self.plugin, self.host, self.names = options.plugin, "claude", itertools.count()
        box.write_session("big", "fact", "2026-12-30", FACT)
        talk = [{"role": "assistant" if at % 2 else "user", "text": text} for at, text in enumerate(TALK)]
        box.write_session("big", "talk", "2026-12-29", talk)
        for folder in (".pi/agent", ".codex/sessions"):
            (box.home / folder).mkdir(parents=True, exist_ok=True)

    def large_sessions(self, megabytes):
        paths = self.writer.fill(self.box, megabytes)
        parse, took = seconds(parse_every_line, paths), []
        peak = peak_megabytes(self.box, lambda: took.append(seconds(self.box.cli, "install")))
        yield "first index / json.loads", round(took[0] / parse, 1)
        yield "first index, s", round(took[0], 1)
        yield "first index, MB", peak
        yield from self.hooks()
        yield from self.each_route("")
        yield from self.per_reply(exchanges=400)
        yield from self.with_memories(memories=2 * megabytes, holds=max(1, megabytes // 10))
        yield from self.commands()

    def small_sessions(self, sessions):
        self.box.cli("install")  # This also compiles the secret scanner's rules.
        self.writer.scatter(self.box, sessions)
        yield "first index, CPU ms a session", round(1000 * cost(lambda: self.box.cli("index")).cpu / sessions, 2)
        yield "prompt hook / python", self.prompt("usual")
        yield from self.per_reply(exchanges=3)
        yield from self.commands()

    def long_note(self, megabytes):
        text = "\n\n".join(self.writer.prose(4) for _ in range(megabytes * 3500))[: megabytes * 10**6]
        (path := self.box.notes / "journal.md").write_text(text)
        self.box.cli("install")
        session = self.box.write_session("big", "fact", "2026-12-30", FACT)
        self.box.cli("index")
        path.write_text(text + "\nThe walrus is new.\n")
        found = cost(lambda: self.box.hook("Stop", session))
        if "walrus" not in self.box.cli("search", "walrus"):
            raise SystemExit("the added line was not indexed, so its cost would mean nothing")
        yield "a line added, CPU s", round(found.cpu, 2)
        yield "a line added, MB", found.megabytes

    def hooks(self):
        yield "prompt hook / python, a session's first", self.first_prompt()
        yield "prompt hook / python, 50 MB into a session", self.prompt("deep", exchanges=3500)
        yield "prompt hook / python, 100 KB pasted", self.prompt("pasted", sentences=1800)
        yield "prompt hook / python, with a whole decision", self.whole_decision()
        yield "tool hook / python, with a fix", self.delivery(FIXED, self.after_call, BUILD, ERROR)
        session = self.box.write_session("big", "hooks", "2027-01-02", self.writer.turns(1))
        yield "Stop / python", self.event("Stop", session)
        yield "SessionEnd / python", self.event("SessionEnd", session)

    def with_memories(self, memories, holds):
        self.writer.remember(self.box, memories - holds)
        self.box.cli("index")
        yield "memories", memories
        yield "memories, no holds: silent tool call / python", self.silent_call()
        self.writer.add_holds(self.box, holds)
        self.box.cli("index")
        yield "holds among them", holds
        yield from self.each_route("memories, ", with_holds=True)
        yield "memories: with a whole decision / python", self.whole_decision()
        yield from (("memories: " + name, value) for name, value in self.per_reply(exchanges=400))

    def each_route(self, label, with_holds=False):
        routes = {"installed": contextlib.nullcontext, "Codex": self.as_codex}
        for route, entered in (routes | {"plugin": self.as_plugin} if self.plugin else routes).items():
            with entered():
                if "keepalive_idle=41" not in self.ask(self.fresh(), FACT[0]["text"]):
                    raise SystemExit("the prompt hook missed a planted fact, so its timing would mean nothing")
                yield f"{label}{route}: prompt hook / python", self.prompt("usual")
                yield f"{label}{route}: silent tool call / python", self.silent_call()
                if with_holds:
                    yield f"{label}{route}: held call / python", self.delivery("held once", self.before_call, HELD)
                start = self.event("SessionStart", self.fresh(), source="startup")
                yield f"{label}{route}: SessionStart / python", start
                if self.node and route != "Codex":
                    yield from self.pi(label, route == "plugin", with_holds)

    @contextlib.contextmanager
    def as_codex(self):
        installed, self.box.hooks_file, self.host = self.box.hooks_file, self.box.home / ".codex/hooks.json", "codex"
        yield
        self.box.hooks_file, self.host = installed, "claude"

    @contextlib.contextmanager
    def as_plugin(self):
        """As Claude Code's plugin and pi's package run the hooks: through run.sh, in an environment that it builds."""
        env, installed = self.box.env, self.box.hooks_file
        self.box.env = env | {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_"))}
        self.box.env["CLAUDE_PLUGIN_ROOT"] = str(HERE.parent)
        self.box.env["PATH"] = f"{Path(self.box.command).parent}:{env['PATH']}"
        self.box.hooks_file = HERE.parent / "hooks/hooks.json"
        self.box.hook("SessionStart", self.fresh(), source="startup")
        self.settle()
        yield
        self.box.env, self.box.hooks_file = env, installed

    def session(self, name, turns):
        if self.host == "claude":
            return self.box.write_session("big", name, "2027-01-02", turns)
        found = self.box.write_session("big", f"codex {name}", "", [])
        path = self.box.home / f".codex/sessions/rollout-2027-01-02T00-00-00-{found['session_id']}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rollout_rows(found, turns)))
        return found | {"transcript_path": str(path)}

    def fresh(self):
        return self.session(f"fresh{next(self.names)}", [])

    def event(self, name, session, **fields):
        return ratio(self.box, lambda _: self.box.hook(name, session, **fields), self.runs // 4, self.settle)

    def delivery(self, wanted, hook, *given):
        """Time a hook that has something to say. Each run is in a new session, as nothing is said twice."""
        sessions = [self.fresh() for _ in range(self.runs)]

        def run(number):
            if wanted not in hook(sessions[number], *given):
                raise SystemExit(f"the hook did not say {wanted!r}, so its timing would mean nothing")

        return ratio(self.box, run, self.runs)

    def whole_decision(self):
        return self.delivery("the user's decision", self.ask, ON_THE_TALK)

    def silent_call(self):
        session, output = self.session("calls", self.writer.turns(1)), self.writer.code[:3000]

        def run(_):
            if self.before_call(session, SILENT) + self.after_call(session, SILENT, output):
                raise SystemExit("a call that should be silent was not")

        return ratio(self.box, run, self.runs)

    def settle(self):
        self.box.cli("wait")

    def prompt(self, name, exchanges=3, sentences=2):
        session = self.session(name, self.writer.turns(exchanges))
        prompts = [self.writer.prose(sentences) for _ in range(self.runs)]
        found = ratio(self.box, lambda run: self.ask(session, prompts[run]), self.runs)
        Path(session["transcript_path"]).unlink()
        return found

    def first_prompt(self):
        begun = [(self.fresh(), self.writer.prose(2)) for _ in range(self.runs)]
        return ratio(self.box, lambda run: self.ask(*begun[run]), self.runs)

    def ask(self, session, prompt):
        return self.box.hook("UserPromptSubmit", session, prompt=prompt)

    def before_call(self, session, command):
        return self.box.hook("PreToolUse", session, tool_name="Bash", tool_input={"command": command})

    def after_call(self, session, command, output):
        use = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_1"}
        response = output if self.host == "codex" else {"stdout": output, "stderr": ""}
        return self.box.hook("PostToolUse", session, **use, tool_response=response)

    def per_reply(self, exchanges):
        """Both Stop hooks and all that they start, until the new turns are searchable."""
        turns, costs = self.writer.turns(exchanges), []
        session = self.session(f"growing{next(self.names)}", turns)
        self.box.cli("index")
        for _ in range(self.runs // 4):
            turns += self.writer.turns(1)
            rows = list(transcript_rows(session["session_id"], session["cwd"], "2027-01-02", turns))[-4:]
            with open(session["transcript_path"], "a") as file:
                file.writelines(json.dumps(row) + "\n" for row in rows)
            costs.append(self.relative_cost("Stop", session))
        cpu, written, megabytes = map(statistics.median, zip(*costs, strict=True))
        yield "per reply, CPU / python", round(cpu, 1)
        yield "per reply, KB written", round(written / 1000)
        yield "per reply, MB", megabytes
        for name in ("the first session start", "the next"):
            yield f"{name}, CPU / python", round(self.relative_cost("SessionStart", session, source="resume").cpu, 1)

    def relative_cost(self, event, session, **fields):
        """Its CPU is in bare starts, measured just before it: a shared machine's speed drifts."""
        floor = statistics.median(cost(lambda: bare_start(self.box)).cpu for _ in range(5))
        found = cost(lambda: self.box.hook(event, session, **fields))
        return found._replace(cpu=found.cpu / floor)

    def pi(self, label, is_package, with_holds):
        folder = HERE.parent / "hooks" if is_package else self.box.home / ".pi/agent/extensions"
        python, prompts = Path(self.box.command).parent / "python", [self.writer.prose(2) for _ in range(self.runs)]
        script = [self.node, "--no-warnings", HERE / "pi_hooks.mjs", folder / "subconscious.ts", python]
        given = {"prompt hook": prompts, "silent tool call": [SILENT] * self.runs}
        for kind, texts in (given | {"held call": [HELD] * self.runs} if with_holds else given).items():
            ratios = subprocess.check_output([*script, self.box.project("big"), kind, *texts], env=self.box.env)
            route = "pi package" if is_package else "pi extension"
            yield f"{label}{route}: {kind} / python", round(statistics.median(json.loads(ratios)), 2)

    def commands(self):
        self.box.cli("remember", "The kiosk is blue.", project="big")
        hit = json.loads(self.box.cli("search", "--json", "uploader", project="big"))[0]["id"]
        memory = json.loads(self.box.cli("memories", "--json", project="big"))[0]["id"]
        # Analysis needs a model to be chosen, but none of these calls it.
        self.box.env["FFF_SUBCONSCIOUS_MODEL_BASE_URL"] = "http://127.0.0.1:9/v1"
        for line in COMMANDS:
            words = line.format(hit=hit, memory=memory).split()
            yield f"`{line}`, s", round(seconds(self.box.cli, *words, project="big"), 2)


def compare(part, unit, sizes, options):
    columns = []
    for size in sizes:
        with Sandbox(options.command) as box:
            columns.append(dict(part(Bench(box, options), size)))
    print(f"\n{unit:60}", *(f"{size:>9,}" for size in sizes))
    for name in columns[0]:
        print(f"{name:60}", *(f"{column[name]:>9}" for column in columns), flush=True)


def sizes(text):
    return [int(size) for size in text.split(",") if size]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=str(Path(sys.executable).parent / "subconscious"))
    parser.add_argument("--megabytes", type=sizes, default=[100, 1000], help="of large sessions in one project")
    parser.add_argument("--sessions", type=sizes, default=[2000, 20_000], help="small ones, a hundred to a project")
    parser.add_argument("--note", type=sizes, default=[2, 18], help="megabytes of one note file")
    parser.add_argument("--runs", type=int, default=41)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--node", help="Node 22.18 or newer, to time the pi extension")
    parser.add_argument("--plugin", action="store_true", help="also time the plugin's hooks; pip must reach an index")
    chosen = parser.parse_args()
    parts = (
        (Bench.large_sessions, "MB of history", chosen.megabytes),
        (Bench.small_sessions, "small sessions", chosen.sessions),
        (Bench.long_note, "MB of one note", chosen.note),
    )
    for part, unit, wanted in parts:
        if wanted:
            compare(part, unit, wanted, chosen)
