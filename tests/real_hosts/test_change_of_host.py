"""A task that breaks off in the real Claude Code is carried on in the real Codex and pi."""

import json

import pytest
from support.home import wait_for

from real_hosts.lab import blocks, shell_call

TASK = "Build the gift card page for the shop"
LAST_WORDS = "Next is redeeming, and gift cards must never expire."
CARRY_ON = "Continue where Claude left off"


def begin(lab):
    """Start the task in a Claude Code that stays open. Return it, with a prompt that has it write a file."""
    claude = lab.session("claude", "--allowedTools", "Write,Bash")
    claude.say(TASK, "The gift card model is in place.")
    lab.home.settle()
    write = json.dumps({"file_path": str(lab.project / "redeem.ts"), "content": "export {}\n"})
    return claude, f"{LAST_WORDS} [[Write {write}]]"


def assert_handed_over(sent):
    note = blocks(sent)[-1]
    assert all(part in note for part in (TASK, LAST_WORDS, "Edited: redeem.ts", "left unfinished")), note


def ask(codex, host):
    return codex.ask(CARRY_ON) if host == "codex" else codex.lab.ask("pi", CARRY_ON)


@pytest.mark.parametrize("second", ["codex", "pi"])
def test_a_turn_that_ends_in_an_api_error_is_carried_on(codex, second, monkeypatch):
    lab = codex.lab
    claude, prompt = begin(lab)
    handler = lab.model._http.RequestHandlerClass
    send, error = handler.send, {"type": "error", "error": {"type": "invalid_request_error", "message": "No credit."}}

    def send_or_fail(self, *reply, **options):
        has_written = (lab.project / "redeem.ts").exists()
        return send(self, json.dumps(error), code=400) if has_written else send(self, *reply, **options)

    with monkeypatch.context() as patch:
        patch.setattr(handler, "send", send_or_fail)
        claude.prompt(prompt)
    wait_for(lambda: any("never expire" in path.read_text() for path in lab.home.data.glob("archive/*/*.txt")))
    assert_handed_over(ask(codex, second))
    claude.process.stdin.close()


def interrupt(lab, claude, prompt):
    message = {"role": "user", "content": f"{prompt} {shell_call('claude', 'touch begun; tail -f /dev/null')}"}
    claude.send({"type": "user", "message": message}, until="assistant")
    wait_for((lab.project / "begun").exists)
    claude.send({"type": "control_request", "request_id": "1", "request": {"subtype": "interrupt"}}, until="result")
    lab.home.settle()
    assert not lab.home.files_holding("never expire"), "no hook has told of this turn"


@pytest.mark.parametrize("second", ["codex", "pi"])
def test_an_interrupted_turn_is_carried_on_while_its_host_stays_open(codex, second):
    claude, prompt = begin(codex.lab)
    interrupt(codex.lab, claude, prompt)
    assert_handed_over(ask(codex, second))
    claude.process.stdin.close()


def test_a_pi_that_was_open_all_along_gets_the_interrupted_turn_too(codex):
    pi = codex.lab.session("pi")
    wait_for(lambda: codex.lab.logged("start"))
    claude, prompt = begin(codex.lab)
    interrupt(codex.lab, claude, prompt)
    assert_handed_over(pi.say(CARRY_ON))
    pi.close()
    claude.process.stdin.close()
