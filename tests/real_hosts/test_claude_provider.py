"""What the real `claude -p` sends, and with which credential, when it is the background model."""

import json
import time

import pytest

from real_hosts.agent_model import request_text
from real_hosts.lab import write_json
from subconscious import settings
from subconscious.model import call

TOKEN = "made-up-login-token"


@pytest.fixture
def ask(bare_lab, monkeypatch):
    """Returns the text that reached the model, and the headers that came with it."""
    headers, handler = [], bare_lab.model._http.RequestHandlerClass
    serve = handler.do_POST
    monkeypatch.setattr(handler, "do_POST", lambda self: (headers.append(self.headers), serve(self)))
    bare_lab.home.set(model_provider="claude")

    def ask(text="Hi"):
        monkeypatch.setattr("os.environ", dict(bare_lab.home.env))
        assert call.ask(settings.load(), "analyze", "Reply in json.", text, 50, time.monotonic() + 120)
        return "\n".join(map(request_text, bare_lab.model.side_jobs)), "".join(map(str, headers))

    return ask


def test_a_file_that_the_text_names_is_not_sent(bare_lab, ask):
    (path := bare_lab.home.path / "app.env").write_text("COLOUR=heliotrope\n")
    write_json(bare_lab.home.path / ".claude/settings.json", {"env": {"CLAUDE_CODE_DISABLE_ATTACHMENTS": ""}})
    sent, _ = ask(f"user: look at @~/app.env and @{path} please")
    assert "@~/app.env" in sent
    assert "heliotrope" not in sent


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
        stored = {"accessToken": TOKEN, "expiresAt": (time.time() + 86400) * 1000, "scopes": ["user:inference"]}
        (home.path / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": stored}))
    if in_settings:
        write_json(
            home.path / ".claude/settings.json", {"env": {"ANTHROPIC_API_KEY": home.env.pop("ANTHROPIC_API_KEY")}}
        )
    _, headers = ask()
    assert (key in headers, TOKEN in headers) == (billed, not billed)
