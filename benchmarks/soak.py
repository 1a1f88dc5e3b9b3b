#!/usr/bin/env python3
"""Play one long session through the registered hooks, with no pause, and check that nothing is lost or left running."""

import argparse
import json
import sys
import time
from pathlib import Path

from history import Writer
from measuring import processes
from sandbox import Sandbox, transcript_rows

ROWS_A_TURN = 4


def play(box, turns):
    writer, said = Writer(seed=1), []
    session = box.write_session("app", "long", "", [])
    box.hook("SessionStart", session, source="startup")
    for number in range(turns):
        prompt, tool = writer.prose(1), {"name": "Bash", "input": f"make part{number}", "output": "ok"}
        said += [{"role": "user", "text": prompt}, {"role": "assistant", "text": f"walrus {number}", "tool": tool}]
        box.hook("UserPromptSubmit", session, prompt=prompt)
        box.hook("PostToolUse", session, tool_name="Bash", tool_input={"command": tool["input"]}, tool_response={})
        rows = list(transcript_rows(session["session_id"], session["cwd"], "2027-01-02", said))[-ROWS_A_TURN:]
        with open(session["transcript_path"], "a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        box.hook("Stop", session)
    box.hook("SessionEnd", session)


def outcome(box):
    box.cli("wait")
    time.sleep(2)
    data, log = box.home / ".subconscious", (box.home / "subconscious.log").read_text()
    archive = "".join(path.read_text() for path in data.glob("archive/**/*.txt"))
    return {
        "processes": len(processes(box)),
        "archived": archive.count("walrus "),
        "found": len(json.loads(box.cli("search", "--json", "--limit", "9999", "walrus", project="app"))),
        "failures": sum("failed" in line or "gave up" in line for line in log.splitlines()),
        "index_kb": sum(path.stat().st_size for path in data.glob("cache/index-*/**/*") if path.is_file()) // 1000,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=str(Path(sys.executable).parent / "subconscious"))
    parser.add_argument("--turns", type=int, default=500)
    args = parser.parse_args()
    with Sandbox(args.command) as sandbox:
        sandbox.cli("install")
        play(sandbox, args.turns)
        print(json.dumps(found := outcome(sandbox)))
    sys.exit(found["processes"] or found["failures"] or not found["archived"] == found["found"] == args.turns)
