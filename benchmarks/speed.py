#!/usr/bin/env python3
"""Time the hooks, the index and the commands on generated history, as ratios from one run. See docs/benchmarks.md."""

import argparse
import json
import shlex
import shutil
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

from history import Writer
from sandbox import Sandbox, transcript_rows

HERE = Path(__file__).parent
FACT = [
    {"role": "user", "text": "why does the kiosk uploader stall overnight?"},
    {"role": "assistant", "text": "The kiosk uploader stalls on idle sockets. We set keepalive_idle=41."},
]
READING = (
    "search kiosk uploader", "why", "why kiosk uploader stalls", "config", "usage", "memories", "guidance", "status",
    "list", "wait", "doctor", "demo", "merge", "index", "replay", "report",
)  # fmt: skip
GREP_RAW = """
import fff, sys
finder = fff.FileFinder(sys.argv[1], watch=False, cache_budget_max_file_size=1 << 30, enable_content_indexing=False)
finder.wait_for_scan_blocking(60_000)
cursor = None
while cursor := finder.multi_grep(sys.argv[2:], max_file_size=1 << 30, cursor=cursor, page_limit=5000).next_cursor():
    pass
"""


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def parse_every_line(paths):
    for path in paths:
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)


def peak_megabytes(box, action):
    """The most private and shared memory that the sandbox's processes hold together. Linux only."""
    mark, peak, running = f"HOME={box.home}".encode(), 0, threading.Thread(target=action)
    running.start()
    while running.is_alive():
        total = 0
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if mark in (process / "environ").read_bytes().split(b"\0"):
                    total += int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
            except (OSError, IndexError):
                continue
        peak = max(peak, total)
        running.join(0.2)
    return round(peak / 1024)


