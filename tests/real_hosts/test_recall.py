"""Recall with no model, through the real hosts."""

import json
import sys

import pytest
from support.home import wait_for

from real_hosts.lab import HOSTS, blocks, shell_call
from real_hosts.story import FACT, PROBLEM, QUESTION, store_fact, times_recalled


def record(lab, name):
    """A record of the lab's only session."""
    (path,) = lab.home.data.glob(f"state/sessions/*/{name}")
    return json.loads(path.read_text())


def pin_interpreter(lab, python):
    extension = lab.home.path / ".pi/agent/extensions/subconscious.ts"
    extension.write_text(extension.read_text().replace(json.dumps(sys.executable), json.dumps(str(python))))


def test_a_fact_said_in_one_host_reaches_later_sessions_of_each(lab, host):
    assert not blocks(lab.ask(host, PROBLEM, FACT))
    lab.home.set(briefing_chars=0)  # It would tell how that session ended.
    lab.home.run("index")
    for later in HOSTS:
        session = lab.session(later)
        assert times_recalled(session.say(QUESTION))
        assert "subconscious recalled" in session.told()
        session.close()
    assert not lab.home.search("fff_subconscious"), "our own notes came back as history"
    assert "failed" not in lab.home.log()


def test_hooks_know_the_hosts_process(lab, host):
    session = lab.session(host)
    session.say(PROBLEM)
    assert record(lab, "seen")["pid"] == session.process.pid


def test_a_print_run_is_headless_and_is_archived(lab, host):
    lab.model.replies.append(FACT)
    lab.run(host, "-p", PROBLEM)
    lab.home.settle()
    assert record(lab, "seen")["headless"]
    assert any("claim_event" in text for text in lab.home.search("claim_event"))


def test_a_terminal_session_is_not_headless_and_is_archived(lab, host):
    terminal = lab.terminal(host)
    lab.model.replies.append(FACT)
    terminal.type(PROBLEM)
    terminal.expect("claim_event")
    wait_for(lambda: any("claim_event" in text for text in lab.home.search("claim_event")))
    assert not record(lab, "seen")["headless"]
    terminal.type("/exit" if host == "claude" else "/quit")
    wait_for(lambda: lab.logged("analyze", "the session has ended"))


def test_pi_keeps_the_note_for_tool_calls_and_its_prefix_cacheable(lab):
    store_fact(lab.home)
    session = lab.session("pi")
    session.say(f"{QUESTION} {shell_call('pi', 'ls')}")
    session.say(QUESTION)
    first, after_tool, second = (body["messages"] for body in lab.model.turns)
    assert [times_recalled(lab.sent(index)) for index in range(3)] == [1, 1, 1]
    assert after_tool[: len(first)] == first
    assert second[: len(after_tool)] == after_tool


def test_a_note_comes_again_only_after_a_compaction(lab, host):
    store_fact(lab.home)
    lab.home.run("remember", "--type", "preference", "Indent Makefiles with tabs.")
    session = lab.session(host)
    session.say(QUESTION)
    session.say(QUESTION)
    sent = session.say("Now tell me a long story about something else entirely. " * 5)
    assert (times_recalled(sent), sent.count("Indent Makefiles")) == (1, 1)
    session.compact()
    sent = session.say("Remind me, why did the refund webhook handler send two receipts?")
    # The compacted askings are gone from the conversation, though a note may now quote one.
    assert sent.count(QUESTION) == "".join(blocks(sent)).count(QUESTION)
    assert (times_recalled(sent), sent.count("Indent Makefiles")) == (1, 1)


def test_a_resumed_session_gets_nothing_twice(lab, host):
    store_fact(lab.home)
    lab.home.run("remember", "--type", "preference", "Indent Makefiles with tabs.")
    lab.ask(host, QUESTION)
    sent = lab.session(host, "--continue").say(QUESTION)
    assert sent.count(QUESTION) == 2
    assert (times_recalled(sent), sent.count("Indent Makefiles")) == (1, 1)


@pytest.mark.parametrize("script", [None, "exec sleep 600", "echo null; echo '{broken'; exit 3"])
def test_pi_goes_on_when_python_is_missing_hung_or_broken(lab, script):
    python = lab.home.path / "python"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
    pin_interpreter(lab, python)
    session = lab.session("pi")
    assert not blocks(session.say(QUESTION))
    assert session.told().count("subconscious is not running") == 1
    session.close()
    wait_for(lambda: not lab.home.processes())


def test_claude_goes_on_when_the_scripts_are_gone(lab):
    settings = lab.home.path / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("/hooks/", "/deleted/"))
    assert QUESTION in lab.ask("claude", QUESTION)


def test_the_agent_can_load_the_skill_and_search(lab, host):
    store_fact(lab.home)
    lab.home.set(min_chars=10_000)  # So that only the skill can bring the fact.
    session = lab.session(host)
    assert "Look up or store long-term memory" in session.say("hello")
    invoke = "/subconscious" if host == "claude" else "/skill:subconscious"
    sent = session.say(f"{invoke} {shell_call(host, 'subconscious search -- refund')}")
    assert "Search matches words" in sent
    assert "claim_event" in sent


def test_the_skill_approves_no_command_that_writes(lab):
    sent = lab.session("claude").say("/subconscious " + shell_call("claude", "subconscious remember -- 'Tabs win.'"))
    assert "requires approval" in sent
    assert lab.home.json("memories") == []
