"""The generate pass, through the hooks."""

import hashlib
import json
import os
import shutil
import subprocess

import pytest
from support.calls import FACT, NOTE, TALK, Held, hang, needs_fff, talking, trickle
from support.home import wait_for
from support.model import status
from support.transcripts import archived

NEXT = "ok"
NEW_TASK = (f"{TALK[0]}, for the kiosk uploader and its modem", TALK[1])
WIDEN = {"action": "widen", "terms": ["wombat ledger"]}


@pytest.fixture
def session(home, model):
    home.session(*FACT)
    return talking(home)


def waiting_notes(home):
    return list(home.cache.glob("*/*/note.json"))


def test_the_note_reaches_only_its_own_session_and_only_once(home, model, session):
    model.script("generate", f"Sure!\n```json\n{json.dumps(NOTE)}\n```")
    session.stop()
    [request], [note] = model.requests, waiting_notes(home)
    assert TALK[0] in request.text and f"[1] (2026-06-01, past session) user: {FACT[0]}" in request.text
    assert note.parts[-3] == hashlib.sha256(os.fsencode(session.cwd)).hexdigest()
    assert talking(home).prompt(NEXT) == ""
    assert NOTE["note"] in session.prompt(NEXT)
    assert session.prompt(NEXT) == ""


def test_only_a_prompt_that_begins_a_task_starts_a_note(home, model, session):
    home.set(cooldown_ms=0)
    session.stop()
    session.add(f"yes, {TALK[0]} now", "Done.").stop()
    assert len(model.requests) == 1 and "carries on a task" in home.log()
    session.add("the kiosk uploader stalls on the modem", "I will look.").stop()
    assert len(model.requests) == 2


def test_the_model_is_told_which_memories_the_briefing_gave(home, model):
    home.run("remember", "--type", "preference", "Output must stay reproducible.")
    (session := talking(home)).hook("start", source="startup")
    home.settle()
    home.run("remember", "A lit LED drains the cell in five days.")
    session.stop()
    assert "[2] (" in model.requests[0].text and model.requests[0].text.endswith("earlier reminder:\n[1]")


def test_a_note_after_an_interrupted_turn_sees_that_turn(home, model):
    home.set(cooldown_ms=0)
    session = home.session()
    home.run("index")
    session.prompt("look into the exporter on the new site")
    home.settle()
    session.add("look into the exporter on the new site", "I will rewrite its quokka buffer.")
    session.prompt("no, leave that and check the kiosk modem firmware")
    home.settle()
    assert "assistant: I will rewrite its quokka buffer." in model.requests[-1].text


def test_a_stale_memory_is_not_sent(home, model):
    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
        subprocess.run(command, cwd=home.project(), env=home.env, check=True, capture_output=True)

    (home.project() / "quokka.py").touch()
    for words in (["init"], ["add", "-A"], ["commit", "-m", "add"]):
        git(*words)
    home.run("remember", "The quokka batch size is set in quokka.py.")
    talking(home).stop()
    git("rm", "quokka.py")
    home.run("index")
    talking(home).stop()
    assert ["quokka.py" in request.text for request in model.requests] == [True, False]


def ran(session):
    return session.hook("tool", tool_name="Bash", tool_input={"command": "ls"}, tool_response={"stdout": "src"})


def test_the_prompt_starts_a_note_that_comes_with_a_tool_result_and_its_reply_pays_no_more(home, model, session):
    home.run("index")
    model.script("generate", slow := Held(NOTE))
    assert NOTE["note"] not in session.prompt("look into the exporter on the new site")
    slow.wait()
    assert ran(session) == ""
    slow.released.set()
    home.settle()
    assert f"] {NOTE['note']}" in ran(session)
    session.add("look into the exporter on the new site", "Which one?", "the northern one, please", "Done.").stop()
    assert len(model.requests) == 1


def test_a_headless_prompt_that_was_archived_first_still_starts_its_note(home, model):
    home.session(*FACT)
    prompt = "look into the exporter on the new site"
    session = home.session(prompt)
    session.transcript.write_text(session.transcript.read_text().replace('"cli"', '"sdk-cli"'))
    home.run("index")
    assert f"task: {prompt}" in archived(home.data)
    session.prompt(prompt)
    home.settle()
    assert [request.text.count(prompt) for request in model.calls("generate")] == [1]


