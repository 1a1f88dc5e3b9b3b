#!/usr/bin/env python3
"""Time the hooks, the background work and every command on generated history. See docs/benchmarks.md.

Each part runs at two sizes, and prints both. An empty list of sizes leaves a part out.
"""

import argparse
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
BUILD = "pnpm build | tail"
ERROR = "Error: digital envelope routines::unsupported (ERR_OSSL_EVP_UNSUPPORTED)"
FACT = [
    {"role": "user", "text": "why does the kiosk uploader stall overnight?"},
    {"role": "assistant", "text": "The kiosk uploader stalls on idle sockets. We set keepalive_idle=41."},
    {"role": "user", "text": "build the shop"},
    {"role": "assistant", "text": "", "tool": {"name": "Bash", "input": BUILD, "output": ERROR}},
    {"role": "assistant", "text": "Built.", "tool": {"name": "Bash", "input": "OSSL=old pnpm build", "output": "ok"}},
]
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


class Bench:
    def __init__(self, box, options):
        self.box, self.writer, self.runs, self.node = box, Writer(options.seed), options.runs, options.node
        self.plugin = options.plugin
        box.write_session("big", "fact", "2026-12-30", FACT)
        (box.home / ".pi/agent").mkdir(parents=True)

    def large_sessions(self, megabytes):
        paths = self.writer.fill(self.box, megabytes)
        parse, took = seconds(parse_every_line, paths), []
        peak = peak_megabytes(self.box, lambda: took.append(seconds(self.box.cli, "install")))
        yield "first index / json.loads", round(took[0] / parse, 1)
        yield "first index, s", round(took[0], 1)
        yield "first index, MB", peak
        yield from self.hooks()
        yield from self.packaged() if self.plugin else ()
        yield from self.per_reply(exchanges=400)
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
        self.check_recall("probe")
        if "OSSL=old" not in self.tool_call(self.fresh("probe"), BUILD, ERROR):
            raise SystemExit("the tool hook missed a planted fix, so its timing would mean nothing")
        yield "prompt hook / python", self.prompt("usual")
        yield "prompt hook / python, a session's first", self.first_prompt()
        yield "prompt hook / python, 50 MB into a session", self.prompt("deep", exchanges=3500)
        yield "prompt hook / python, 100 KB pasted", self.prompt("pasted", sentences=1800)
        session = self.box.write_session("big", "hooks", "2027-01-02", self.writer.turns(1))
        yield "tool hook / python", ratio(self.box, lambda _: self.silent_call(session), self.runs)
        yield (
            "tool hook / python, with a fix",
            ratio(self.box, lambda n: self.tool_call(self.fresh(n), BUILD, ERROR), self.runs),
        )
        yield "SessionStart / python", self.event("SessionStart", session, source="startup")
        yield "Stop / python", self.event("Stop", session)
        yield "SessionEnd / python", self.event("SessionEnd", session)
        if self.node:
            yield "pi extension per prompt / python", self.pi(self.box.home / ".pi/agent/extensions/subconscious.ts")

    def packaged(self):
        """As Claude Code's plugin and pi's package run the hooks: through run.sh, in an environment that it builds."""
        installed, self.box.env = self.box.env, self.box.env | {"CLAUDE_PLUGIN_ROOT": str(HERE.parent)}
        self.box.env |= {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_"))}
        self.box.env["PATH"] = f"{Path(self.box.command).parent}:{installed['PATH']}"
        self.box.hooks_file = HERE.parent / "hooks/hooks.json"
        session = self.fresh("packaged")
        self.box.hook("SessionStart", session, source="startup")
        self.settle()
        self.check_recall("packaged")
        yield "plugin: prompt hook / python", self.prompt("packaged")
        yield "plugin: tool hook / python", ratio(self.box, lambda _: self.silent_call(session), self.runs)
        yield "plugin: SessionStart / python", self.event("SessionStart", session, source="startup")
        if self.node:
            yield "pi package per prompt / python", self.pi(HERE.parent / "hooks/subconscious.ts")
        self.box.env, self.box.hooks_file = installed, self.box.home / ".claude/settings.json"

    def check_recall(self, name):
        if "keepalive_idle=41" not in self.box.hook("UserPromptSubmit", self.fresh(name), prompt=FACT[0]["text"]):
            raise SystemExit("the prompt hook missed a planted fact, so its timing would mean nothing")

    def event(self, name, session, **fields):
        return ratio(self.box, lambda _: self.box.hook(name, session, **fields), self.runs // 2, self.settle)

    def silent_call(self, session):
        return self.tool_call(session, "cat a.py", self.writer.code[:3000])

    def fresh(self, name):
        return self.box.write_session("big", f"fresh{name}", "", [])

    def settle(self):
        self.box.cli("wait")

    def prompt(self, name, exchanges=3, sentences=2):
        session = self.box.write_session("big", name, "2027-01-02", self.writer.turns(exchanges))
        prompts = [self.writer.prose(sentences) for _ in range(self.runs)]
        found = ratio(self.box, lambda run: self.box.hook("UserPromptSubmit", session, prompt=prompts[run]), self.runs)
        Path(session["transcript_path"]).unlink()
        return found

    def first_prompt(self):
        begun = [(self.fresh(f"first{run}"), self.writer.prose(2)) for run in range(self.runs)]
        return ratio(self.box, lambda n: self.box.hook("UserPromptSubmit", begun[n][0], prompt=begun[n][1]), self.runs)

    def tool_call(self, session, command, output):
        use = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_1"}
        return self.box.hook("PostToolUse", session, **use, tool_response={"stdout": output, "stderr": ""})

    def per_reply(self, exchanges):
        """Both Stop hooks and all that they start, until the new turns are searchable."""
        turns, costs = self.writer.turns(exchanges), []
        session = self.box.write_session("big", "growing", "2027-01-02", turns)
        self.box.cli("index")
        for _ in range(self.runs // 2):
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

    def pi(self, extension):
        python = Path(self.box.command).parent / "python"
        prompts = [self.writer.prose(2) for _ in range(self.runs)]
        command = [self.node, HERE / "pi_prompt.mjs", extension, python, self.box.project("big"), *prompts]
        done = subprocess.run(command, env=self.box.env, capture_output=True, check=True)
        return round(statistics.median(json.loads(done.stdout)), 2)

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
    print(f"\n{unit:50}", *(f"{size:>9,}" for size in sizes))
    for name in columns[0]:
        print(f"{name:50}", *(f"{column[name]:>9}" for column in columns), flush=True)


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
