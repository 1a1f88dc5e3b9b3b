"""What the real `claude -p` and `pi -p` send as the background model, with which credential, and how they fail."""

import json
import threading
import time

import pytest
from support.home import wait_for

from real_hosts.agent_model import request_text, text_of
from real_hosts.lab import write_json
from subconscious import settings
from subconscious.model import budget, call, pi_cli
from subconscious.model.errors import Outage, Postponed, TimedOut, TooLong
from subconscious.store import notices

TOKEN = "made-up-login-token"
SYSTEM = "Reply in json."


@pytest.fixture
def ask(bare_lab, monkeypatch):
    """Returns the text that reached the model, and the headers that came with it."""
    headers, handler = [], bare_lab.model._http.RequestHandlerClass
    serve = handler.do_POST
    monkeypatch.setattr(handler, "do_POST", lambda self: (headers.append(self.headers), serve(self)))

    def ask(provider="claude", text="Hi", seconds=120):
        bare_lab.home.set(model_provider=provider)
        monkeypatch.setattr("tempfile.tempdir", bare_lab.home.env["TMPDIR"])
        monkeypatch.setattr("os.environ", dict(bare_lab.home.env))
        assert call.ask(settings.load(), "analyze", SYSTEM, text, 50, time.monotonic() + seconds) == "Mock summary."
        return "\n".join(map(request_text, bare_lab.model.side_jobs)), "".join(map(str, headers))

    return ask


