"""Codex's rollouts and hook payloads. The samples are the real host's, with long texts cut."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.home import SAMPLES
from support.rollouts import THREAD, call, event, imported, result, rollout, said

from subconscious.hosts import codex
from subconscious.hosts.rows import Memo
from subconscious.store import sessions

REAL = SAMPLES / "codex/sessions/2027/01/02"
NO_FILE = "error: ls: cannot access 'nope': No such file or directory"
FORK = "01a00000-0009-7000-8000-000000000002"


def sample(history, ending, day="02"):
    (source,) = REAL.glob(f"*{ending}.jsonl")
    (folder := history.path / ".codex/sessions/2027/01" / day).mkdir(parents=True, exist_ok=True)
    return folder / shutil.copy(source, folder)


def test_commands_that_fail_at_once_or_later_and_a_compaction(history, read):
    work = ["ran: ls nope", NO_FILE, "ran: sleep 2; echo late; exit 3", "error: late"]
    by_hand = ["ran: echo mine; exit 4", "error: mine"]
    assert read(sample(history, "b26d18")) == [
        *["user: go", *work, "assistant: Mock reply 4.", *by_hand],
        *["user: after compact", *work, "assistant: Mock reply 8."],
    ]


def test_patches_are_edited_files_and_the_prompt_of_exec_is_a_task(history, read):
    edits = [f"file: apply_patch /home/dev/project/{name}" for name in ("a.txt", "sub/b.txt", "a.md", "sub/b.md")]
    assert read(sample(history, "4a4d20")) == [
        "task: edit",
        *edits,
        "ran: ls nope",
        NO_FILE,
        "assistant: Mock reply 4.",
    ]


def test_what_the_model_runs_from_a_script_counts(history, read):
    edit = "file: apply_patch /home/dev/project/c.txt"
    assert read(sample(history, "56b1d3")) == ["task: code", "ran: ls nope", NO_FILE, edit, "assistant: done"]


def test_a_subagent_is_read_with_its_parent_and_holds_no_copy_of_it(history):
    history.capture()
    parent, _ = sample(history, "29b195"), sample(history, "96d082")
    assert history.capture(only=parent).turns == 6
    own = ["task: delegate", "ran: sleep 2", "assistant: Parent done."]
    delegated = ["task: CHILDTASK look", "ran: echo child-out", "subagent: Child done."]
    assert sorted(history.turns()) == sorted(own + delegated)


@pytest.mark.parametrize("archived_before", [True, False])
def test_what_the_user_went_back_over_is_dropped_and_refusals_and_answers_are_kept(history, archived_before):
    sample(history, "d6cbb2")
    assert not archived_before or "user: undone" in history.turns()
    sample(history, "995a40", day="03")
    assert history.turns()[:-1] == [
        *["user: first", "assistant: Mock reply 2.", "user: go", "ran: rm -r x", "refused: shell"],
        *["user: instead", "assistant: Mock reply 6.", "user: plan it"],
        *["question: Which db?", "user: SQLite\nkeep it small"],
    ]


def test_a_fork_is_known_to_hold_its_parents_turns(history):
    parent, fork = (sample(history, ending).stem[-36:] for ending in ("b26d18", "908e91"))
    assert history.turns(fork) == ["user: in the fork", "assistant: Mock reply 9."]
    assert list(sessions.inherited(fork)) == [parent]


def test_in_older_rollouts_only_the_users_words_are_theirs(history, read):
    items = [
        said("developer", "Be brief."),
        said(
            "user",
            "# AGENTS.md instructions for /work/app\n\nUse tabs.",
            "<environment_context>x</environment_context>",
        ),
        said("user", "# Context from my IDE setup:\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix <b>it</b>."),
        event(type="user_message", message="Fix <b>it</b>."),
        said("assistant", "Fixed."),
        event(type="agent_message", message="Fixed."),
        said("user", "<turn_aborted>The user interrupted.</turn_aborted>"),
        said("user", "PLEASE IMPLEMENT THIS PLAN:\nUse SQLite."),
    ]
    assert read(rollout(history, items)) == ["user: Fix <b>it</b>.", "assistant: Fixed.", "plan: Use SQLite."]


def test_in_older_rollouts_the_status_is_in_the_output_and_cannot_be_faked(history, read):
    items = [
        call("a", "shell", command=["bash", "-lc", "make"]),
        call("b", "shell_command", command="cat notes"),
        result("b", "Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1\npatch rejected by user"),
        result("a", json.dumps({"output": "", "metadata": {"exit_code": 2}})),
        call("c", "exec_command", cmd="pytest"),
        result("c", "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n"),
        call("d", "write_stdin", session_id=7),
        result("d", "Wall time: 1 seconds\nProcess exited with code 1\nOutput:\nKeyError: 'id'"),
        call("e", "shell", command=["rm", "a b"]),
        result("e", "exec command rejected by user"),
        call("f", "mcp__ask", command="x"),
        result("f", json.dumps({"answers": {"q": {"answers": ["Delete it all."]}}})),
    ]
    assert read(rollout(history, items)) == [
        *["ran: make", "error: Exit code 2", "ran: cat notes", "ran: pytest", "error: KeyError: 'id'"],
        *["ran: rm 'a b'", "refused: shell"],
    ]


@pytest.mark.parametrize(("undone", "left"), [(1, ["user: one", "assistant: 1"]), (2, [])])
def test_older_rollouts_go_back_within_the_file(history, read, undone, left):
    talk = [said("user", "one"), said("assistant", "1"), said("user", "two"), said("assistant", "2")]
    items = [*talk, event(type="thread_rolled_back", num_turns=undone), said("user", "three")]
    assert read(rollout(history, items)) == [*left, "user: three"]


def test_an_older_fork_stores_nothing_twice(history):
    talk = [said("user", "one"), said("assistant", "1")]
    rollout(history, talk)
    copied = [{"type": "session_meta", "payload": {"id": THREAD, "cwd": "/work/app"}}, *talk]
    rollout(history, [*copied, said("user", "two")], FORK, [30, 30, 30, 30, 35], forked_from_id=THREAD)
    assert history.turns() == ["user: one", "assistant: 1", "user: two"]


def test_of_an_imported_session_only_what_follows_in_codex_is_kept(history, read):
    copy = [*imported(1, "batch size?", "250"), *imported(2, "and why?", "[external_agent_tool_result]", "The bank.")]
    own = [event(type="task_started", turn_id=FORK), said("user", "raise it"), said("assistant", "900")]
    assert read(rollout(history, copy + own)) == ["user: raise it", "assistant: 900"]


def test_the_hosts_own_reviewer_is_not_archived(history):
    rollout(history, [said("user", "The talk so far: ...")], source={"subagent": {"other": "guardian"}})
    assert history.turns() == []


def payload(name, **fields):
    given = json.loads((SAMPLES / f"codex/hooks/{name}.json").read_text())
    return given | {"transcript_path": str(SAMPLES / "codex/transcript.jsonl")} | fields


def test_an_event_takes_from_the_rollout_what_the_payload_lacks():
    passed = codex.event(payload("PostToolUse", cwd="/home/dev/project/sub"))
    assert (passed.cwd, passed.headless, passed.failed) == ("/home/dev/project", True, False)
    assert codex.event(payload("PostToolUse", tool_use_id="call_3")).failed
    assert codex.event(payload("PostToolUse", cwd="/x", transcript_path=None)).cwd == "/x"


def test_a_patch_is_no_command_and_a_subagents_prompt_is_not_the_users():
    patch = {"command": "*** Begin Patch\n*** Update File: a.py\n*** Add File: db/b.sql\n*** End Patch"}
    edit = codex.event(payload("PostToolUse", tool_name="apply_patch", tool_input=patch))
    assert (edit.command, edit.paths) == ("", ["/home/dev/project/a.py", "/home/dev/project/db/b.sql"])
    assert codex.event(payload("UserPromptSubmit")).prompt == "Which database should the job queue use?"
    assert codex.event(payload("UserPromptSubmit", agent_id="a")).machine_made


ROWS = [json.loads(line) for path in sorted(REAL.iterdir()) for line in path.read_text().splitlines()]
ODD = st.sampled_from([None, True, -1, 1.5, "", "\ud83d", [], [None], [{}], {}, {"type": []}])


def with_one_value_changed(value, draw):
    if not value or not isinstance(value, dict | list) or not draw(st.integers(0, 5)):
        return draw(ODD)
    changed = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed[key] = with_one_value_changed(value[key], draw)
    return changed


@given(st.integers(0, len(ROWS) - 1), st.data())
def test_any_field_may_be_mistyped(start, data):
    memo = Memo()
    for row in [ROWS[0], *ROWS[start : start + 8]]:
        row = row | {"payload": with_one_value_changed(row["payload"], data.draw)}
        codex.header(row, "")
        codex.link(row, memo)
        assert all(isinstance(turn.text, str) for turn in codex.turns(row, memo))
