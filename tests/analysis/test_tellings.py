"""Learning a rule: earlier messages, counting tellings, widening, and holds that analysis proposes."""

import pytest
from support.analysis import answer, id_shown, memory, stage, stored

SAID = "Fix the checkout total. And make a new branch for the work first."
AGAIN = "You are on main! Make a new branch for the work, then sort the colours."
RULE = memory("Make a new branch for the work.", "make a new branch", type="preference")


def told(home):
    return [item["told"] for item in home.json("memories")]


def told_again(request, quote="Make a new branch", memories=()):
    again = {"id": id_shown(request, RULE["text"]), "quote": quote}
    return answer(*(one | {"supersedes": [again["id"]]} for one in memories)) | {"again": [again, again]}


def test_only_this_projects_earlier_messages_that_resemble_the_session_are_shown_and_counted(home, model):
    home.session(SAID, "Agent words on a new branch.", "Paint the quokka gateway green.", "Done.", date="2026-05-01")
    home.session("Elsewhere, make a new branch for the work.", "Done.", cwd=home.project("other"), date="2026-05-01")
    home.session("Afterwards, make a new branch for the work.", "Done.", date="2026-07-01")
    home.set(scope="all")
    home.run("index")
    stage(home, model, AGAIN, RULE | {"earlier": [1, 1, 7]})
    sent = model.calls("analyze")[0]
    assert "1. And make a new branch for the work first." in sent.text
    assert not any(word in sent.text for word in ("Elsewhere", "Afterwards", "quokka", "Agent words"))
    assert not any(word in sent.system for word in ('"retire"', "NO_UPDATE", '"flag"'))
    home.run("merge")
    model.script("analyze", told_again)
    home.run("analyze", "00000001")
    home.settle()
    assert told(home) == [2]


@pytest.mark.parametrize("is_merged", [True, False])
@pytest.mark.parametrize("reply", [told_again, RULE])
def test_a_telling_counts_once_however_often_it_is_analysed(home, model, is_merged, reply):
    stage(home, model, SAID, RULE)
    if is_merged:
        home.run("merge")
    second = stage(home, model, AGAIN, reply, date="2026-06-02")
    for _ in range(2):
        model.script("analyze", reply if callable(reply) else answer(reply))
        home.run("reprocess", second.id)
        home.settle()
        home.run("merge")
        assert told(home) == [2]


def test_a_telling_must_quote_the_user_and_keeps_the_files_other_bytes(home, model):
    written = f"\ufeff---\r\n# mine\r\nproject: ~/code/app\r\ntold:  2\r\ntype: preference\r\n---\r\n{RULE['text']}"
    (path := home.data / "memories/rule.md").parent.mkdir(parents=True)
    path.write_bytes(written.encode())
    stage(home, model, AGAIN, lambda request: told_again(request, "Understood"))
    assert path.read_bytes() == written.encode()
    stage(home, model, AGAIN + " Now.", told_again, date="2026-06-02")
    lines = [line for line in path.read_bytes().decode().split("\r\n") if not line.startswith("told_in: ")]
    assert lines == written.replace("told:  2", "told: 3").split("\r\n")
    assert "subconscious promote m" in home.run("memories").stdout


def test_a_widened_rule_keeps_its_count_and_its_hold(home, model):
    home.set(analysis_auto_merge=True)
    home.run("remember", "--type", "preference", "--before", "git commit", RULE["text"])
    wider = RULE | {"text": "Make a new branch for any work, also on colours.", "before": ["git push"]}
    stage(home, model, AGAIN, lambda request: told_again(request, memories=[wider]))
    [kept] = home.json("memories")
    assert (kept["text"], kept["told"], kept["before"], kept["when"]) == (
        wider["text"],
        2,
        ["git commit"],
        ["git push"],
    )


def test_a_hold_needs_the_users_own_rule_and_a_merge_that_shows_it(home, model):
    fact = memory("The checkout total was wrong.", "the checkout total", before=["npm publish"], brief=False)
    stage(home, model, SAID, RULE | {"before": ["git push", "a && b"]}, fact)
    assert "holds once a turn, before: git push" in home.run("merge", "--yes").stdout
    found = [(item["before"], item["when"], item["brief"]) for item in home.json("memories")]
    assert sorted(found) == [([], ["npm publish"], False), (["git push"], [], True)]


def test_a_prompt_that_the_user_edited_still_works(home, model):
    home.data.mkdir(exist_ok=True)
    own = 'Keep rules. Reply in JSON: {"memories": [{"type": "", "text": "", "quote": ""}]}'
    (home.data / "analysis-prompt.txt").write_text(own)
    stage(home, model, SAID, RULE)
    home.run("merge")
    assert model.requests[0].system == own and stored(home) == [RULE["text"]]
