"""Only a command that was seen to end with status 0 has passed, and a call that a hook denied never ran."""

import json
import pickle

import pytest
from support.home import SAMPLES
from support.rollouts import call, event, result, rollout, said
from support.transcripts import agent, bash, pi_tool, tool, user

from subconscious.forget import erase, forgotten
from subconscious.store import archive


def passed():
    return [turn.text for path in archive.paths() for turn in archive.read(path)[1] if turn.passed]


def test_in_claude_code(history, read):
    rows = [
        user("build it"),
        *bash("make one", "ok", toolUseResult={"stdout": "ok", "interrupted": False}),
        *tool("Bash", {"command": "make started", "run_in_background": True}, "ok"),
        *bash("make moved", "ok", toolUseResult={"backgroundTaskId": "b1"}),
        *bash("make delegated", "Command running in background with ID: b2"),
        *bash("make stopped", "ok", toolUseResult={"interrupted": True}),
        *bash("make slow", "Command timed out after 2m 0s", True),
        *bash("grep x y", "", toolUseResult={"returnCodeInterpretation": "No matches found"}),
        *tool("Monitor", {"command": "make watched"}, "Monitor started"),
        *bash("make broken", "Exit code 2", True),
        *bash("make two"),
        bash("make unanswered")[0],
    ]
    assert "error: Exit code 2" in read(history.claude(rows))
    assert passed() == ["make one", "make two"]


def test_in_pi(history, read):
    def by_hand(command, **fields):
        return {"role": "bashExecution", "command": command, "output": "", **fields}

    rows = [
        *pi_tool("bash", {"command": "make one"}, "ok"),
        *pi_tool("bash", {"command": "make stopped"}, "building\n\nCommand aborted", True, details={}),
        *pi_tool("background", {"command": "make started"}, "Started"),
        by_hand("make cancelled", cancelled=True, exitCode=0),
        by_hand("make killed"),
        by_hand("make two", exitCode=0),
    ]
    assert [turn.partition(":")[0] for turn in read(history.pi(rows))] == ["ran"] * 6
    assert passed() == ["make one", "make two"]


def test_in_codex(history, read):
    def ended(command, **fields):
        return event(
            type="item_completed", item={"type": "CommandExecution", "id": command, "command": command, **fields}
        )

    outputs = {
        "make one": "Process exited with code 0\nOutput:\n",
        "make started": "Process running with session ID 7\nOutput:\n",
        "make untold": "Wall time: 1 seconds\nOutput:\n",
        "make stopped": "aborted by user after 3.1s",
    }
    items = [item for cmd, text in outputs.items() for item in (call(cmd, "exec_command", cmd=cmd), result(cmd, text))]
    items += [ended("make killed", exit_code=None), ended("make two", exit_code=0)]
    assert [turn.partition(":")[0] for turn in read(rollout(history, items))] == ["ran"] * 6
    assert passed() == ["make one", "make two"]


def denied_in_claude(history):
    row = json.loads((SAMPLES / "claude/denied-row.json").read_text())
    marks = {key: row[key] for key in ("toolDenialKind", "permissionDecision")}
    unmarked = tool("Edit", {"file_path": "a.py"}, "PreToolUse:Edit hook error: not now", True)
    return history.claude([user("go"), *bash("make", "error: not now", True, **marks), *unmarked, agent("Held.")])


def denied_in_pi(history):
    denied = pi_tool("bash", {"command": "make"}, "error: not now", True, details={})
    return history.pi([user("go"), *denied, agent("Held.")])


def denied_in_codex(history):
    denied = [call("a", "exec_command", cmd="make"), result("a", "Command blocked by PreToolUse hook: error: not now")]
    return rollout(history, [said("user", "go"), *denied, said("assistant", "Held.")])


@pytest.mark.parametrize("write", [denied_in_claude, denied_in_pi, denied_in_codex])
def test_a_call_that_a_hook_denied_leaves_nothing(history, read, write):
    assert read(write(history)) == ["user: go", "assistant: Held."]


def test_a_pass_survives_forgetting_a_worker_and_the_transcripts_removal(history):
    path = history.claude([user("build", gitBranch="main"), *bash("make"), user("the quokka")])
    history.capture()
    path.unlink()
    entry = forgotten.Entry()
    entry.add_text("quokka")
    erase.scrub(archive.paths(), forgotten.Forgotten({entry.name: entry}))
    assert history.turns() == ["user: build", "ran: make"]
    assert [turn.passed for turn in pickle.loads(pickle.dumps(archive.turns_of("one")[1]))] == [False, True]