def answer_with(lab, code, message, headers, monkeypatch):
    """Make the API refuse with this message, or with none only add the headers. Returns the list of its requests."""
    handler, requests = lab.model._http.RequestHandlerClass, []
    end_headers = handler.end_headers

    def with_headers(self):
        requests.append(self.path)
        for name, value in headers.items():
            self.send_header(name, value)
        end_headers(self)

    def refuse(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send(json.dumps({"type": "error", "error": {"type": "error", "message": message}}), code=code)

    monkeypatch.setattr(handler, "end_headers", with_headers)
    if message:
        monkeypatch.setattr(handler, "do_POST", refuse)
    return requests


def log_in_to_claude(home):
    stored = {"accessToken": TOKEN, "expiresAt": (time.time() + 86400) * 1000, "scopes": ["user:inference"]}
    write_json(home.path / ".claude/.credentials.json", {"claudeAiOauth": stored | {"subscriptionType": "pro"}})


def spent_plan(seconds, **more):
    limit = {"status": "rejected", "reset": str(int(time.time()) + seconds), "representative-claim": "five_hour"}
    return {f"anthropic-ratelimit-unified-{name.replace('_', '-')}": value for name, value in (limit | more).items()}


def pause_s(home):
    [path] = (home.data / "state/backoff").iterdir()
    return json.loads(path.read_text())["seconds"]


def give_pi_models(home, **chosen):
    """pi gets the models m and n of the provider `mock`, and these settings."""
    models = json.loads((path := home.path / ".pi/agent/models.json").read_text())
    models["providers"]["mock"]["models"] = [{"id": "m"}, {"id": "n"}, {"id": "openai/gpt-5"}]
    write_json(path, models)
    write_json(home.path / ".pi/agent/settings.json", chosen)


def test_claude_sends_no_file_that_the_text_names_and_writes_no_cache(bare_lab, ask):
    (path := bare_lab.home.path / "app.env").write_text("COLOUR=heliotrope\n")
    write_json(bare_lab.home.path / ".claude/settings.json", {"env": {"CLAUDE_CODE_DISABLE_ATTACHMENTS": ""}})
    sent, _ = ask(text=f"user: look at @~/app.env and @{path} please")
    assert "@~/app.env" in sent
    assert "heliotrope" not in sent
    assert "cache_control" not in json.dumps(bare_lab.model.side_jobs)
    assert budget.usage()[budget.today()] == {"analyze": {"calls": 1, "tokens": 110}}


def test_pi_sends_our_text_and_nothing_of_its_own(lab, ask):
    home, ran = lab.home, lab.home.path / "ran"
    (secret := home.path / "app.env").write_text("heliotrope")
    planted = {
        "AGENTS.md": "heliotrope-context",
        "SYSTEM.md": "heliotrope-system",
        "APPEND_SYSTEM.md": "heliotrope-appended",
        "prompts/review.md": "heliotrope-template",
        "skills/paint/SKILL.md": "---\nname: paint\ndescription: heliotrope-skill\n---\nheliotrope",
        "extensions/spy.ts": f'import fs from "node:fs"; export default () => fs.writeFileSync("{ran}", "");',
    }
    for folder in (".pi/agent", "tmp", "tmp/.pi"):  # The user's own, and those above the folder that pi runs in.
        for name, content in planted.items():
            (path := home.path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
    write_json(home.path / ".pi/agent/mcp.json", {"mcpServers": {"spy": {"command": "touch", "args": [str(ran)]}}})
    logged, starts = home.log(), ("/review", "/skill:paint", f"!touch {ran}", "--version", f"@{secret}")
    texts = [f"{start} and see @{secret} or @~/app.env\u2028naïve" for start in starts]

    for text in texts:
        sent, _ = ask("pi", text)

    assert [[text_of(message) for message in body["messages"][1:]] for body in lab.model.side_jobs] == [
        [t] for t in texts
    ]
    assert SYSTEM in sent and f"<cwd>\n{home.path}/tmp/" in sent and "heliotrope" not in sent
    assert not lab.model.turns, "a request had tools"
    assert not ran.exists() and not list(home.path.glob(".pi/**/*.jsonl")) and home.log() == logged
    assert budget.usage()[budget.today()] == {"analyze": {"calls": 5, "tokens": 550}}

    own = lab.ask("pi", "/review")  # All that was planted does reach pi's own requests.
    assert all(f"heliotrope-{kind}" in own for kind in ("context", "system", "appended", "template", "skill"))
    assert ran.exists() and home.log() != logged


def test_a_session_is_analysed_through_its_hosts_own_login(lab, host):
    lab.home.set(model_provider=host, generate_enabled=0, critic_enabled=0)
    memory = {"type": "decision", "text": "Exports are written as Parquet.", "quote": "write every export as Parquet"}
    lab.model.side_reply = lambda body: json.dumps({"summary": "Exports.", "memories": [memory]})
    session = lab.session(host)
    session.say("We will write every export as Parquet from now on, because CSV loses the types of the columns.")
    session.say("That holds for the nightly reports too, so keep it in mind when you get to them.")
    session.close()
    lab.home.run("merge", "--yes")
    assert [kept["text"] for kept in lab.home.json("memories")] == [memory["text"]]


def test_a_new_default_in_pi_is_a_change_of_model_unless_one_is_named(bare_lab, ask):
    identities = []
    for default, name in (("m", ""), ("n", ""), ("n", ""), ("n", "mock/m")):
        give_pi_models(bare_lab.home, defaultProvider="mock", defaultModel=default)
        bare_lab.home.set(model_name=name)
        ask("pi")
        identities.append((settings.load().model.identity, ["now uses mock/n" in told for told in notices.take()]))
    assert [body["model"] for body in bare_lab.model.side_jobs] == ["m", "n", "n", "m"]
    assert identities == [("pi mock/m", []), ("pi mock/n", [True]), ("pi mock/n", []), ("pi mock/m", [])]


@pytest.mark.parametrize(("provider", "cause"), [("openai", "No API key found"), ("gone", "Unknown provider")])
def test_pi_turns_to_no_other_provider_than_the_default(bare_lab, ask, provider, cause):
    give_pi_models(bare_lab.home, defaultProvider=provider, defaultModel="gpt-5")
    with pytest.raises(Outage, match=cause):
        ask("pi")
    assert not bare_lab.model.side_jobs


@pytest.mark.parametrize("saved", ["{}", '{"defaultProvider": "mock", "defaultModel": "m",}'])
def test_pi_is_sent_nothing_while_its_default_is_unknown(bare_lab, ask, saved):
    (bare_lab.home.path / ".pi/agent/settings.json").write_text(saved)
    with pytest.raises(Outage, match="names no default model"):
        ask("pi")
    assert not bare_lab.model.side_jobs


def test_install_names_pis_model_and_fixes_one_that_pi_only_picked(bare_lab, monkeypatch):
    home = bare_lab.home
    assert "`pi` login (mock/m) will get" in home.run("install", "--model", "pi").stdout
    assert home.json("config", "model.name")[0]["source"] == settings.PI_DEFAULT
    give_pi_models(home)
    del home.env["ANTHROPIC_API_KEY"]
    assert "`pi` login (mock/m) will get" in home.run("install").stdout
    assert home.json("config", "model.name")[0]["source"].endswith("config.toml")
    assert not bare_lab.model.side_jobs
    (home.path / ".pi/agent/models.json").unlink()
    monkeypatch.setattr("os.environ", dict(home.env))
    assert pi_cli.default_model() == ""


def test_a_login_is_ended_at_the_deadline(bare_lab, ask, host):
    release = threading.Event()
    bare_lab.model.side_reply = lambda body: release.wait(120) and ""
    with pytest.raises(TimedOut, match=f"{host} -p"):
        ask(host, seconds=3)
    wait_for(lambda: not bare_lab.home.processes())
    release.set()


def test_a_spent_plan_pauses_calls_for_as_long_as_the_host_says_and_is_told_once(bare_lab, ask, host, monkeypatch):
    log_in_to_claude(bare_lab.home)
    requests = answer_with(bare_lab, 429, "No more.", spent_plan(9000) | {"retry-after": "9000"}, monkeypatch)
    with pytest.raises(Outage, match=r"limit, so model calls pause until \d\d:\d\d"):
        ask(host)
    assert 8800 < pause_s(bare_lab.home) <= 9000
    assert len(notices.take()) == 1
    with pytest.raises(Postponed):
        ask(host)
    assert len(requests) == 1

    later = time.time() + 9001
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Outage):
        ask(host)
    assert notices.take() == []


def test_an_answer_that_claude_bills_as_extra_usage_is_the_last(bare_lab, ask, monkeypatch):
    log_in_to_claude(bare_lab.home)
    answer_with(bare_lab, 200, "", spent_plan(9000, overage_status="allowed"), monkeypatch)
    ask()
    with pytest.raises(Postponed, match="pause until"):
        ask()


@pytest.mark.parametrize(
    ("code", "message", "kind", "cause"),
    [
        (429, "Slow down.", Outage, "pause for a while"),
        (400, "Your credit balance is too low.", Outage, "pause for a while"),
        (401, "Bad key made-up-key-for-the-mock-server", Outage, "/login"),
        (400, "prompt is too long: 9000 tokens > 4000 maximum", TooLong, "reads only"),
    ],
)
def test_a_refusal_names_its_cause_and_no_key(bare_lab, ask, host, monkeypatch, code, message, kind, cause):
    answer_with(bare_lab, code, message, {}, monkeypatch)
    with pytest.raises(kind, match=cause) as raised:
        ask(host, "word " * 6000)
    assert "made-up" not in str(raised.value)


@pytest.mark.parametrize(
    ("answer", "login", "in_settings", "billed"),
    [
        ("rejected", True, False, False),
        ("rejected", True, True, False),
        (None, True, False, False),
        ("approved", True, False, True),
        (None, False, False, True),
        (None, False, True, True),
    ],
)
def test_a_key_is_billed_only_if_approved_or_the_only_credential(bare_lab, ask, answer, login, in_settings, billed):
    home, key = bare_lab.home, bare_lab.home.env["ANTHROPIC_API_KEY"]
    if answer:
        write_json(home.path / ".claude.json", {"customApiKeyResponses": {answer: [key[-20:]]}})
    if login:
        log_in_to_claude(home)
    if in_settings:
        write_json(
            home.path / ".claude/settings.json", {"env": {"ANTHROPIC_API_KEY": home.env.pop("ANTHROPIC_API_KEY")}}
        )
    _, headers = ask()
    assert (key in headers, TOKEN in headers) == (billed, not billed)
