"""The one bounded call, against a loopback server: errors, back-off, keys and the budget."""

import json
import os
import subprocess
import sys

import pytest
from support.asking import KEY, asker, completion
from support.calls import hang, trickle
from support.home import wait_for
from support.model import ModelServer, Raw, status

from subconscious import settings
from subconscious.model import budget, endpoint
from subconscious.model.errors import Outage, Postponed, Rejected, TimedOut, Unreadable
from subconscious.records import Problem
from subconscious.store import notices

ask = pytest.fixture(asker)


def outlast_the_pause(home):
    [path] = (home.data / "state/backoff").iterdir()
    pause = json.loads(path.read_text())
    path.write_text(json.dumps(pause | {"since": pause["since"] - pause["seconds"]}))
    return pause["seconds"]


@pytest.mark.parametrize("stall", [hang, trickle])
def test_the_deadline_is_total(ask, model, stall):
    model.always("other", stall(model))
    with pytest.raises(TimedOut, match="timeout_ms"):
        ask(seconds=1)
    assert len(model.requests) <= 1


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (status(401), "credentials"),
        (status(402), "no balance"),
        (status(404), "model.name"),
        (status(429), "rate of calls"),
        (status(500), "server error"),
        (status(503, "<html>"), "server error"),
        (status(200, '{"error": {"code": 429}}'), "rate of calls"),
        (completion("", "insufficient_system_resource"), "broke off"),
        (completion('{"ok"', "aborted"), "broke off"),
        (Raw(lambda handler: None), "can't be reached"),
    ],
)
def test_an_outage_costs_one_request_pauses_the_rest_and_is_told_once(ask, model, reply, advice):
    model.always("other", reply)
    with pytest.raises(Outage, match=advice):
        ask()
    [told] = notices.take()
    with pytest.raises(Postponed, match=advice):
        ask("analyze")
    assert advice in told
    assert (len(model.requests), notices.take()) == (1, [])
    assert budget.usage() == {budget.today(): {"generate": {"calls": 1, "tokens": 0}}}


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (status(400), Rejected),
        (status(422), Rejected),
        *((status(200, body), Unreadable) for body in ("", "<html>", '{"error": "x"}', '{"choices": []}', "[" * 9000)),
    ],
)
def test_one_bad_answer_is_not_retried_and_pauses_nothing(ask, model, reply, error):
    model.script("other", reply, "fine")
    with pytest.raises(error):
        ask()
    assert (ask(), len(model.requests)) == ("fine", 2)


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (completion('{"cut', "length"), '{"cut'),
        (completion(None, "tool_calls"), ""),
        (completion("", "content_filter"), ""),
        (completion("   "), "   "),
        (completion("{}", usage={"total_tokens": "many"}), "{}"),
        (completion({"ok": True}), '{"ok": true}'),
        (completion([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "{}"}]), "{}"),
    ],
)
def test_odd_completions_are_text_and_still_count_against_the_budget(ask, model, reply, text):
    model.script("other", reply)
    assert ask() == text
    assert 0 < budget.usage()[budget.today()]["generate"]["tokens"] < 50


def test_lasting_trouble_doubles_the_pause_and_is_news_again_only_after_a_recovery(ask, model, home):
    model.script("other", status(500), status(503), "fine", status(500))
    pauses, told = [], []
    for _ in range(2):
        with pytest.raises(Outage):
            ask()
        told.append(len(notices.take()))
        pauses.append(outlast_the_pause(home))
    assert (pauses, told, ask()) == ([120, 240], [1, 0], "fine")
    with pytest.raises(Outage):
        ask()
    assert (len(notices.take()), outlast_the_pause(home)) == (1, 120)


def test_a_new_key_is_tried_at_once_and_leaves_the_old_key_paused(ask, model, home):
    home.set(model_api_key_env="MY_KEY")
    model.script("other", status(401), "fine")
    home.env["MY_KEY"] = "old"
    with pytest.raises(Outage):
        ask()
    home.env["MY_KEY"] = KEY
    assert ask() == "fine"
    home.env["MY_KEY"] = "old"
    with pytest.raises(Postponed):
        ask()
    assert len(model.requests) == 2


def test_keys_that_lie_in_the_environment_are_not_sent(ask, model, home):
    names = ("DEEPSEEK_API_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")
    home.env |= dict.fromkeys((*names, "OPENAI_ADMIN_KEY"), KEY) | {"OPENAI_BASE_URL": model.url + "/other"}
    home.env["OPENAI_CUSTOM_HEADERS"] = f"X-Secret: {KEY}\nAuthorization: Bearer {KEY}\nnot ä header"
    ask()
    [request] = model.requests
    assert KEY not in str(request.headers)
    assert "Authorization" not in request.headers and request.path == "/v1/chat/completions"
    assert "thinking" not in request.body


@pytest.mark.parametrize("variable", ["MY_KEY", "OPENAI_API_KEY"])
def test_the_named_key_is_sent_but_kept_out_of_replies_errors_and_files(ask, model, home, variable):
    home.set(model_api_key_env=variable)
    home.env[variable] = KEY + "\n"
    model.script("other", f"you sent {KEY}", status(401, json.dumps({"error": {"message": f"bad key {KEY}"}})))
    assert ask() == "you sent [redacted]"
    with pytest.raises(Outage, match=variable) as error:
        ask()
    assert model.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str(error.value)
    assert not home.files_holding(KEY)


def test_deepseek_gets_its_key_and_no_thinking(ask, model, home):
    home.set(model_provider="deepseek")
    with pytest.raises(Outage, match="DEEPSEEK_API_KEY holds no usable key"):
        ask()
    home.env["DEEPSEEK_API_KEY"] = KEY
    ask()
    [request] = model.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert (request.body["thinking"], request.body["response_format"]) == (
        {"type": "disabled"},
        {"type": "json_object"},
    )


