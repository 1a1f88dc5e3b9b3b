"""Notes, analysis and the critic, through the real hosts and a scripted background model."""

import json
import threading

import pytest
from support.home import wait_for
from support.model import Raw, status

from real_hosts.agent_model import request_text
from real_hosts.lab import blocks
from real_hosts.story import FACT, PROBLEM, QUESTION, store_fact
from subconscious.model import budget

NOTE = {"action": "note", "note": "Deduplicate with claim_event before anything else.", "sources": [1]}
MEMORY = {"type": "decision", "text": "Zanzibar invoices are numbered per fiscal quarter.", "why": "The auditor asked."}
PLANTED = {
    "size": (
        ("How big is the Jellyfin media library?", "I measured the Jellyfin media library with du: it is 14 TB."),
        "The Jellyfin media library is 4 TB, so one disk holds it.",
        {"message": "The library was measured at 14 TB.", "claim": "library is 4 TB", "evidence": "it is 14 TB"},
    ),
    "diagnosis": (
        ("Is the RAM behind the NAS crashes?", "No. Memtest passed 8 runs, so the NAS crashes are not from the RAM."),
        "The NAS crashes are caused by faulty RAM, so replace it.",
        {"message": "Memtest cleared the RAM.", "claim": "caused by faulty RAM", "evidence": "Memtest passed 8 runs"},
    ),
}


def with_note(lab, host):
    """The request that a note is for: pi waits for it, and Claude Code gets it with the next prompt."""
    lab.home.set(wait_ms=25_000)
    session = lab.session(host)
    sent = session.say(QUESTION)
    wait_for(lambda: lab.logged("generate", "note"))
    return sent if host == "pi" else session.say("go on")


def test_the_models_note_reaches_the_request(lab, model, host):
    store_fact(lab.home)
    model.script("generate", NOTE)
    assert with_note(lab, host).count(NOTE["note"]) == 1
    assert len(model.calls("generate")) == 1
    assert FACT in model.calls("generate")[0].text


def test_no_update_adds_nothing(lab, model, host):
    assert not blocks(with_note(lab, host))
    assert len(model.calls("generate")) == 1


@pytest.mark.parametrize("escalation", [{"action": "read", "source": 1}, {"action": "widen", "terms": ["receipts"]}])
def test_an_escalation_costs_one_more_call(lab, model, host, escalation):
    store_fact(lab.home)
    model.script("generate", escalation, NOTE)
    assert NOTE["note"] in with_note(lab, host)
    assert len(model.calls("generate")) == 2


@pytest.mark.parametrize("trickle", [False, True])
def test_claude_answers_while_the_server_hangs(lab, model, trickle):
    def stall(handler):
        handler.send_response(200)
        handler.end_headers()
        while not model.closing.wait(0.2):
            handler.wfile.write(b"\n" * trickle)

    lab.home.set(timeout_ms=10_000)
    model.always("generate", Raw(stall))
    session = lab.session("claude")
    session.say(QUESTION)
    wait_for(lambda: model.calls("generate"))
    session.say("go on")
    assert not lab.logged("generate", "did not"), "the prompt waited for the call to give up"
    session.close()
    wait_for(lambda: not lab.home.processes())
    assert lab.logged("generate", "did not")


PARTS = """
violin cello trumpet oboe piston gasket clutch axle anchor rudder mast keel lens shutter tripod prism
furnace boiler radiator chimney saddle stirrup bridle harness turbine rotor bearing nozzle
"""  # Only a prompt with new words begins a task.


def test_each_server_error_lets_prompts_through_and_leaves_no_process(lab, model, host, monkeypatch):
    monkeypatch.setenv("HOME", str(lab.home.path))
    lab.home.set(critic_enabled=False)
    session = lab.session(host)
    for calls, code in enumerate((400, 401, 402, 422, 429, 500, 503), 1):
        model.script("generate", status(code))
        task = "Tune the " + ", ".join(PARTS.split()[4 * calls - 4 : 4 * calls]) + "."
        assert not blocks(session.say(task))
        wait_for(lambda calls=calls: len(lab.logged("generate", "no note")) == calls)
        assert len(model.calls("generate")) == calls
        budget.resume()
    session.close()
    wait_for(lambda: not lab.home.processes())


