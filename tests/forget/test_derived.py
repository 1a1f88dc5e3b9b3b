"""`forget` reaches what was made from a memory or a turn: tellings, wider rules, holds and later summaries."""

import pytest
from support.analysis import DECIDED, answer, id_shown, memory, stage, stored
from support.traces import traces

SAID = "In all my projects, ask the quokka before you touch billing/rates.py."
AGAIN = "I told you to ask the quokka first! Now sort the colours."
RULE = memory("Ask the quokka before touching billing.", "ask the quokka", type="preference", before=["git push"])
WIDER = RULE | {"text": "Ask the quokka first, also on colours."}


def told_again(*wider):
    def reply(request):
        name = id_shown(request, RULE["text"])
        found = answer(*(one | {"supersedes": [name]} for one in wider))
        return found | {"again": [{"id": name, "quote": "ask the quokka"}]}

    return reply


@pytest.mark.parametrize(("wider", "project"), [([], "app"), ([WIDER], "app"), ([], "other")])
def test_a_rule_takes_every_message_that_told_it(home, model, wider, project):
    stage(home, model, SAID, RULE | {"global": project == "other"})
    home.run("merge")
    stage(home, model, AGAIN, told_again(*wider), date="2026-06-02", cwd=home.project(project))
    home.run("merge")
    [rule] = home.json("memories")
    assert rule["told"] == 2 and "I told you" in home.run("forget", rule["id"], "--yes").stdout
    assert not traces(home, "quokka")
    stage(home, model, "Ask the wombat first, before you touch billing or colours.", date="2026-06-03")
    assert "quokka" not in model.requests[-1].text


def test_a_wider_rule_is_listed_with_the_session_of_the_one_that_it_widened(home, model):
    first = stage(home, model, SAID, RULE)
    home.run("merge")
    stage(home, model, AGAIN, told_again(WIDER), date="2026-06-02")
    home.run("merge")
    assert WIDER["text"] in home.run("forget", first.id, "--yes").stdout and not stored(home, "--superseded")
    assert not traces(home, "billing")


def test_a_resumed_sessions_later_summary_loses_what_it_carried_on(home, model):
    summary = "The quokka is to be asked."
    model.script("analyze", answer(RULE, summary=summary), answer(summary=summary + " Storage was settled."), answer())
    session = home.session(SAID, "Understood.")
    session.end()
    home.run("merge")
    session.start("resume")
    session.add(DECIDED, "Noted.").end()
    assert summary in model.calls("analyze")[1].text
    home.run("forget", home.json("memories")[0]["id"], "--yes")
    assert not traces(home, "quokka")


@pytest.mark.parametrize("way", ["text", "project"])
def test_holds_triggers_outlines_and_named_files_keep_nothing(home, way):
    home.session(SAID, "I will ask the quokka.", "Then check the rates once more.", "Checked.").end()
    home.run("remember", "--before", "quokka push", "--when", "quokka/*.py", "See docs/quokka.md first.")
    home.run("remember", "--before", "git push", "Sign it.", cwd=home.project("other"))
    assert home.data / "state/holds" in home.files_holding("quokka")
    home.run("forget", "quokka" if way == "text" else home.project(), "--yes")
    assert not traces(home, "quokka") and home.data / "state/holds" in home.files_holding("Sign it.")