@pytest.mark.parametrize(
    ("url", "implied"),
    [("https://api.deepseek.com/v1", True), ("http://api.deepseek.com", False), ("https://other.invalid", False)],
)
def test_the_deepseek_key_is_implied_for_its_own_url_alone(url, implied):
    model = settings.Model()
    model.provider, model.base_url, model.api_key_env = "deepseek", url, ""
    assert bool(endpoint.key_variable(model)) == implied


def test_a_login_in_the_url_is_sent_as_one(ask, model, home):
    home.set(model_base_url=model.url.replace("//", "//me:pw@"))
    ask()
    assert model.requests[0].headers["Authorization"] == "Basic bWU6cHc="


def test_half_a_surrogate_pair_does_not_stop_a_request(ask, model):
    ask(text="a \ud83d b")
    assert model.requests[0].text == "a ? b"


@pytest.mark.parametrize(("code", "error"), [(200, Unreadable), (500, Outage)])
def test_an_endless_body_is_not_read_until_the_deadline(ask, model, code, error):
    def flood(handler):
        handler.send_response(code)
        handler.end_headers()
        for _ in range(100):
            handler.wfile.write(b"x" * 100_000)
        model.closing.wait()

    model.script("other", Raw(flood))
    with pytest.raises(error):
        ask()


def test_a_reply_that_breaks_off_is_an_outage(ask, model):
    def half(handler):
        handler.send_response(200)
        handler.send_header("Content-Length", "100")
        handler.end_headers()
        handler.wfile.write(b'{"choices"')

    model.script("other", Raw(half))
    with pytest.raises(Outage, match="RemoteProtocolError"):
        ask()


def test_no_command_or_worker_loads_the_library_before_it_makes_a_call():
    script = "import sys, subconscious.cli.setup, subconscious.model.call; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_redirect_is_not_followed(ask, model):
    elsewhere = ModelServer()

    def redirect(handler):
        handler.send_response(307)
        handler.send_header("Location", elsewhere.url + "/chat/completions")
        handler.end_headers()

    model.script("other", Raw(redirect))
    with pytest.raises(Outage, match="final address"):
        ask()
    elsewhere.close()
    assert not elsewhere.requests


@pytest.mark.parametrize("url", ["127.0.0.1:1/v1", "http://", "http://127.0.0.1:port/v1", "http://[::1"])
def test_a_malformed_url_is_named_as_the_cause(ask, home, url):
    home.set(model_base_url=url)
    with pytest.raises(Outage, match="base_url must be"):
        ask()


def test_notes_and_the_critic_leave_a_third_of_the_calls_for_analysis(ask, model, home):
    home.set(model_daily_calls=3)
    ask("generate")
    ask("critic")
    with pytest.raises(Postponed, match="daily_calls"):
        ask("generate")
    ask("analyze")
    with pytest.raises(Postponed):
        ask("analyze")
    rows = home.json("usage")
    assert rows == [
        {"day": budget.today(), "pass": p, "calls": 1, "tokens": 110} for p in ("generate", "critic", "analyze")
    ]
    assert "3 of 3 calls and 330 of 2,000,000 tokens" in home.run("usage").stdout


@pytest.mark.parametrize("limit", [{"model_daily_calls": 2}, {"model_daily_tokens": 500}])
def test_the_budget_holds_across_concurrent_processes(model, home, limit):
    """The calls that get through never return, so only their reservations can stop the others."""
    home.set(**limit)
    model.always("other", hang(model))
    script = (
        "import time; from subconscious import settings; from subconscious.model import call;"
        "call.ask(settings.load(), 'analyze', 'json', 'Hi', 200, time.monotonic() + 120)"
    )
    command = [sys.executable, "-c", script]
    callers = [subprocess.Popen(command, env=home.env, stderr=subprocess.DEVNULL) for _ in range(6)]
    wait_for(lambda: len(model.requests) + sum(caller.poll() is not None for caller in callers) == 6)
    for caller in callers:
        caller.kill()
        caller.wait()
    assert len(model.requests) == 2


def test_nothing_is_sent_until_a_model_is_chosen(ask, model, home):
    home.set(model_provider="none")
    with pytest.raises(Problem, match="No model is configured"):
        ask()
    assert not model.requests


def stand_in_for_claude(home, script):
    """Only what the real command can't be made to do on demand is tested with this."""
    path = home.path / "bin/claude"
    path.parent.mkdir()
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)
    home.env["PATH"] = f"{path.parent}{os.pathsep}{home.env['PATH']}"
    home.set(model_provider="claude")


def test_a_hanging_claude_is_ended_with_its_children(ask, home):
    stand_in_for_claude(home, "sleep 600 & sleep 600")
    with pytest.raises(TimedOut):
        ask(seconds=0.5)
    wait_for(lambda: not home.processes())


def test_an_older_claude_is_run_with_its_hooks_disabled(ask, home):
    stand_in_for_claude(
        home,
        """case "$*" in *--safe-mode*) echo "unknown option" >&2; exit 1;;
        *no-session-pers*disableAllHooks*mcp*) echo '{"result": "'$FFF_SUBCONSCIOUS_MODE'", "usage": 1}';; esac""",
    )
    assert ask() == "off"


def test_a_failed_claude_login_is_explained(ask, home):
    stand_in_for_claude(home, """echo '{"is_error": true, "result": "Not logged in"}'; exit 1""")
    with pytest.raises(Outage, match="logged in"):
        ask()
