"""What a session costs: how it is abridged, and which memories go with it."""

import random

import pytest
from support.analysis import DECIDED, memory, stage

from subconscious.analysis import chunks
from subconscious.records import Turn

RULE = "From now on, always run the linter before a push."


def session(*said):
    return [Turn(str(number), "2026-06-01T10:00:00.000Z", role, text) for number, (role, text) in enumerate(said)]


def test_the_routine_is_left_out_and_what_the_user_typed_is_whole():
    typed = "I would like the colours sorted by hue. " * 90
    routine = [("ran", "cat a.py"), ("file", "Edit a.py"), ("assistant", "Next step."), ("ran", "make test")] * 50
    failure = [("ran", "make deploy"), ("error", "no such region"), ("ran", "make deploy REGION=eu")]
    reply = "It is deployed. " + "Some detail. " * 200 + "Shall I tag it?"
    sent = chunks.render(chunks.abridged(session(("user", typed), *routine, *failure, ("assistant", reply))))
    assert typed in sent and len(sent) < len(typed) + 800 and sent.count("make test") == 1
    assert all(part in sent for part in ("no such region", "REGION=eu", "It is deployed.", "Shall I tag it?"))


def test_a_long_paste_keeps_its_ends_and_a_rule_in_its_middle():
    log = "".join(f"12:00:{number} worker {number} is up\n" for number in range(500))
    pasted = f"Why is this slow?\n{log}{RULE}\n{log}Look at the queue first."
    sent = chunks.abridged(session(("user", pasted), ("ran", "make test")))[0].text
    assert sent.startswith("Why is this slow?") and sent.endswith("queue first.") and RULE in sent and len(sent) < 2500


def test_any_paste_is_cut_to_a_bounded_size():
    chance = random.Random(1)
    pieces = ["-----\n", "word ", "x" * 3000, "本番は触らない。", RULE + " ", "\n" * 50, "a\n"]
    for _ in range(100):
        pasted = "".join(piece * chance.choice([1, 20, 700]) for piece in chance.choices(pieces, k=4))[:100_000]
        assert len(chunks.abridged(session(("user", pasted), ("ran", "make")))[0].text) <= 8000


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_short_session_gets_the_few_memories_that_it_bears_on(home, model, is_merged):
    others = [memory(f"Report {number} is printed on blue paper.", "keep invoices") for number in range(39)]
    stage(home, model, DECIDED, memory("Thumbnails are made with libvips.", "keep invoices"), *others)
    if is_merged:
        home.run("merge", "--yes")
    stage(home, model, "Let us make the thumbnails with sharp after all.", date="2026-06-02")
    sent = model.calls("analyze")[-1].text
    assert "libvips" in sent and sent.count("blue paper") < 12


def test_a_fact_that_the_user_had_to_say_again_is_briefed(home, model):
    where = "The upstream source is checked out in ../upstream."
    stage(home, model, DECIDED, memory(where, "keep invoices", type="pattern", brief=False))
    home.run("merge", "--yes")
    assert "../upstream" not in home.session().start()
    again = {"id": home.json("memories")[0]["id"], "quote": "the source is next door"}
    said = "No, I told you that the source is next door, so look there."
    stage(home, model, said, lambda request: {"memories": [], "again": [again]}, date="2026-06-02")
    assert f"told 2 times] {where}" in home.session().start()
