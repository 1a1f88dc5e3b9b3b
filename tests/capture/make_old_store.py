"""Writes tests/samples/release-VERSION with that release's own command.

PYTHONPATH=tests python tests/capture/make_old_store.py VERSION PATH/TO/THAT/subconscious
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from support.capturing import History
from support.rollouts import imported, rollout, said
from support.transcripts import SAID, agent, bash, claude_rows, lines, put, tool, user

from subconscious.store import archive

PARENT, FORK = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
USR = "/usr"  # `forget` takes a turn's id only inside its project, so that must be a folder that exists.
PLAN = "Implement the following plan:\n\n# {}\n\nIf you need specific details from before exiting plan mode, read /x"
MAIN = [
    user(PLAN.format("Cache in memcached")),
    *bash("npm install", SAID + "use pnpm", True),
    *bash("make", "Exit code 2\nerror: no rule", True),
    user("Operation stopped by hook: locked"),
    user('<teammate-message teammate_id="t">drop it</teammate-message>'),
    agent("It is PKey<Private> now, rotated monthly.", uuid="point"),
    user("use 250"),
    user("fix login", parentUuid="point"),
]


def write_history(history):
    history.claude(MAIN, PARENT)
    rows = claude_rows([*MAIN, user("go on")], PARENT)
    forked = [row | {"sessionId": FORK} for row in rows if row["message"]["content"] != "use 250"]
    put(history, FORK + ".jsonl", lines(forked))
    os.utime(history.path / f".claude/projects/any/{PARENT}.jsonl", (1e9, 1e9))
    history.claude([user("summarise the diff", entrypoint="sdk-cli")], "headless")
    history.claude([user("its transcript is gone")], "gone")
    history.pi([user("ask a helper")], "main", name="t_main.jsonl")
    history.pi([user("Task: survey"), agent("40 tests.")], "sub", name="t_main/run/session.jsonl")
    refusal = bash("rm -r x", SAID + "walrus again", True)
    history.claude(
        [user(PLAN.format("Gibbon")), *bash("test -f y", "Exit code 1", True), agent("A <private key> too")], "by-id"
    )
    history.claude(
        [user("the quokka account"), *tool("Edit", {}, SAID + "no, the quokka stays", True), user("kept")], "by-text"
    )
    history.claude([user("walrus"), *refusal], "by-session")
    history.claude([user("walrus"), *refusal], "by-project", "/work/client")
    history.claude([user("walrus"), *refusal], "off")


def write_for_0_2_0(history):
    """Turns whose ids a cleaning rule would change, and what that release should not have archived."""
    history.claude(
        [user("the <b>heron</b> \x1b[1mplan\x1b[0m <private>x</private>"), agent("A <b>heron</b>.")], "tags", USR
    )
    history.claude(
        [user("build"), *bash("make", "Exit code 2\nerror: ibis is down", True), *bash("make all")], "error", USR
    )
    history.claude([user("keep <b>this</b>"), *bash("make it", "error: no rule", True), agent("<i>Kept</i>.")], "stays")
    history.claude(
        [user("push"), *bash("make check"), *bash("git push", "PreToolUse:Bash hook error: no", True)], "denied"
    )
    rollout(history, [*imported(1, "walrus", "Imported."), said("user", "said in Codex")])
    rollout(history, imported(1, "walrus", "Only imported."), "01a00000-0000-7000-8000-000000000002")


def main(version, command):
    with tempfile.TemporaryDirectory() as folder:
        history = History(Path(folder).resolve(), None)
        env = {"HOME": str(history.path), "PATH": "/usr/bin:/bin", "FFF_SUBCONSCIOUS_LOG_DIR": folder}

        def run(*arguments):
            return subprocess.run([command, *arguments], env=env, cwd=USR, check=True, stdout=subprocess.PIPE).stdout

        write_history(history)
        if version == "0.2.0":
            write_for_0_2_0(history)
        (history.data / "state/skipped").mkdir(parents=True)
        (history.data / "state/skipped/off").touch()  # As its hooks leave it.
        run("index")
        (passage,) = json.loads(run("search", "--json", "--all-projects", "gibbon"))
        text = ["quokka"] if version == "0.1.0" else ["--all-projects", "quokka"]
        for target in ([passage["id"]], text, ["by-session"], ["--project", "client"]):
            run("forget", "--yes", *target)
        if version == "0.2.0":
            turns = [turn for path in history.data.glob("archive/*/*") for turn in archive.read(str(path))[1]]
            run("forget", "--yes", *[turn.id for turn in turns if "heron" in turn.text or "ibis" in turn.text])
        (history.path / ".claude/projects/any/gone.jsonl").unlink()
        freeze(history, Path(__file__).parents[1] / f"samples/release-{version}")


def freeze(history, target):
    shutil.rmtree(target, ignore_errors=True)
    for name in (".claude", ".pi", ".codex", ".subconscious"):
        if not (history.path / name).exists():
            continue
        unwanted = shutil.ignore_patterns("cache", "locks", "capture.db", "settings.json", "activity.jsonl")
        shutil.copytree(history.path / name, target / name[1:], ignore=unwanted)
    database = sqlite3.connect(history.data / "state/capture.db")
    (reader,) = database.execute("PRAGMA user_version").fetchone()
    ledger = "\n".join([*database.iterdump(), f"PRAGMA user_version = {reader};"])
    home = str(history.path)
    (target / "ledger.sql").write_text(
        ledger.replace(home, "{home}").replace(home.encode().hex().upper(), "{hex}") + "\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
