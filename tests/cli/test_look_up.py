"""search, show, why, replay and demo."""

import re

import pytest
from support.home import ROOT
from support.kiosk import AGAIN, STALL


@pytest.fixture
def filled(home):
    (home.path / "notes").mkdir()
    (home.path / "notes/ops.md").write_text("# Kiosks\n\nThe kiosk fleet reboots on Sundays.\n")
    home.set(fff_canon_roots=["~/notes"])
    home.session(*STALL, id="first-session")
    home.session(AGAIN, "Check the keepalive.", id="second-session", date="2026-08-01")
    home.run("index")
    home.run("remember", "--type", "todo", "Replace the kiosk modems")
    return home


def test_search_gives_the_public_fields_best_first(filled):
    hits = filled.json("search", "--limit", "3", "--", "kiosk modem idle sockets")
    assert len(hits) == 3 and [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    assert {key: hits[0][key] for key in ("date", "kind", "session_id")} == {
        "date": "2026-06-01", "kind": "turn", "session_id": "first-session",
    }  # fmt: skip


def test_search_filters_by_kind_and_date(filled):
    assert filled.search("kiosk", "--kind", "note") == ["Kiosks\nThe kiosk fleet reboots on Sundays."]
    assert filled.search("kiosk", "--kind", "TODO") == filled.search("kiosk", "--kind", "memory") != []
    assert filled.search("kiosk", "--kind", "turn", "--since", "2026-07-01") == [f"{AGAIN}\nCheck the keepalive."]
    for option in ("--since", "--kind"):
        assert option in filled.run("search", option, "whenever", "kiosk", check=False).stderr


@pytest.mark.parametrize("query", ['body:* OR "kiosk', "-kiosk AND (", "[bold]kiosk\udcff", "kiosk " * 20_000])
def test_a_query_is_only_words(filled, query):
    assert any("keepalive" in text for text in filled.search(query))


def test_search_prints_markup_as_it_is_and_builds_a_missing_index(home):
    home.session("what about [red]kiosks[/red]?", "They are fine.").stop()
    for index in home.cache.glob("index-*"):
        index.rename(home.path / "gone")
    assert "[red]kiosks[/red]" in home.run("search", "kiosks").stdout


def test_show_takes_a_session_and_stays_in_the_project(filled):
    assert STALL[1] in filled.run("show", "first").stdout
    other = filled.project("other")
    assert "--all-projects" in filled.run("show", "first", cwd=other, check=False).stderr
    assert STALL[1] in filled.run("show", "first", "--all-projects", cwd=other).stdout


def test_why_explains_the_last_prompt_or_a_chosen_session(filled):
    spoken, silent = filled.session(id="spoken"), filled.session(id="silent")
    for session, text in ((spoken, "do idle sockets stall the uploader?"), (silent, "how tall is a giraffe?")):
        session.prompt(text)
        session.add(text)
    last = filled.run("why").stdout
    assert "Session silent" in last and "giraff" in last and "Silent: nothing stored shares" in last
    chosen = filled.json("why", "--session", "spo")
    assert "socket" in chosen["terms"] and chosen["outcome"].startswith("injected")
    assert any(hit["injected"] and hit["score"] > 0 and "keepalive_idle" in hit["text"] for hit in chosen["candidates"])


def test_why_tries_a_prompt_and_hides_private_text(filled):
    assert "keepalive_idle=41" in filled.run("why", "do idle sockets stall the uploader?").stdout
    session = filled.session()
    session.prompt(text := "the kiosk code is <private>opensesame</private>")
    session.add(text)
    assert "opensesam" not in filled.run("why").stdout


def test_replay_uses_only_the_past_and_changes_nothing(filled):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in filled.data.rglob("*") if path.is_file()}

    filled.set(briefing_chars=0)  # It would have told all of the first session.
    filled.run("config")
    before = stamps()
    first, second = filled.json("replay")
    assert first["note"] == "" and "keepalive_idle=41" in second["note"] and "Sundays" not in second["note"]
    assert "1 of 2 prompts (50%)" in filled.run("replay").stdout
    assert stamps() == before


def test_demo_recalls_stays_silent_and_leaves_nothing(tmp_path):
    from support.home import Home

    home = Home(tmp_path / "new")
    text = home.run("demo").stdout
    briefing, note, fix = re.findall(r"(?s)<fff_subconscious>.*?</fff_subconscious>", text)
    assert note.index("8 MB") < note.index("64 MB") and "(silence" in text
    assert "never edit api.gen.ts" in briefing and "What worked: `NODE_OPTIONS" in fix

    def undated(block):
        return re.sub(r"\d{4}-\d\d-\d\d|\s", "", block)

    readme = undated((ROOT / "README.md").read_text())
    assert undated(briefing) in readme and undated(fix) in readme
    assert not home.data.exists()


def test_why_does_not_take_an_earlier_prompt_for_one_that_is_not_written_yet(filled):
    session = filled.session("how tall is a giraffe?", "About five metres.")
    session.prompt("do idle sockets stall the uploader?")
    found = filled.json("why")
    assert found["prompt"] == "" and found["terms"] == {} and found["outcome"].startswith("injected")