@pytest.mark.parametrize("started_by", ["prompt", "reply"])
def test_a_note_that_comes_after_its_reply_asks_for_that_reply_to_be_checked(home, model, session, started_by):
    home.run("index")
    model.script("generate", NOTE)
    session.prompt("look into the exporter on the new site" if started_by == "prompt" else NEXT)
    home.settle()
    session.stop()
    assert f"Check that reply against it: {NOTE['note']}" in session.prompt(NEXT)
    assert len(model.requests) == 1


def test_with_generate_switched_off_neither_the_prompt_nor_the_reply_calls(home, model, session):
    home.set(generate_enabled=False)
    session.prompt(TALK[0])
    session.stop()
    assert not model.requests and home.search("deadlock")


@pytest.mark.parametrize(
    "setting", ["[generate]\nenabled = false", 'exclude = ["app"]', '[model]\nexclude = ["another"]']
)
def test_a_setting_that_changes_during_a_run_stops_its_next_call(home, model, session, setting):
    model.script("generate", lambda request: (home.data / "config.toml").write_text(setting) and WIDEN)
    session.stop()
    assert len(model.requests) == 1 and "during the run" in home.log()


def test_a_prompt_typed_in_a_folder_in_model_exclude_is_not_sent(home, model, session):
    home.set(model_exclude=[str(home.project("private"))])
    session.prompt(NEXT)
    home.env["CLAUDE_PROJECT_DIR"] = str(session.cwd)
    session.hook("inject", prompt=TALK[0], cwd=str(home.project("private")))
    home.settle()
    assert not model.requests and "model.exclude" in home.log()


def test_memories_come_first_and_a_new_one_leaves_the_start_as_it_was(home, model):
    for text in ("Large chunks freeze our metrics shipper.", "A lit LED drains the cell in five days."):
        home.run("remember", text)
        talking(home, f"look at {text.split()[-1]}, please", "I will.").stop()
    first, second = (request.text for request in model.requests)
    assert first.startswith("Memories:\n[1] (") and "metrics shipper" in first.partition("\n\n")[0]
    assert second.startswith(first.partition("\n\n")[0] + "\n[2] (")


def test_a_small_window_gets_a_smaller_request_with_the_best_hit_and_room_to_read(home, model):
    home.session(*FACT, *(f"Stage {n} of the quokka work: " + "and so forth " * 50 for n in range(40)))

    def answer(request):
        if len(request.system + request.text) > 3 * 1800:
            return status(400, json.dumps({"error": {"message": "The maximum context length is 1800 tokens."}}))
        return NOTE if "Around [1]" in request.text else {"action": "read", "source": 1}

    model.always("generate", answer)
    (session := talking(home)).stop()
    assert len(model.requests) == 3 and FACT[1] in model.requests[1].text.partition("Hits:")[2]
    assert NOTE["note"] in session.prompt(NEXT)


def test_the_note_and_local_recall_do_not_give_one_fact_twice(model, session):
    model.script("generate", NOTE | {"note": "Quokka batches above 512 deadlock."})
    session.stop()
    context = session.prompt("why would quokka batches stall the zephyr exporter?")
    assert (context.count("512"), context.count("<fff_subconscious>"), context.count("model's note")) == (1, 1, 1)


def test_a_note_on_what_was_already_shown_must_add_something(home, model, session):
    home.run("index")
    assert "512" in session.prompt("what did we find last time on why quokka batches stall the zephyr exporter?")
    home.settle()
    assert session.prompt(NEXT) == ""
    model.script("generate", NOTE | {"note": "Quokka batches above 512 deadlock."}, NOTE, NOTE)
    delivered = []
    for more in ("heron ibis stork", "otter badger marten", "maple birch alder"):
        session.add(f"{TALK[0]}, for {more}", TALK[1]).stop()
        delivered.append(bool(session.prompt(NEXT)))
    assert model.requests[1].text.endswith("earlier reminder:\n[1]")
    assert delivered == [False, True, False]


@pytest.mark.parametrize(
    ("reply", "logged"),
    [
        ({"action": "NO_UPDATE"}, "NO_UPDATE"),
        ("No update.", "NO_UPDATE"),
        (NOTE | {"sources": [0, 99]}, "cites no hit"),
        (NOTE | {"note": ["a"]}, "note is empty"),
        (NOTE | {"note": "the reminder"}, "copied the prompt's example"),
        (json.dumps(NOTE)[:-5], "cut off"),
        ({"action": "delete"}, "none of the four"),
        ({"action": "read", "source": "/etc/hostname"}, "not shown"),
        ({"action": "widen", "terms": []}, "no terms"),
    ],
)
def test_anything_but_a_grounded_note_adds_nothing_and_is_logged(home, model, session, reply, logged):
    model.script("generate", reply)
    session.stop()
    assert (len(model.requests), session.prompt(NEXT)) == (1, "")
    assert logged in home.log()