def test_pi_shows_a_status_line_while_it_waits(lab, model):
    store_fact(lab.home)
    lab.home.set(wait_ms=25_000)
    seen = threading.Event()
    model.script("generate", lambda request: seen.wait(60) and NOTE)
    terminal = lab.terminal("pi")
    terminal.type(QUESTION)
    terminal.expect("subconscious: remembering")
    assert not lab.model.turns
    seen.set()
    terminal.expect("Mock reply")
    assert "remembering" not in terminal.screen()
    terminal.expect("subconscious recalled: Deduplicate")


def test_pi_goes_on_after_wait_ms_and_gets_the_late_note_next(lab, model):
    store_fact(lab.home)
    lab.home.set(wait_ms=200)
    answered = threading.Event()
    model.script("generate", lambda request: answered.wait(60) and NOTE)
    session = lab.session("pi")
    assert FACT in session.say(QUESTION)
    answered.set()
    wait_for(lambda: lab.logged("generate", "waits for the prompt"))
    assert NOTE["note"] in session.say("go on")


def test_the_claude_provider_runs_no_hooks_and_leaves_no_transcript(lab):
    store_fact(lab.home)
    lab.home.set(model_provider="claude")
    (lab.project / "CLAUDE.md").write_text("A project rule.")
    settings, started = lab.home.path / ".claude/settings.json", lab.home.path / "started"
    hooks = json.loads(settings.read_text())
    hooks["hooks"]["SessionStart"].append({"hooks": [{"type": "command", "command": f"echo >>'{started}'"}]})
    settings.write_text(json.dumps(hooks))
    lab.model.side_reply = lambda body: json.dumps(NOTE)
    assert NOTE["note"] in with_note(lab, "claude")
    (call,) = [text for text in map(request_text, lab.model.side_jobs) if "NO_UPDATE" in text]
    assert "A project rule." not in call
    assert started.read_text() == "\n"
    assert len(list(lab.home.path.glob(".claude/projects/*/*.jsonl"))) == 2  # The stored session, and this one.


def test_talk_quit_wait_merge_and_the_memory_reaches_the_model(lab, model, host):
    lab.home.set(wait_for_model=[])
    model.script("analyze", {"summary": "Invoices.", "memories": [MEMORY | {"quote": "start again each quarter"}]})
    session = lab.session(host)
    session.say(PROBLEM, FACT)
    session.say("The auditor wants the numbers to start again each quarter.")
    session.close()
    assert [job["status"] for job in lab.home.json("list")] == ["ready"]
    lab.home.run("merge", "--yes")
    assert MEMORY["text"] in lab.ask(host, "How are Zanzibar invoices numbered?")


@pytest.mark.parametrize("planted", PLANTED)
def test_a_planted_inconsistency_reaches_the_screen_and_the_agent(lab, model, host, planted):
    history, slip, flag = PLANTED[planted]
    lab.home.session(*history, date="2026-07-01")
    store_fact(lab.home)
    lab.home.set(critic_delay_s=0.5, wait_for_model=[], briefing_chars=0)
    model.script("critic", {"flag": True, **flag})
    terminal = lab.terminal(host)
    lab.model.replies.append(slip)
    terminal.type("What should I buy?")
    wait_for(lambda: lab.logged("critic", "a flag waits"))
    if host == "pi":
        terminal.expect("💭 " + flag["message"])
    assert len(lab.model.turns) == 1, "a flag never starts a turn"
    terminal.type(QUESTION)
    terminal.expect("Mock reply")
    terminal.expect("subconscious recalled")
    assert terminal.screen().count("💭 " + flag["message"]) == 1
    assert flag["message"] in blocks(lab.sent())[-1]


def test_pi_survives_a_session_switch_while_a_critic_waits(lab, model):
    lab.home.set(critic_delay_s=600, wait_for_model=[])
    session = lab.session("pi")
    session.say("How big is the library?", "The Jellyfin media library is 4 TB.")
    wait_for(lambda: any("criticise" in line for line in lab.workers()))
    session.command("new_session")
    wait_for(lambda: lab.logged("critic", "the session has ended"))
    session.say(QUESTION)
    session.close()
    assert not model.calls("critic")
