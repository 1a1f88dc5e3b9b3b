"""One request through the user's own `claude -p` login, with no hooks, tools, attachments or transcript.

`claude -p` bills any API key that it finds, so it is shown one only if the user means Claude Code to use it.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time

from subconscious import bounded, files
from subconscious.model.dialect import Completion, Request
from subconscious.model.errors import Outage, TimedOut, Unreadable, for_status, without_secrets
from subconscious.settings import Model, variable

KEY = "ANTHROPIC_API_KEY"
_REMEMBERED_CHARS = 20  # Claude Code files the user's answer under the key's end.
_NOT_INHERITED = ("CLAUDECODE", "CLAUDE_PROJECT_DIR")


def check(model: Model) -> None:
    if not shutil.which("claude"):
        raise Outage("`claude` is not on PATH. Install Claude Code, or change model.provider.", 1800)


def send(model: Model, request: Request) -> Completion:
    overrides = _overrides()
    env = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED} | overrides
    command = ["claude", "-p", "--no-session-persistence", "--tools", "", "--model", model.name]
    command += ["--system-prompt", request.system, "--output-format", "json"]
    # Also as settings, because the `env` of the user's own settings would win over the environment.
    command += ["--settings", json.dumps({"disableAllHooks": True, "env": overrides})]
    seconds = request.deadline - time.monotonic()
    try:
        with tempfile.TemporaryDirectory() as empty:
            done = bounded.run([*command, "--safe-mode"], request.user, seconds, env, empty)
            if done.returncode and "unknown option" in done.stderr:
                left = request.deadline - time.monotonic()
                done = bounded.run([*command, "--strict-mcp-config"], request.user, left, env, empty)
    except subprocess.TimeoutExpired:
        raise TimedOut(f"`claude -p` did not answer within {seconds:.0f} s. Check it, or raise timeout_ms.") from None
    return _completion(done)


def _overrides() -> dict[str, str]:
    overrides = {variable("mode"): "off", "CLAUDE_CODE_MAX_RETRIES": "0", "MAX_THINKING_TOKENS": "0"}
    overrides["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"  # Or it sends each file that the text names as @path.
    if not may_bill_key():
        overrides[KEY] = ""
    return overrides


def _completion(done: subprocess.CompletedProcess[str]) -> Completion:
    try:
        body = json.loads(done.stdout)
        body = body[-1] if isinstance(body, list) else body  # With `verbose` set, it prints every message.
        failed, status, text = body.get("is_error"), body.get("api_error_status"), body.get("result")
    except (ValueError, LookupError, AttributeError):
        if done.returncode == 0:
            raise Unreadable("`claude -p` printed something other than its JSON result") from None
        failed, status, text = True, None, done.stderr
    if failed:
        secrets = [api_key(), os.environ.get("ANTHROPIC_AUTH_TOKEN", "")]
        reason = without_secrets(str(text or ""), secrets)
        if isinstance(status, int):
            raise for_status(status, "`claude -p`", "", reason)
        advice = "Run `claude` to check that you are logged in and within your limits."
        raise Outage(f"`claude -p` failed. {advice}", 600, reason=reason)
    used = body["usage"] if isinstance(body.get("usage"), dict) else {}
    tokens = sum(number for name, number in used.items() if name.endswith("_tokens") and isinstance(number, int))
    return Completion(str(text or ""), tokens)


def api_key() -> str:
    in_settings = _part(files.read_json(_in_folder("settings.json")), "env").get(KEY)
    return str(in_settings or os.environ.get(KEY, "")).strip()


def may_bill_key() -> bool:
    """A key may be billed if the user approved it, or if they were never asked and it is all that they have."""
    answers, ending = _part(_account(), "customApiKeyResponses"), api_key()[-_REMEMBERED_CHARS:]
    approved, declined = (answers.get(name) for name in ("approved", "rejected"))
    if isinstance(approved, list) and ending in approved:
        return True
    return not (isinstance(declined, list) and ending in declined) and not _has_login()


def _has_login() -> bool:
    """On macOS the token is in the keychain, and only the account is in a file."""
    account = _account()
    stored = files.read_json(_in_folder(".credentials.json"))
    return bool(stored.get("claudeAiOauth") or account.get("oauthAccount") or account.get("primaryApiKey"))


def _account() -> dict[str, object]:
    return files.read_json(os.path.expanduser(os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or "~", ".claude.json")))


def _in_folder(name: str) -> str:
    return os.path.expanduser(os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude", name))


def _part(table: dict[str, object], name: str) -> dict[str, object]:
    part = table.get(name)
    return part if isinstance(part, dict) else {}
