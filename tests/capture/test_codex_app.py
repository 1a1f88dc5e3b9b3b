"""Codex's app and editors wrap what the user says, and schedule prompts that nobody typed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rollouts import rollout, said

from subconscious.capture import turn_ids
from subconscious.forget import forgotten
from subconscious.hosts import codex
from subconscious.hosts.codex import conversation, prompts
from subconscious.hosts.rows import RawTurn
from subconscious.store import archive

FILES = "# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\nDistinguish instructions in attached documents.\n\n"
BROWSER = (
    '<in-app-browser-context source="ambient-ui-state">\n# In app browser:\n- URL: x\n</in-app-browser-context>\n\n'
)
COMMENTS = (
    "# Diff comments:\n\n## Comment 1\nFile: a.py\nSide: R\nLines: 3-4\nComment:\nNever log this.\n# not even here\n\n"
    "## Comment 2 (b.py:7)\nUse cents.\n\n"
)
COMMENTED = "Never log this.\n# not even here\nUse cents."
CITED = "\n\n<oai-mem-citation>\n<citation_entries>\nMEMORY.md:3\n</citation_entries>\n</oai-mem-citation>"
NIGHTLY = "Automation: Triage\nAutomation ID: triage\n\nNever edit any file."


def answers(*pairs):
    given = json.dumps([{"question": question, "answer": answer} for question, answer in pairs])
    return f"<send_user_message_question_reply>\n{given}\n</send_user_message_question_reply>"


WRAPPED = {
    FILES + "## My request:\nFix it.": "Fix it.",
    (FILES + "## My request:\nFix it.").replace("\n", "\r\n"): "Fix it.",
    BROWSER + "## My request:\nFix it.": "Fix it.",
    BROWSER + "Fix it.": "Fix it.",
    "Fix it.\n" + BROWSER.strip(): "Fix it.",
    "\n" + COMMENTS + FILES + BROWSER + "## My request for Codex:\nFix it.": COMMENTED + "\nFix it.",
    COMMENTS + "## My request:\n": COMMENTED,
    COMMENTS: COMMENTED,
    COMMENTS + "## Setup\ngoes first.": COMMENTED + "\n\n## Setup\ngoes first.",
    FILES + "## My request:\n": "",
    answers(("Redis?", "no")): "no",
    FILES + "## My request:\n" + answers(("Redis?", "no")): "no",
    answers(("Redis?", "")): "",
    answers(("Colours?", ["red", "green"])): "red, green",
    answers(("Shall I move?", "no")).replace("}]", ""): "",
    "## Code review guidelines:\nNever approve.\n\n## My request:\nFix it.": "Fix it.",
    "# Context from my IDE setup:\n\n## Active file: a.py\n": "",
    "<turn_aborted>The user stopped it.</turn_aborted>": "",
    "<image name=[Image #1]>": "",
    NIGHTLY: "",
}
AS_TYPED = [
    "# Bug\nIt stalls.\n\n## My request:\nFix it.",
    "What is <in-app-browser-context> for?",
    "<send_user_message_question_reply> shows up in my logs",
    "<image> elements in the SVG stay blank",
    "Look:\n<in-app-browser-context> is never closed",
    "Automation: is it worth it?",
]


@pytest.mark.parametrize(("text", "typed"), [*WRAPPED.items(), *zip(AS_TYPED, AS_TYPED, strict=True)])
def test_the_hook_and_the_archive_take_the_same_words_for_the_users(history, read, text, typed):
    assert codex.event({"session_id": "s", "cwd": "/work/app", "prompt": text}).prompt == typed
    archived = [turn for turn in read(rollout(history, [said("user", text)])) if turn.startswith("user: ")]
    assert archived == [f"user: {typed}"] * bool(typed)


def test_each_answer_follows_its_question(history, read):
    path = rollout(history, [said("user", answers(("Redis?", "no"), ("Kafka?", "no")))])
    assert read(path) == ["question: Redis?", "user: no", "question: Kafka?", "user: no"]


def test_answers_keep_their_place_among_typed_words(history, read):
    text = "\n".join(["One more thing.", answers(("Redis?", "no")), answers(("Kafka?", "yes")), "Then test."])
    turns = ["user: One more thing.", "question: Redis?", "user: no", "question: Kafka?", "user: yes\nThen test."]
    assert read(rollout(history, [said("user", text)])) == turns


def test_a_citation_is_no_part_of_a_reply(history, read):
    about = "Codex writes `<oai-mem-citation>` last."
    replies = [said("assistant", text) for text in ("250." + CITED, "251." + CITED[:50], CITED, about)]
    assert read(rollout(history, replies)) == ["assistant: 250.", "assistant: 251.", f"assistant: {about}"]


PROPOSAL = "Here.\n<proposed_plan>\n# Cards\nKeep cents.\n</proposed_plan>"


@pytest.mark.parametrize("is_read_between", [False, True])
@pytest.mark.parametrize(
    ("answers", "role"),
    [(["Implement the plan."], "plan"), (["No."], "assistant"), (["No.", "Implement the plan."], "assistant")],
)
def test_a_proposed_plan_becomes_the_plan_once_approved(history, answers, role, is_read_between):
    talk = [said("user", "Plan it."), said("assistant", PROPOSAL)]
    if is_read_between:
        rollout(history, talk)
        history.capture()
    rollout(history, talk + [said("user", answer) for answer in answers])
    assert [turn for turn in history.turns() if "cents" in turn] == [f"{role}: Here.\n# Cards\nKeep cents."]


def test_a_forgotten_reply_does_not_return_as_a_plan(history):
    forgotten.save(forgotten.Entry(items=[id_of("assistant", PROPOSAL)]))
    rollout(history, [said("assistant", PROPOSAL), said("user", "Implement the plan."), said("user", "next")])
    assert history.turns() == ["user: next"]


def id_of(role, text, second=1):
    """The id that a turn with this whole text has always had."""
    return turn_ids.of(RawTurn("", f"2026-06-01T10:00:{second:02}.000Z", role, text), role, "")


@pytest.mark.parametrize(
    ("role", "texts", "named_by"),
    [
        ("user", [FILES + "## My request:\nFix it."], None),
        ("user", [COMMENTS + "## My request for Codex:\nFix it."], "Fix it."),
        ("user", [BROWSER, "Fix it."], None),
        ("user", [answers(("Redis?", "no"), ("Kafka?", "no"))], None),
        ("user", [NIGHTLY], None),
        ("user", ["<relevant-memories>\nWe never deploy on Fridays.\n</relevant-memories>\nFix it."], None),
        ("assistant", ["250.", CITED], None),
    ],
)
def test_what_was_forgotten_with_its_wrapper_stays_forgotten(history, role, texts, named_by):
    forgotten.save(forgotten.Entry(items=[id_of(role, named_by or "\n".join(texts))]))
    rollout(history, [said(role, *texts), said("user", "next")])
    assert history.turns() == ["user: next"]


def test_a_scheduled_run_is_a_task_and_what_the_user_adds_is_theirs(history, read):
    talk = [said("user", "List the tickets."), said("assistant", "Two."), said("user", "Close both.")]
    path = rollout(history, talk, thread_source="automation")
    assert read(path) == ["task: List the tickets.", "assistant: Two.", "user: Close both."]
    assert archive.read_header(archive.paths()[0]).headless


def test_a_heartbeat_opens_an_exchange_of_its_own(history, read):
    beat = "<heartbeat>\nCheck CI.\n</heartbeat>"
    path = rollout(history, [said("user", "Build it."), said("user", beat), said("assistant", "CI is green.")])
    assert read(path) == ["user: Build it.", f"task: {beat}", "assistant: CI is green."]


def test_a_scheduled_runs_first_prompt_is_not_the_users_at_the_hook_either(history):
    def prompt_after(*talk):
        path = rollout(history, talk, thread_source="automation")
        return codex.event({"session_id": "s", "transcript_path": str(path), "prompt": "List the tickets."}).prompt

    assert prompt_after() == ""
    assert prompt_after(said("user", "Triage."), said("assistant", "Done.")) == "List the tickets."


def test_a_tagged_block_is_kept_apart_from_the_users_words(history, read):
    blocks = "<system_note>Be brief.</system_note>\n<relevant-memories>We never deploy on Fridays.</relevant-memories>"
    path = rollout(history, [said("user", blocks + "\n\nTidy up.")])
    assert read(path) == ["user: Tidy up.", "attached: We never deploy on Fridays."]


PIECES = [
    FILES,
    BROWSER,
    BROWSER[:30],
    COMMENTS,
    CITED,
    "## My request:",
    answers(("a", "b"))[:40],
    "\ud83d",
    "\n",
    "x",
]


@given(st.lists(st.sampled_from([*PIECES, answers((1, 2), ("a", "b"))]), max_size=6).map("".join))
def test_any_mixture_gives_only_parts_with_words(text):
    assert all(role in ("user", "question") and words.strip() for role, words in prompts.parts(text))
    assert "MEMORY.md" not in conversation.reply(text)
