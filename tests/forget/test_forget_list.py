"""What an entry of the forget list covers, and what `forget` takes for an id."""

import dataclasses
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.home import SAMPLES

from subconscious import files
from subconscious.forget import forgotten, phrases, targets
from subconscious.records import Problem, Turn
from subconscious.store.archive import Header

APP = Header("s", "claude", ["dir:/app", "origin:example.com/app"], ["/app"], "/app", "/app")
CLONE = dataclasses.replace(APP, keys=["dir:/elsewhere", "origin:example.com/app"])
OTHER = dataclasses.replace(APP, keys=["dir:/other"])


def forgetting(text="", within=(), **fields):
    entry = forgotten.Entry(**fields)
    entry.within = list(map(entry.hash, within))
    if text:
        entry.add_text(text)
    return forgotten.Forgotten({entry.name: entry})


def turns(*lines):
    """Each is `role: text`, and is its own id."""
    return [Turn(line, "2026-06-01T10:00:00.000Z", *line.split(": ", 1)) for line in lines]


def texts(found):
    return [turn.text for turn in found]


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("ant", "The ANT."), ("quokka", "myQuokkaToken"), ("quokka", "MY_QUOKKA_KEY"), ("quokka", "quokka2"),
        ("quokka account", "quokkaAccount"), ("quokkaAccount", "quokka-account"), ("github", "myGitHubToken"),
        ("GitHub", "github.com"), ("http", "parseHTTPReply"), ("the merger", "the\r\n  merger"),
        ("凤凰", "叫做凤凰计划"), ("redis", "用Redis做"), ("합병", "그 합병은"), ("Straße", "STRASSE"),
        ("café", "cafe\u0301"), ("Проект", "мойПроект"), ("Northwind", "Northwind's"), ("काम", "यह काम है"),
    ],
)  # fmt: skip
def test_a_phrase_is_found(phrase, text):
    assert forgetting(phrase).covers_text(text)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("ant", "the tenant cannot"), ("ant", "ants"), ("ant", "TENANT"), ("250", "2500"), ("250", "9a250f"),
        ("bad", "0bad12c"), ("notable", "not able"), ("the rapist", "therapist"), ("凤凰", "龙凤。凰"),
        ("काम", "कामना"), ("काम", "कोम"), ("quokka account", "quokka savings account"),
    ],
)  # fmt: skip
def test_a_phrase_is_not_found(phrase, text):
    assert not forgetting(phrase).covers_text(text)


@given(st.text(), st.text().filter(phrases.letters), st.text())
def test_any_phrase_is_found_between_spaces(before, phrase, after):
    assert forgetting(phrase).covers_text(f"{before} {phrase} {after}")


def test_a_phrase_holds_in_its_project_and_for_what_every_project_sees():
    hidden, said = forgetting("ant", APP.keys), turns("user: build with ant")
    assert [bool(hidden.kept(said, header)) for header in (APP, CLONE, OTHER)] == [False, False, True]
    assert hidden.covers_text("ant", ["dir:/other", "*"]) and not hidden.covers_text("ant", OTHER.keys)
    assert not forgetting("ant").kept(said, OTHER)


def test_an_exchange_includes_refusals_and_answers_but_a_document_is_none():
    said = turns(
        "user: first", "assistant: one", "user: audit them", "ran: open northwind.csv", "refused: Bash",
        "user: not that file", "question: which?", "user: the new one", "assistant: insolvent", "task: last",
        "document: page 1", "document: Northwind", "document: page 3",
    )  # fmt: skip
    assert texts(forgetting("Northwind").kept(said, APP)) == ["first", "one", "last", "page 1", "page 3"]


def test_an_exchange_stays_out_across_readings():
    hidden = forgetting("Northwind")
    admitted, inside = hidden.admit(turns("user: hello", "user: and Northwind?"), APP)
    assert texts(admitted) == ["hello"] and hidden.admit([], APP, inside) == ([], True)
    admitted, inside = hidden.admit(turns("assistant: insolvent", "user: next", "assistant: fine"), APP, inside)
    assert texts(admitted) == ["next", "fine"] and not inside


def test_nothing_is_recovered_into_an_exchange_that_lost_a_turn():
    said = turns("user: deploy", "ran: make", "refused: Bash", "user: never on Friday", "assistant: ok", "user: next")
    hidden = forgetting(items=["user: deploy"])
    assert texts(hidden.admit(said, APP)[0]) == ["next"]
    assert hidden.kept(said, APP) == said[1:]


def test_a_list_of_0_1_0_takes_single_turns_and_whole_words_everywhere():
    [sample] = (SAMPLES / "format-1/forgotten").iterdir()
    files.write(f"{forgotten.folder()}/{sample.name}", sample.read_text())
    said = turns("user: the Purple Narwhal plan?", "assistant: off", "user: purpleNarwhalPlan")
    hidden = forgotten.load()
    assert texts(hidden.admit(said, APP)[0]) == ["off"], "an identifier from before it is not recovered"
    said[-1].time = "2027-02-01T00:00:00.000Z"
    assert texts(hidden.kept(said, OTHER)) == texts(hidden.admit(said, APP)[0]) == ["off", "purpleNarwhalPlan"]


def test_an_entry_holds_no_text_and_one_with_a_field_missing_is_refused():
    [entry] = forgetting("quokka account", APP.keys).entries.values()
    forgotten.save(entry)
    saved = files.read_text(path := f"{forgotten.folder()}/{entry.name}")
    assert "quokka" not in saved and "app" not in saved and forgotten.load().covers_text("Quokka account", APP.keys)
    files.write_json(path, {key: value for key, value in json.loads(saved).items() if key != "within"})
    with pytest.raises(Problem, match="damaged"):
        forgotten.load()


def test_what_passes_for_an_id():
    ids = ["mefeacff", "5c5715929d", "5c57l5929d", "M3F9A1C07BE24", "n81d0c4", "f0aea650-1b2z", "0123456789"]
    words = ["decade", "PostgreSQL16", "4111111111111111", "8411", "e2ee", "feedback-form", "Northwind"]
    assert list(filter(targets.looks_like_an_id, ids + words)) == ids
