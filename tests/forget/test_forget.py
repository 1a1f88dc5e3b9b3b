import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from support.analysis import Held, answer, memory, on_terminal, stage, states, stored
from support.home import ROOT
from support.traces import traces

SAID = "The quokka account is paid from the Lisbon branch, remember that."
FACT = memory("The quokka account is paid from Lisbon.", "quokka account is paid", cues=["quokka"])
KEPT = "Receipts go to the walrus bucket from now on."
QUESTION = "which invoice export batch size did we settle on?"
SETTLED = (
    "what should the invoice export batch size be?",
    "We set the invoice export batch size to 250, because larger batches time out at the bank.",
)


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


def test_text_goes_with_its_exchange_from_this_project_only(home):
    other, shard = home.project("other"), "index-*/p-other-*/search/*"
    home.session("is the ant colony demo ready?", "Yes, by June.", "why does it stall?", "The tenant needs retries=7.")
    home.session("which build tool?", "We build with ant, target dist9.", cwd=other)
    home.run("index")
    before = {path: path.stat().st_ino for path in home.cache.glob(shard)}
    said = home.run("forget", "--yes", "ant").stdout
    assert re.search(r"turn +\w{10} +app +Yes, by June", said)
    assert "Other projects hold more, which stays: other." in said
    assert before and before == {path: path.stat().st_ino for path in home.cache.glob(shard)}

    home.session("is it fixed?", "Not yet.").add("ask the ant keeper", "She is in Tromso.")
    home.session("and in CI?", "Also ant, target dist10.", cwd=other)
    index_from_scratch(home)
    assert [word for word in ("colony", "june", "tromso") if traces(home, word)] == []
    assert home.search("retries") and home.search("dist9", cwd=other) and home.search("dist10", cwd=other)

    outside = home.run("forget", "--yes", "ant", cwd=home.path, check=False)
    assert outside.returncode == 1 and "(other)" in outside.stderr and "--all-projects" in outside.stderr
    assert "dist9" in home.run("forget", "--yes", "--all-projects", "ant", cwd=home.path).stdout
    assert not traces(home, "dist9") and not traces(home, "dist10") and home.search("retries")


def test_what_every_project_sees_goes_too_but_not_its_own_projects_turns(home):
    home.session(SAID, "Fine.", cwd=(other := home.project("other")))
    home.run("remember", "--global", "The quokka account is audited.", cwd=other)
    assert "(every project)" in home.run("forget", "--yes", "quokka").stdout
    assert not traces(home, "audited") and home.search("quokka", cwd=other)
    assert home.run("remember", "--global", "Mind the quokka.", cwd=other, check=False).returncode == 1
    home.run("remember", "Mind the quokka.", cwd=other)


def test_a_note_that_was_edited_leaves_nothing_in_the_index(home):
    (note := home.path / "notes.md").write_text(f"{SAID}\n")
    (home.path / "more.md").write_text(f"{KEPT}\n")
    home.set(fff_canon_roots=[str(note), str(home.path / "more.md")])
    home.run("index")
    note.write_text("Nothing to see.\n")
    (old := home.cache / "index-1-0a1b2c3d").mkdir()
    (old / "manifest.json").write_text(SAID)
    home.run("forget", "--yes", "quokka")
    assert not traces(home, "quokka") and home.search("walrus")


def test_ids_may_be_several_and_short_but_never_wrong(home):
    home.session(SAID, "Fine.", KEPT, "Fine.", *SETTLED)
    home.run("remember", "Narwhal builds run nightly.")
    home.run("index")
    item, fact = (home.json("search", word)[0]["id"] for word in ("quokka", "narwhal"))
    for wrong in (item[:-1] + "01"[item[-1] == "0"], fact[:-1] + "01"[fact[-1] == "0"]):
        refused = home.run("forget", "--yes", item, wrong, check=False)
        assert refused.returncode == 1 and f"Nothing has the id {wrong!r}" in refused.stderr
    assert "in quotes" in home.run("forget", "--yes", "quokka", "account", check=False).stderr
    assert not (home.data / "forgotten").exists()
    home.run("forget", "--yes", item[:8], fact[:8].upper(), cwd=home.path)
    assert not traces(home, "quokka") and not traces(home, "narwhal") and home.search("walrus")