def test_a_deep_read_costs_one_call_and_keeps_to_its_size(home, model):
    home.session(*FACT, *(text for n in range(30) for text in (f"next, step {n}", f"Finished stage {n}. " * 5)))
    home.set(escalation_read_chars=1000)
    model.script("generate", {"action": "read", "source": 1}, NOTE)
    (session := talking(home)).stop()
    first, second = model.requests
    around = second.text.removeprefix(first.text)
    assert "stage 4." in around and "stage 4." not in first.text and len(around) < 1200
    assert NOTE["note"] in session.prompt(NEXT)


def test_with_no_hits_the_model_may_still_widen(home, model):
    home.session("what about the wombat ledger?", "The wombat ledger is append-only.")
    model.script("generate", WIDEN, {"note": NOTE["note"], "sources": "1"})
    (session := talking(home)).stop()
    first, second = model.requests
    assert first.text.endswith("(none)") and "append-only" in second.text.removeprefix(first.text)
    assert NOTE["note"] in session.prompt(NEXT)


@pytest.mark.parametrize("rounds", [0, 2])
def test_max_rounds_is_hard(home, model, session, rounds):
    home.set(escalation_max_rounds=rounds)
    model.always("generate", WIDEN)
    session.stop()
    assert len(model.requests) == rounds + 1


@pytest.mark.parametrize("stall", [hang, trickle])
def test_a_stalled_server_leaves_no_process_and_holds_up_no_prompt(home, model, session, stall):
    home.set(timeout_ms=6000)
    model.always("generate", stall(model))
    session.hook("generate")
    wait_for(lambda: model.requests or "no note" in home.log())
    assert session.prompt(NEXT) == ""
    wait_for(lambda: not home.processes())
    assert "no note" in home.log() and len(model.requests) <= 1


def test_after_an_outage_every_session_backs_off_and_the_user_is_told_once(home, model, session):
    model.always("generate", status(402))
    session.stop()
    (other := talking(home)).stop()
    assert (other.prompt(NEXT), len(model.requests)) == ("", 1)
    assert "no balance" in other.shown
    session.prompt(NEXT)
    assert session.shown == ""
    assert "paused" in home.run("usage").stdout


def test_an_unchanged_talk_and_the_cooldown_cost_no_call_until_the_cache_is_deleted(home, model, session):
    session.stop()
    session.stop()
    home.set(cooldown_ms=10**7)
    session.add(*NEW_TASK).stop()
    assert len(model.requests) == 1
    shutil.rmtree(home.cache)
    session.stop()
    assert len(model.requests) == 2 and "512" in model.requests[1].text


@pytest.mark.parametrize(
    ("setting", "calls"),
    [({"mode": "first"}, 1), ({"mode": "off"}, 0), ({"min_messages": 3}, 1), ({"min_chars": 99}, 0)],
)
def test_mode_and_the_guards_apply(home, model, session, setting, calls):
    home.set(**setting)
    session.stop()
    session.add(*NEW_TASK).stop()
    assert len(model.requests) == calls


def test_an_ended_session_costs_no_call(model, session):
    session.end()
    session.stop()
    assert not model.calls("generate")


def test_a_slow_run_never_overwrites_a_newer_note(home, model, session):
    model.script("generate", slow := Held(NOTE | {"note": "Outdated advice."}), NOTE)
    session.hook("generate")
    slow.wait()
    session.add(*NEW_TASK).hook("generate")
    wait_for(lambda: waiting_notes(home))
    slow.released.set()
    home.settle()
    assert NOTE["note"] in session.prompt(NEXT)


def test_a_note_over_an_hour_old_is_dropped(home, model, session):
    model.script("generate", NOTE)
    session.stop()
    [path] = waiting_notes(home)
    note = json.loads(path.read_text())
    path.write_text(json.dumps(note | {"written": note["written"] - 3601}))
    assert (session.prompt(NEXT), waiting_notes(home)) == ("", [])


