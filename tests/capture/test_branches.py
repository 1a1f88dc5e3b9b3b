"""Rewinds, forks and side questions."""

import shutil

from support.transcripts import agent, bash, claude_rows, lines, put, user

START = [user("look"), agent("Read.", uuid="point")]
KEPT = ["user: look", "assistant: Read."]
PARENT, FORK = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"


def aside(rows, name="a1"):
    return [row | {"isSidechain": True, "agentId": name} for row in rows]


def test_rewound_turns_leave_the_archive(history, read):
    rows = [*START, user("use 250"), *bash("make"), user("and 300"), user("fix login", parentUuid="point")]
    assert read(history.claude(rows)) == [*KEPT, "user: fix login"]


def test_a_rewind_to_the_first_prompt(history, read):
    assert read(history.claude([*START, user("fix login", parentUuid=None)])) == ["user: fix login"]


def test_parallel_calls_and_compactions_are_no_rewind(history, read):
    (one, first), (two, second) = bash("one"), bash("two")
    boundary = {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "gone"}
    rows = [*START, one | {"uuid": "1"}, two, second, first | {"parentUuid": "1"}, user("on"), boundary, user("more")]
    assert read(history.claude(rows)) == [*KEPT, "ran: one", "ran: two", "user: on", "user: more"]


def test_a_row_that_is_written_again_is_no_rewind(history, read):
    rows = claude_rows([*START, user("go on")])
    assert read(put(history, "one.jsonl", lines([*rows, rows[0]]))) == [*KEPT, "user: go on"]


def test_a_rewind_takes_the_subagents_that_it_undid(history):
    rows, began = [*START, user("ask one"), agent("Asked.")], {"timestamp": "2026-06-01T10:02:30.000Z"}
    history.claude(rows)
    history.claude(aside([user("survey", uuid="s", **began)]), name="one/subagents/agent-a1.jsonl")
    assert "task: survey" in history.turns()
    history.claude([*rows, user("fix login", parentUuid="point")])
    assert history.turns() == history.turns() == [*KEPT, "user: fix login"]


def test_a_fork_whose_rows_name_its_parent_is_a_session_of_its_own(history):
    history.claude(START, PARENT)
    history.capture()
    history.claude([*START, user("go on")], PARENT, name=FORK + ".jsonl")
    assert (history.turns(PARENT), history.turns(FORK)) == (KEPT, ["user: go on"])


def test_a_side_question_stores_only_itself(history):
    rows = [*START, *bash("make")]
    history.claude(rows)
    question = user("<system-reminder>This is a side question from the user.</system-reminder>\nwhy make?")
    history.claude(aside([*rows, question, agent("Habit.")]), name="one/subagents/agent-a1.jsonl")
    history.claude(aside([*rows, agent("A summary.")], "acompact-1"), name="one/subagents/agent-acompact-1.jsonl")
    assert sorted(history.turns()) == sorted([*KEPT, "ran: make", "user: why make?", "subagent: Habit."])


def test_losing_the_state_folder_stores_nothing_twice(history):
    parent = history.claude(START, PARENT)
    history.capture()
    copied = [row | {"sessionId": FORK} for row in claude_rows([*START, user("go on")], PARENT)]
    put(history, FORK + ".jsonl", lines(copied))
    history.capture()
    shutil.rmtree(history.data / "state")
    parent.unlink()
    put(history, FORK + ".jsonl", lines([*copied, copied[-1] | {"uuid": "last", "parentUuid": copied[-1]["uuid"]}]))
    assert history.turns() == [*KEPT, "user: go on", "user: go on"]