@pytest.mark.parametrize("route", ["prompt", "briefing"])
def test_replies_that_repeated_what_we_injected_go_with_it(home, route):
    home.session(*SETTLED)
    home.run("index")
    item = home.json("search", QUESTION)[0]["id"]
    later = home.session(date="2026-06-09")
    assert "250" in (later.prompt(QUESTION) if route == "prompt" else later.start())
    later.add(QUESTION, "It is 250, said the okapi.", "rename the invoice export module", "Renamed it to ledger_out.")
    home.session("size of the invoice export batch?", "The invoice export batch size is 250 in the heron config.")
    (home.data / "state/activity.jsonl").unlink()
    said = home.run("forget", "--yes", item).stdout
    assert "okapi" in said and "leaves 1 other reply" in said
    assert not traces(home, "okapi") and home.search("ledger_out") and home.search("heron")


def test_a_fix_goes_with_its_exchange_and_the_reply_that_passed_it_on(home):
    def ran(command, output, text):
        return {"role": "assistant", "text": text, "tool": {"name": "Bash", "input": command, "output": output}}

    error = "ModuleNotFoundError: No module named 'ledger_core'"
    failure = ran("pytest tests/unit", f"Traceback (most recent call last):\n{error}", "It fails.")
    home.session("run the tests", failure, ran("PYTHONPATH=quokka7 pytest tests/unit", "4 passed", "Done."))
    home.session(KEPT, "Fine.")
    home.run("index")
    [fix] = home.json("search", "--kind", "fix", "ledger_core")
    later = home.session(date="2026-06-09")
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest tests/unit"}, "tool_use_id": "toolu_1"}
    assert "quokka7" in later.hook("tool", hook_event_name="PostToolUseFailure", error=error, **call)
    later.add("are the tests green?", "Only as PYTHONPATH=quokka7 pytest tests/unit.")
    home.run("forget", "--yes", fix["id"])
    assert not traces(home, "quokka7") and home.search("walrus")


def test_a_project_does_not_take_the_others_that_were_entered_from_the_same_folder(home):
    for name, said in (("app", SAID), ("other", KEPT)):
        session = home.session("go in there", "Fine.", said, "Fine.", cwd=home.project(name).parent)
        rows = list(map(json.loads, session.transcript.read_text().splitlines()))
        rows[2:] = [row | {"cwd": str(home.project(name))} for row in rows[2:]]
        session.transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))
    home.run("forget", "--yes", "--project", "app")
    assert not traces(home, "quokka") and home.search("walrus", cwd=home.project("other"))


def test_repeats_may_be_declined(home):
    home.session(*SETTLED)
    home.run("index")
    later = home.session(date="2026-06-09")
    assert "250" in later.prompt(QUESTION)
    item = home.json("search", QUESTION)[0]["id"]
    later.add(QUESTION, "It is 250, said the okapi.")
    assert on_terminal(home, "y\nn\n", "forget", item).returncode == 0
    assert home.search("okapi") and not traces(home, "bank")


def test_staged_memories_and_waiting_notes_go_too(home, model):
    stage(home, model, SAID, FACT)
    model.script("generate", {"action": "note", "note": "The quokka account is paid from Lisbon.", "sources": [1]})
    home.session("Which branch pays for the quokka account?", "Let me see.").stop()
    assert list(home.cache.glob("*/*/note.json"))
    home.run("forget", "--yes", "quokka")
    assert not traces(home, "quokka") and "Nothing awaits" in home.run("merge").stdout and not home.json("status")


def test_a_forget_killed_at_any_step_has_hidden_it_or_never_began_and_recall_goes_on(home, model):
    stage(home, model, SAID, FACT)
    home.run("merge")
    home.session(KEPT, "Fine.")
    home.run("index")
    command = [sys.executable, str(ROOT / "tests/support/killed_forget.py")]
    done = subprocess.run(command, env=home.env, cwd=home.project(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    steps = list(map(json.loads, done.stdout.splitlines()))
    assert min(Counter(step["listed"] for step in steps)[listed] for listed in (False, True)) > 5
    for step in steps:
        for given in (*step["at once"].values(), *step["after upkeep"].values()):
            assert "walrus" in given and not (step["listed"] and "quokka" in given)
        if step["listed"]:
            assert step["holding"] == []
        else:
            assert all("quokka" in given for given in step["after upkeep"].values())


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