def test_model_exclude_keeps_a_project_out_of_every_request(home, model):
    private = home.project("private")
    home.session(*FACT, cwd=private)
    home.set(
        model_exclude=[str(private)], scope="all", critic_delay_s=0, fff_python=os.environ.get("TEST_FFF_PYTHON", "")
    )
    inside = talking(home, "is the quokka limit 9000?", "The quokka limit is 9000.", cwd=private)
    inside.hook("critic")
    inside.stop()
    assert "512" in inside.prompt(FACT[0])
    inside.end()
    assert not model.requests
    model.script("generate", {"action": "widen", "terms": ["deadlock", "quokka"]})
    talking(home).stop()
    assert "512" not in model.requests[1].text and "9000" not in model.requests[1].text


def test_what_the_user_said_in_the_last_session_is_offered_though_it_shares_no_word(home, model):
    home.session("tidy the changelog", "Tidied.", "no, never push to main yourself", "Understood.")
    model.script("generate", {"action": "note", "note": "Do not push to main [S1]."})
    (session := talking(home)).stop()
    assert "never push to main yourself" in model.requests[0].text.partition("Conversation:")[0]
    assert "against it: Do not push to main.\n" in session.prompt(NEXT)


def test_the_lesson_of_a_matching_session_is_offered_though_it_is_in_other_words(home, model):
    lesson = "Never exceed 512 per chunk, because the lock is held too long."
    home.session(FACT[0], "Looking.", "and?", "Still looking.", "more?", "Nearly there.", "so?", lesson)
    talking(home).stop()
    assert lesson in model.requests[0].text.partition("Hits:")[2]


def test_without_fff_it_logs_why_once_and_uses_the_index(home, model, session):
    home.set(fff_python="/no/such/python")
    session.stop()
    session.add(*NEW_TASK).stop()
    assert home.log().count("fff can't run") == 1
    assert ["512" in request.text.partition("Hits:")[2] for request in model.requests] == [True, True]


@needs_fff
def test_fff_adds_a_fragment_that_the_index_cannot_find(home, model):
    ran = {"name": "Bash", "input": "deploy --profile euwestkraken7x", "output": ""}
    home.session("ship it", {"role": "assistant", "text": "Shipped.", "tool": ran})
    home.set(fff_python=os.environ["TEST_FFF_PYTHON"])
    talking(home, "what was kraken7 for?", "Let me look.").stop()
    assert "deploy --profile euwestkraken7x" in model.requests[0].text


def pi_prompt(home, text):
    """Each line that the hook prints for pi's extension."""
    payload = {"session": "pi-session", "cwd": str(home.project()), "prompt": text}
    return [json.loads(line) for line in home.hook("inject", json.dumps(payload), host="pi").stdout.splitlines()]


def test_pi_waits_for_a_note_on_the_very_prompt_which_is_redacted_and_never_stored(home, model):
    home.session(*FACT)
    home.set(wait_ms=25_000)
    model.script("generate", NOTE)
    token = "ghp_" + "aB3dE6gH9" * 4
    waiting, answer = pi_prompt(home, f"{TALK[0]} with GITHUB_TOKEN={token} <private>hush</private> for gazelles")
    assert waiting["status"] and NOTE["note"] in answer["context"]
    [request] = model.requests
    assert "gazelles" in request.text and token not in request.text and "hush" not in request.text
    assert not home.files_holding("gazelles")


def test_after_wait_ms_pi_goes_on_with_local_recall_and_the_note_comes_next(home, model):
    home.session(*FACT)
    home.session("what about the wombat ledger?", "The wombat ledger is append-only.")
    home.run("index")
    home.set(wait_ms=100)
    model.script("generate", WIDEN, late := Held(NOTE | {"sources": [2]}))
    assert "512" in pi_prompt(home, FACT[0])[-1]["context"]
    late.released.set()
    home.settle()
    assert NOTE["note"] in pi_prompt(home, NEXT)[-1]["context"]
    home.hook("generate", json.dumps({"session": "pi-session", "cwd": str(home.project())}), host="pi")
    home.settle()
    assert len(model.requests) == 2


@needs_fff
def test_a_note_edited_a_second_ago_is_sent_without_its_secrets(home, model):
    (notes := home.path / "notes").mkdir()
    home.set(fff_python=os.environ["TEST_FFF_PYTHON"], fff_canon_roots=[str(notes)], wait_ms=25_000)
    home.run("index")
    secret = "Zx9" * 5
    (notes / "ops.md").write_text(f"Quokka runs on port 7311, DB_PASSWORD={secret} <private>quokka hush</private>\n")
    pi_prompt(home, TALK[0])
    home.settle()
    [request] = model.requests
    assert "7311" in request.text and secret not in request.text and "hush" not in request.text
