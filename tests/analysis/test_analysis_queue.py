"""Which model gets a session, when the sending stops, and what the queue costs."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.analysis import DECIDED, POSTGRES, Held, answer, memory, stage, states, stored
from support.model import status

from subconscious.analysis import request, worker
from subconscious.records import Turn
from subconscious.store import staging, workspaces


def test_a_session_waits_for_the_model_that_it_ran_with(home, model):
    model.script("analyze", status(503), answer(POSTGRES), answer(POSTGRES))
    put_off, killed = home.session(DECIDED, "Fine."), home.session(DECIDED, "Very well.")
    put_off.end()
    killed.start()
    home.set(model_name="another")
    os.utime(killed.transcript, (0, 1))
    home.session().start()
    assert len(model.requests) == 1 and states(home) == ["postponed"] * 2
    assert home.run("status").stdout.count("waits for the model that it ran with") == 2
    assert home.run("retry", check=False).returncode == 1
    home.run("retry", put_off.id)
    home.settle()
    assert states(home) == ["ready", "postponed"]
    assert "1 session" in home.run("analyze").stdout
    home.settle()
    assert states(home) == ["ready"] * 2


def test_a_workspace_that_names_no_model_opens_and_waits_for_retry(home, model):
    home.set(model_daily_tokens=10)
    home.session(DECIDED, "Fine.").end()
    [job] = home.data.glob("sessions/*/job.json")
    newer = ("model", "complete", "dropped")
    job.write_text(json.dumps({key: value for key, value in json.loads(job.read_text()).items() if key not in newer}))
    home.set(model_daily_tokens=10**6)
    home.session().start()
    assert not model.requests and "is not known" in home.run("status").stdout
    model.script("analyze", answer(POSTGRES))
    home.run("retry", "--yes")
    home.settle()
    assert states(home) == ["ready"]


@pytest.mark.parametrize("change", ['mode = "off"', 'exclude = ["~/code/app"]', '[model]\nname = "another"', "a ["])
def test_a_change_of_settings_stops_a_worker_before_its_next_call(home, model, change):
    del home.env["FFF_SUBCONSCIOUS_MODEL_NAME"]
    (config := home.data / "config.toml").write_text('[model]\nname = "first"')
    home.set(analysis_chunk_chars=200)
    model.script("analyze", held := Held(answer()))
    home.session(DECIDED * 2, "b " * 80, DECIDED * 2).hook("analyze")
    assert held.reached.wait(120)
    config.write_text(change if "name" in change else f"{change}\n{config.read_text()}")
    held.release()
    home.settle()
    config.unlink()
    [space] = home.json("status")
    assert len(model.requests) == space["finished"] == 1


def test_status_says_what_was_dropped_and_why(home, model):
    stage(home, model, DECIDED, memory("Invoices go to Oracle.", "we agreed on Oracle"))
    assert states(home) == ["dropped"]
    assert "because the quote is not in the source: Invoices go to Oracle." in home.run("status").stdout
    home.run("merge")
    assert not home.json("status") and states(home) == ["dropped"]
    home.run("forget", "Oracle", "--yes")
    assert not home.files_holding("Oracle")


def test_a_small_window_gets_every_turn_in_smaller_requests(home, model):
    def at_most_4k_tokens(sent):
        size = len((sent.system + sent.text).encode())
        if size > 12_000:
            return status(400, json.dumps({"error": {"message": "The maximum context length is 4096 tokens."}}))
        taken.append(sent.text)
        return answer(summary="長い要約です。" * 300)

    taken = []
    (home.data / "memories").mkdir()
    for number in range(60):
        (home.data / f"memories/{number}.md").write_text(f"Fact {number} about the exporter. " + "More words. " * 22)
    model.always("analyze", at_most_4k_tokens)
    sentences = ["The exporter was checked. "] * 20 + ["輸出機能を確認した。"] * 20
    texts = [f"Step{number:03} {sentence * 40}" for number, sentence in enumerate(sentences)]
    home.session(*texts).end()
    assert states(home) == ["empty"] and all("about the exporter" in text for text in taken)
    assert re.findall(r"Step\d+", "".join(taken)) == [text[:7] for text in texts]


def test_the_stored_memories_come_first_and_in_the_same_order(home, model):
    for text in ("Walrus buckets hold the receipts.", "Mongo holds the invoices."):
        home.run("remember", text)
    stage(home, model, DECIDED)
    stage(home, model, "Receipts go to the walrus bucket from now on.")
    [start] = {sent.text.partition("Date:")[0] for sent in model.calls("analyze")}
    assert start.index("Walrus") < start.index("Mongo")


def test_splitting_for_a_window_counts_bytes():
    room, chunk = request.Room(3000), [Turn("a", "2026-06-01", "user", "輸出を確認。" * 900)]
    parts = request.split_to_fit(chunk, room)
    assert "".join(turn.text for part in parts for turn in part) == chunk[0].text
    assert all(len(request.render([], [], "要" * 1500, part, room).encode()) <= 3000 for part in parts)


def test_queueing_and_draining_open_each_workspace_a_few_times(monkeypatch):
    opened, load = [], workspaces.load
    monkeypatch.setattr(workspaces, "load", lambda name: opened.append(name) or load(name))
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    for number in range(100):
        assert not workspaces.of_session(f"s{number}")
        workspaces.create(workspaces.Workspace("", f"s{number}", ["dir:/a"], ["/a"], 1000, "m"), [])
    slot, *_ = worker.take_slots("m")
    for space in worker.work_for(slot, "m"):
        assert not staging.is_idle("m")
        space.status = "ready"
        space.save()
        staging.add(space)
    assert staging.read().waiting == 100 and staging.is_idle("m") and len(opened) < 1000


def test_with_no_model_catching_up_loads_nothing_heavy():
    code = (
        "import sys; from subconscious import settings; from subconscious.analysis import queue;"
        "queue.catch_up(settings.load()); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-I", "-c", code], capture_output=True, text=True, check=True).stdout
    assert "subconscious.analysis.queue" in loaded
    assert not {"yaml", "msgspec", "tantivy", "dataclasses"} & set(loaded.split())


def test_a_session_in_several_repositories_gives_each_its_own_memories(home, model):
    said = {"app": DECIDED, "shop": "Receipts go to the walrus bucket from now on.", "client": "The quokka deal " * 3}
    session = home.session()
    session.start()
    for name, text in said.items():
        session.cwd = home.project(name)
        session.add(text, {"role": "assistant", "text": "Fine.", "tool": edit_in(session.cwd)})
    session.cwd = home.project()
    home.set(model_exclude=[str(home.project("client"))])
    model.always("analyze", answer(POSTGRES, memory("Receipts are in the walrus bucket.", "the walrus bucket")))
    session.end()
    home.run("merge")
    assert len(model.requests) == 2 and "quokka" not in "".join(sent.text for sent in model.requests)
    assert stored(home) == [POSTGRES["text"]]
    assert stored(home, cwd=home.project("shop")) == ["Receipts are in the walrus bucket."]
    assert "Nothing new" in home.run("analyze", "--all-projects").stdout


def edit_in(folder):
    return {"name": "Edit", "input": str(folder / "main.py"), "output": "ok"}