class Bench:
    def __init__(self, box, writer, runs):
        self.box, self.writer, self.runs = box, writer, runs
        self.python = str(Path(box.command).parent / "python")

    def bare(self):
        return seconds(subprocess.run, f"{shlex.quote(self.python)} -c pass", shell=True, env=self.box.env, check=True)

    def ratio(self, action, runs=None, between=lambda: None):
        """The median of runs that alternate with a bare Python start."""
        ratios = []
        for run in range(runs or self.runs):
            floor = self.bare()
            ratios.append(seconds(action, run) / floor)
            between()
        return round(statistics.median(ratios), 2)

    def first_index(self, megabytes):
        paths = self.writer.fill(self.box, megabytes)
        self.box.write_session("big", "fact", "2026-12-30", FACT)
        (self.box.home / ".pi/agent").mkdir(parents=True)
        parse, took = seconds(parse_every_line, paths), []
        peak = peak_megabytes(self.box, lambda: took.append(seconds(self.box.cli, "install")))
        probe = self.box.write_session("big", "probe", "", [])
        if "keepalive_idle=41" not in self.box.hook(
            "UserPromptSubmit", probe, prompt="the kiosk uploader stalls again"
        ):
            raise SystemExit("the prompt hook missed a planted fact, so its timing would mean nothing")
        return {"first index / json.loads": round(took[0] / parse, 1), "first index, s": round(took[0], 1),
                "first index, MB": peak}  # fmt: skip

    def prompt(self, name, exchanges=3, sentences=2):
        session = self.box.write_session("big", name, "2027-01-02", self.writer.turns(exchanges))
        prompts = [self.writer.prose(sentences) for _ in range(self.runs)]
        found = self.ratio(lambda run: self.box.hook("UserPromptSubmit", session, prompt=prompts[run]))
        Path(session["transcript_path"]).unlink()
        return found

    def other_hooks(self):
        session, found = self.box.write_session("big", "hooks", "2027-01-02", FACT), {}
        for event, fields in (("SessionStart", {"source": "startup"}), ("Stop", {}), ("SessionEnd", {})):
            found[f"{event} / python"] = self.ratio(
                lambda _, event=event, fields=fields: self.box.hook(event, session, **fields), 9, self.settle
            )
        return found

    def settle(self):
        self.box.cli("wait")

    def per_reply(self):
        """From the Stop hook until the new turns of a long session are searchable, as the worker logs it."""
        turns, took = self.writer.turns(400), []
        session = self.box.write_session("big", "growing", "2027-01-02", turns)
        self.box.cli("index")
        for _ in range(5):
            turns += self.writer.turns(1)
            rows = list(transcript_rows(session["session_id"], session["cwd"], "2027-01-02", turns))[-4:]
            with open(session["transcript_path"], "a") as file:
                file.writelines(json.dumps(row) + "\n" for row in rows)
            took.append(seconds(lambda: (self.box.hook("Stop", session), self.settle())))
        return round(statistics.median(took), 2)

    def pi(self, node):
        extension = self.box.home / "extension.mts"
        shutil.copy(self.box.home / ".pi/agent/extensions/subconscious.ts", extension)
        prompts = [self.writer.prose(2) for _ in range(self.runs)]
        command = [node, HERE / "pi_prompt.mjs", extension, self.python, self.box.project("big"), *prompts]
        done = subprocess.run(command, env=self.box.env, capture_output=True, check=True)
        return round(statistics.median(json.loads(done.stdout)), 2)

    def grep_raw(self, fff_python):
        def grep(_):
            words = sorted(set(self.writer.prose(2).lower().split()), key=len)[-8:]
            command = [fff_python, "-c", GREP_RAW, self.box.home / ".claude/projects", *words]
            subprocess.run(command, env=self.box.env, check=True)

        return self.ratio(grep, 3)

    def commands(self, with_grep):
        hit = json.loads(self.box.cli("search", "--json", "kiosk", project="big"))[0]["id"]
        lines = [*READING, f"show {hit}", *(["grep keepalive_idle", "grep file"] if with_grep else [])]
        lines += ["analyze --dry-run", "reprocess", "reset-prompt", "install", "remember the kiosk is blue"]
        lines += ["forget --yes keepalive_idle", "uninstall"]
        # Analysis needs a model to be chosen, but none of these calls it.
        self.box.env["FFF_SUBCONSCIOUS_MODEL_BASE_URL"] = "http://127.0.0.1:9/v1"
        return {
            f"`{line.replace(hit, 'ID')}`, s": round(seconds(self.box.cli, *line.split(), project="big"), 2)
            for line in lines
        }


def measure(options):
    with Sandbox(options.command) as small, Sandbox(options.command) as large:
        few, many = (Bench(box, Writer(options.seed), options.runs) for box in (small, large))
        few.first_index(10)
        yield from many.first_index(options.megabytes).items()
        at_10, at_size = few.prompt("usual"), many.prompt("usual")
        yield "prompt hook / python, at 10 MB", at_10
        yield "prompt hook / python", at_size
        yield "prompt hook / itself at 10 MB", round(at_size / at_10, 2)
        yield "prompt hook / python, 50 MB into a session", many.prompt("deep", exchanges=3500)
        yield "prompt hook / python, 100 KB pasted", many.prompt("pasted", sentences=1800)
        yield from many.other_hooks().items()
        if options.node:
            yield "pi extension per prompt / python", many.pi(options.node)
        yield "background work per reply, s", many.per_reply()
        if options.fff_python:
            large.env["FFF_SUBCONSCIOUS_FFF_PYTHON"] = options.fff_python
            yield "baseline: fff over raw transcripts / python", many.grep_raw(options.fff_python)
        yield from many.commands(bool(options.fff_python)).items()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=str(Path(sys.executable).parent / "subconscious"))
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=41)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--node", help="Node 22.18 or newer, to time the pi extension")
    parser.add_argument("--fff-python", help="an interpreter that has fff, to time the baseline and `grep`")
    for name, value in measure(parser.parse_args()):
        print(f"{name:50} {value}", flush=True)
