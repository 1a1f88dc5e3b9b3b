"""One request through the user's own `claude -p` login, with no hooks, tools, attachments or transcript.

`claude -p` bills any API key that it finds, so it is shown one only if the user means Claude Code to use it.
"""

import json
import os
import subprocess
import tempfile
import time

from subconscious import files
from subconscious.model import login
from subconscious.model.dialect import Completion, Request
from subconscious.model.errors import Unreadable, without_secrets
from subconscious.settings import Model

KEY = "ANTHROPIC_API_KEY"
_REMEMBERED_CHARS = 20  # Claude Code files the user's answer under the key's end.


def check(model: Model) -> None:
    login.require("claude", "Claude Code")


def send(model: Model, request: Request) -> Completion:
    overrides = _overrides()
    command = ["claude", "-p", "--no-session-persistence", "--tools", "", "--model", model.name]
    command += ["--system-prompt", request.system, "--output-format", "stream-json", "--verbose"]
    # Also as settings, because the `env` of the user's own settings would win over the environment.
    command += ["--settings", json.dumps({"disableAllHooks": True, "env": overrides})]
    options = (["--safe-mode"], ["--strict-mcp-config"])
    with tempfile.TemporaryDirectory() as empty:
        return _completion(login.run(command, options, request.user, request.deadline, overrides, empty))


def _overrides() -> dict[str, str]:
    overrides = login.HOOKS_OFF | {"CLAUDE_CODE_MAX_RETRIES": "0", "MAX_THINKING_TOKENS": "0"}
    overrides["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"  # Or it sends each file that the text names as @path.
    overrides["DISABLE_PROMPT_CACHING"] = "1"  # Writing a cache costs extra, and no later request could read it.
    if not may_bill_key():
        overrides[KEY] = ""
    return overrides


def _completion(done: subprocess.CompletedProcess[str]) -> Completion:
    results = login.events(done.stdout, "result") or login.events(done.stdout, "is_error")
    wait_s = _time_to_reset(done.stdout)
    if not results and done.returncode == 0:
        raise Unreadable("`claude -p` printed something other than its JSON result")
    result = results[-1] if results else {"is_error": True, "result": done.stderr}
    text, status = str(result.get("result") or ""), result.get("api_error_status")
    if result.get("is_error"):
        reason = without_secrets(text, [api_key(), os.environ.get("ANTHROPIC_AUTH_TOKEN", "")])
        raise login.failure("claude", status if isinstance(status, int) else 0, reason, wait_s)
    used = login.part(result, "usage")
    tokens = sum(number for name, number in used.items() if name.endswith("_tokens") and isinstance(number, int))
    # An answer that comes although the plan is spent was billed as extra usage.
    return Completion(text, tokens, pause=login.spent("claude", wait_s) if wait_s > 0 else None)


def _time_to_reset(printed: str) -> float:
    """The seconds until a spent plan is renewed, or 0."""
    for event in login.events(printed, "rate_limit_info"):
        limit = login.part(event, "rate_limit_info")
        if limit.get("status") == "rejected" and isinstance(limit.get("resetsAt"), int | float):
            return float(limit["resetsAt"]) - time.time()
    return 0


def api_key() -> str:
    in_settings = login.part(files.read_json(_in_folder("settings.json")), "env").get(KEY)
    return str(in_settings or os.environ.get(KEY, "")).strip()


def may_bill_key() -> bool:
    """A key may be billed if the user approved it, or if they were never asked and it is all that they have."""
    answers, ending = login.part(_account(), "customApiKeyResponses"), api_key()[-_REMEMBERED_CHARS:]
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
