"""Everything that lists the hooks agrees with their table."""

import json
import re
import sys

from support.checkout import run
from support.home import ROOT
from support.kiosk import AGAIN, STALL

from subconscious.events import table
from subconscious.install import claude_setup, launch


def test_each_row_has_its_script():
    assert {path.stem for path in (ROOT / "hooks").glob("*.py")} == {*table.HOOKS, "bootstrap"}


def test_the_plugin_registers_every_row():
    listed = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    found = [
        (event, group.get("matcher", ""), entry["command"])
        for event, groups in listed.items()
        for group in groups
        for entry in group["hooks"]
    ]

    def command(hook):
        return claude_setup.line(hook, f'sh "${{CLAUDE_PLUGIN_ROOT}}/hooks/run.sh" {hook} claude $PPID')

    assert sorted(found) == sorted((event, hook.matcher, command(hook.name)) for hook, event in table.of_host("claude"))


def test_the_pi_extension_handles_every_row():
    source = (ROOT / "hooks/subconscious.ts").read_text()
    assert set(re.findall(r'pi\.on\("(\w+)"', source)) == {event for _, event in table.of_host("pi")}
    assert set(re.findall(r'call\("(\w+)"', source)) == {hook.name for hook, _ in table.of_host("pi")}


def test_the_manual_lists_every_row():
    rows = {
        line.split("`")[1]: line for line in (ROOT / "docs/how-it-works.md").read_text().splitlines() if "`" in line
    }
    for hook in table.HOOKS.values():
        assert all(event in rows[f"{hook.name}.py"] for events in hook.events.values() for event in events)


def test_hooks_as_the_first_release_registered_them_still_work(home):
    def call(session, *arguments, **fields):
        payload = {"session_id": session.id, "transcript_path": str(session.transcript), "cwd": str(session.cwd)}
        output = run(home, sys.executable, "-I", *arguments, input=json.dumps(payload | fields)).stdout
        home.settle()
        return output

    old, new = home.session(*STALL), home.session()
    for name in ("generate", "critic", "analyze"):
        call(old, ROOT / f"hooks/{name}.py", "claude", "1")
    assert "keepalive_idle" in call(
        new, "-S", ROOT / "hooks/inject.py", "claude", "1", *launch.pins()[2:], prompt=AGAIN
    )
    assert "keepalive_idle" in call(home.session(), ROOT / "hooks/start.py", "claude", "1", source="startup")
