"""The review of many proposals, on a real terminal."""

import re

import pytest
from support.analysis import DECIDED, answer, id_shown, memory, on_terminal, stage, states, stored

TYPES = ("todo", "learning", "decision", "pattern", "preference")


@pytest.fixture
def many(home, model):
    """There are 130 proposals, 26 of each type. The last rule has a hold."""
    home.env.update(LINES="24", COLUMNS="100")
    for kind in TYPES:
        found = [memory(f"Keep invoices {kind} {n:02} " + "long " * 40, "keep invoices", type=kind) for n in range(26)]
        stage(home, model, f"{DECIDED} {kind}", *found[:-1], found[-1] | {"before": ["git push"]})


def kept(home):
    return [text.split()[2] + text.split()[3] for text in stored(home)]


def test_130_proposals_come_a_screen_at_a_time_and_the_rest_waits(home, many):
    shown = on_terminal(home, "?2\n2 4-6\nd todos\nk pattern\nd nonsense\nq\n", "merge").stdout
    first = re.sub(r"\x1b\[\d+m", "", shown.partition("Your choice")[0]).partition("130 proposals")[2].splitlines()[1:]
    assert len(first) <= 23 and max(map(len, first)) <= 100 and "quote:" not in "".join(first)
    assert all(f"{n + 1}. [preference] Keep invoices preference {n:02}" in first[n] for n in range(20))
    assert "quote: keep invoices" in shown and "Give numbers" in shown and "Left 58" in shown
    rules = [f"preference{n:02}" for n in range(20) if n not in (1, 3, 4, 5)]
    assert kept(home) == [f"pattern{n:02}" for n in range(26)] + rules
    assert "3 ready, with 58 proposals" in home.run("status").stdout
    assert "before: git push" in on_terminal(home, "\n\n\nn\n", "merge").stdout
    assert len(kept(home)) == 100 and "ready" not in states(home)
    assert [item["before"] for item in home.json("memories", "preference 25")] == [["git push"]]


def test_keeping_all_the_rest_makes_no_hold_that_was_not_shown(home, many):
    assert "git push" not in on_terminal(home, "a\nn\n", "merge").stdout
    found = home.json("memories")
    assert len(found) == 130 and not any(item["before"] for item in found)
    assert sum(item["when"] == ["git push"] for item in found) == 5


@pytest.mark.parametrize(("typed", "left"), [("\n", ["New."]), ("1\n\n", ["Old."]), ("1\n2\n", []), ("q\n", [])])
def test_a_replaced_proposal_shares_the_fate_of_its_replacement_unless_that_is_dropped(home, model, typed, left):
    def reversal(request):
        return answer(memory("New.", "keep invoices", supersedes=[id_shown(request, "Old.")]))

    stage(home, model, DECIDED, memory("Old.", "keep invoices"))
    stage(home, model, DECIDED + " Again.", reversal, date="2026-06-02")
    assert ("Left 1 " in on_terminal(home, typed + "n\n", "merge").stdout) == (typed == "q\n")
    assert stored(home) == left and states(home) == ["ready" if typed == "q\n" else "merged"] * 2
