"""Our entries in Codex's hooks.json."""

import json
import sys

import pytest
from support.checkout import snapshot

from subconscious.install import codex_setup, edits
from subconscious.records import Problem

THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}


@pytest.fixture
def hooks(tmp_path, monkeypatch):
    (folder := tmp_path / "it's codex").mkdir()
    monkeypatch.setenv("CODEX_HOME", str(folder))
    return folder / "hooks.json"


def register(wanted=True):
    for change in codex_setup.plan(wanted):
        edits.apply(change)


def test_another_interpreter_changes_no_command(hooks, monkeypatch):
    register()
    before = hooks.read_bytes()
    monkeypatch.setattr(sys, "executable", "/new/bin/python")
    register()
    assert hooks.read_bytes() == before and "/new/bin/python" in (hooks.parent / "subconscious/hook.sh").read_text()


def test_every_hook_keeps_the_position_under_which_it_was_approved(hooks):
    register()
    settings = json.loads(hooks.read_text())
    settings["hooks"]["Stop"].append(THEIRS)
    del settings["hooks"]["PostToolUse"]  # As if a new release had added it.
    hooks.write_text(json.dumps(settings))
    register()
    after = json.loads(hooks.read_text())["hooks"]
    assert after.pop("PostToolUse") and after == settings["hooks"]


def test_uninstalling_gives_back_the_very_file(hooks):
    hooks.write_bytes(json.dumps({"hooks": {"Stop": [THEIRS]}}, indent="\t").replace("\n", "\r\n").encode())
    before = snapshot(hooks.parent)
    register()
    register(wanted=False)
    assert snapshot(hooks.parent) == before and not (hooks.parent / "subconscious").exists()


def test_hooks_that_are_switched_off_are_a_fault(hooks):
    (hooks.parent / "config.toml").write_text("[features]\nhooks = false\n")
    with pytest.raises(Problem, match="switched off"):
        codex_setup.registered()
