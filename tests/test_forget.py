import itertools
import shutil

import pytest
from support.analysis import Held, answer, killed_at, memory, on_terminal, stage, states, stored
from support.traces import traces

SAID = "The quokka account is paid from the Lisbon branch, remember that."
FACT = memory("The quokka account is paid from Lisbon.", "quokka account is paid", cues=["quokka"])
KEPT = "Receipts go to the walrus bucket from now on."


def index_from_scratch(home):
    for folder in home.cache.glob("index-*"):
        shutil.rmtree(folder)
    (home.data / "state/capture.db").unlink()
    home.run("index")


@pytest.mark.parametrize("kind", ["memory", "session", "project", "text"])
def test_what_is_forgotten_is_nowhere_and_stays_so(home, model, kind):
    session = stage(home, model, SAID, lambda request: answer(FACT, summary="About the quokka account."))
    home.run("merge")
    home.session(KEPT, "Fine.", cwd=(other := home.project("other")))
    home.session().prompt("which branch is the quokka account paid from, Lisbon?")
    home.run("report")
    assert {"a document", "a term"} < set(traces(home, "quokka"))
    target = {"memory": home.json("memories")[0]["id"], "session": session.id[:8], "project": ".", "text": "QUOKKA"}
    assert "Lisbon" in home.run("forget", "--yes", target[kind]).stdout
    assert not traces(home, "quokka") and "quokka" in session.transcript.read_text()
    index_from_scratch(home)
    session.end()
    assert not traces(home, "quokka") and home.search("walrus", cwd=other) and len(model.calls("analyze")) == 1


def test_nothing_goes_without_consent(home):
    home.session(SAID, "Fine.")
    assert "--yes" in home.run("forget", "quokka", check=False).stderr
    assert on_terminal(home, "n\n", "forget", "quokka").returncode == 1
    assert home.run("forget", "--yes", "a", check=False).returncode == 1
    assert home.search("quokka") and not (home.data / "forgotten").exists()


def test_text_goes_from_inside_words_other_scripts_backups_and_later_sessions(home):
    home.session("set myQuokkaToken here", "Fine.", "我们的秘密项目叫做凤凰计划", "好的", KEPT)
    home.run("remember", SAID)
    [path] = home.data.glob("memories/*.md")
    shutil.copy(path, f"{path}~")
    (path.parent / "broken.md").write_text("---\n[quokka")
    assert "broken.md" in home.run("forget", "--yes", "quokka").stdout
    home.run("forget", "--yes", "凤凰")
    home.session("Once more: Quokka!", "关于凤凰计划")
    index_from_scratch(home)
    assert not traces(home, "quokka") and not traces(home, "凤凰") and home.search("walrus")


def test_a_folder_named_in_text_does_not_take_its_project_along(home):
    (home.project() / ".venv").mkdir()
    home.session("delete the .venv folder", "Fine.", KEPT)
    home.run("forget", "--yes", ".venv")
    assert home.search("walrus") and not home.search("venv")


def test_notes_are_hidden_and_never_edited(home):
    (note := home.path / "notes.md").write_text(text := f"{SAID}\n\n{KEPT}\n")
    home.set(fff_canon_roots=[str(note)])
    home.run("forget", "--yes", "quokka account")
    assert note.read_text() == text
    note.write_text(text.replace("Lisbon", "Porto"))
    assert home.search("walrus") and not home.search("quokka") and not traces(home, "quokka")


def test_staged_memories_and_waiting_notes_go_too(home, model):
    stage(home, model, SAID, FACT)
    model.script("generate", {"action": "note", "note": "The quokka account is paid from Lisbon.", "sources": [1]})
    home.session("Which branch pays for the quokka account?", "Let me see.").stop()
    assert list(home.cache.glob("*/*/note.json"))
    home.run("forget", "--yes", "quokka")
    assert not traces(home, "quokka") and "Nothing awaits" in home.run("merge").stdout and not home.json("status")


def test_a_forget_killed_at_any_step_is_finished_by_the_next_upkeep_or_never_began(home, model):
    stage(home, model, SAID, FACT)
    home.run("merge")
    shutil.copytree(home.data, saved := home.path / "saved")
    for step in itertools.count(1, 2):
        if not killed_at(step, home, "forget", "--yes", "quokka"):
            break
        home.run("index")
        assert not traces(home, "quokka") if list(home.data.glob("forgotten/*.json")) else home.search("quokka")
        shutil.rmtree(home.data)
        shutil.copytree(saved, home.data)
    assert step > 7


def test_a_running_analysis_neither_sends_nor_writes_it_again(home, model):
    home.set(analysis_chunk_chars=200)
    model.script("analyze", held := Held(answer(FACT, summary="About the quokka account.")))
    model.always("analyze", answer(memory("Receipts go to walrus.", "the walrus bucket")))
    home.session(SAID * 2, SAID * 2, KEPT).hook("analyze")
    assert held.reached.wait(120)
    home.run("forget", "--yes", "quokka")
    held.release()
    home.settle()
    assert not traces(home, "quokka") and states(home) == ["ready"]
    assert not any("quokka" in request.text for request in model.calls("analyze")[1:])
    home.run("merge")
    assert stored(home) == ["Receipts go to walrus."]


def test_a_damaged_forget_list_stops_indexing_rather_than_bring_text_back(home):
    home.session(SAID, "Fine.")
    home.run("forget", "--yes", "quokka")
    [entry] = home.data.glob("forgotten/*.json")
    entry.write_text('{"items": 3}')
    (home.data / "state/capture.db").unlink()
    assert str(entry) in home.run("index", check=False).stderr and not traces(home, "quokka")
