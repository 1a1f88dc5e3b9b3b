"""What the hooks do at a reply, and which of a host's events are no part of the user's talk."""

import json
import threading

import pytest
from support import rollouts
from support.home import wait_for
from support.kiosk import AGAIN, STALL
from support.transcripts import archived

from subconscious.events import entry
from subconscious.hosts import codex
from subconscious.recall import block
from subconscious.records import Answer, Event

SLIP = "I installed nanoid with npm."
FLAG = {"flag": True, "message": "Heron: that was npm.", "claim": "nanoid with npm", "evidence": "Never use npm here"}


def test_a_turn_that_ends_in_an_api_error_is_archived_and_costs_no_call(home, model):
    session = home.session()
    session.start()
    session.add("Why does the kiosk uploader stall overnight?", "Let me look at the modem.")
    session.hook("generate", hook_event_name="StopFailure", error="rate_limit", last_assistant_message="API Error: 429")
    home.settle()
    assert "look at the modem" in "\n".join(archived(home.data)) and not model.requests


def slipping(home, **settings):
    home.run("remember", "--type", "preference", "Never use npm here, use pnpm.")
    home.set(generate_enabled=False, critic_delay_s=600, **settings)
    session = home.session()
    session.prompt("add an id library to the shop")
    return session.add("add an id library to the shop", SLIP)


def test_a_reply_is_sent_back_once_a_prompt(home, model):
    (home.data / "config.toml").write_text("[critic]\nSend_Back = true # not = false\n")
    session = slipping(home, wait_ms=25_000)
    model.always("critic", FLAG)
    assert not session.hook("critic", stop_hook_active=True)
    assert FLAG["message"] in session.hook("critic") and session.shown == "💭 " + FLAG["message"]
    assert not session.hook("critic") and len(model.calls("critic")) == 1


def test_a_flag_that_comes_after_the_wait_goes_with_the_next_prompt(home, model):
    session, waited = slipping(home, critic_send_back=True, wait_ms=50), threading.Event()
    model.script("critic", lambda request: waited.wait(60) and FLAG)
    assert not session.hook("critic")
    waited.set()
    wait_for(lambda: list(home.cache.glob("*/*/flag.json")))
    assert FLAG["message"] in session.prompt("thanks, now the docs")


@pytest.mark.parametrize(
    ("text", "variable", "stays"),
    [("", "", False), ("critic.send_back=false", "", False), ("# send_back = true", "", False),
     ('critic = { edits = false, "send_back" = "yes" }', "", True), ("", "on", True), ("send_back = true", "0", False)],
)  # fmt: skip
def test_the_host_is_left_at_once_unless_a_reply_may_be_sent_back(tmp_path, monkeypatch, text, variable, stays):
    (tmp_path / "config.toml").write_text(text)
    monkeypatch.setenv("FFF_SUBCONSCIOUS_HOME", str(tmp_path))
    monkeypatch.setenv("FFF_SUBCONSCIOUS_CRITIC_SEND_BACK", variable)
    assert entry.may_be_on("critic.send_back") == stays


def codex_hook(home, name, rollout, **fields):
    given = {"session_id": rollouts.THREAD, "cwd": str(home.project()), "transcript_path": rollout and str(rollout)}
    said = home.hook(name, json.dumps(given | fields), "codex").stdout
    home.settle()
    return said


def test_codexs_review_and_own_jobs_get_nothing_but_holds(home, model):
    home.session(*STALL)
    home.run("remember", "--before", "git push", "Run the linter first.")
    home.run("index")
    began = {"cwd": str(home.project()), "session_id": rollouts.THREAD}
    review = rollouts.rollout(home, [], rollouts.THREAD[:-1] + "2", source={"subagent": "review"}, **began)
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    for rollout in (review, None):
        assert not any(codex_hook(home, name, rollout, prompt=AGAIN) for name in ("start", "inject", "generate"))
        assert not codex_hook(home, "tool", rollout, **push)
    assert not model.requests and "linter" in codex_hook(home, "hold", review, **push)
    own = rollouts.rollout(home, [], **began)
    assert "keepalive_idle" in codex_hook(home, "inject", own, prompt=AGAIN)
    assert "linter" in codex_hook(home, "hold", own, **push)


def test_a_scheduled_run_costs_no_call_until_a_person_speaks_in_it(home, model):
    home.session(*STALL)
    home.run("index")
    home.set(critic_delay_s=0)
    task = f"Automation: Triage\nAutomation ID: triage\nLast run: never\n\n{AGAIN}"
    talk = [rollouts.said("user", task), rollouts.said("assistant", "The kiosk uploader is fine.")]
    rollout = rollouts.rollout(home, talk, cwd=str(home.project()), thread_source="automation")
    for name in ("start", "inject", "generate", "critic", "analyze"):
        codex_hook(home, name, rollout, prompt=task * (name == "inject"))
    assert not model.requests
    codex_hook(home, "inject", rollout, prompt=AGAIN)
    assert model.calls("generate")


@pytest.mark.parametrize("items", [["- " + "語" * 900] * 5, ["- " + "語" * 4000]])
def test_a_block_for_codex_ends_with_a_whole_item_within_its_limit(items):
    answer = Answer()
    answer.context = block.wrap(["Recalled:", *items])
    given = codex.render(Event(), answer)["hookSpecificOutput"]["additionalContext"]
    assert 8000 < len(given.encode()) <= codex.MOST_BYTES
    assert given in (block.wrap(["Recalled:", *items[:3]]), block.wrap(["Recalled:", given.split("\n")[2][:-1] + "…"]))
