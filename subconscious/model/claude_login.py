"""Which credential the user means Claude Code to use. `claude -p` itself bills any API key that it finds."""

import os

from subconscious import files

KEY = "ANTHROPIC_API_KEY"
_REMEMBERED_CHARS = 20  # Claude Code files the user's answer under the key's end.


def has_login() -> bool:
    """On macOS the token is in the keychain, and only the account is in a file."""
    account = _account()
    stored = files.read_json(_in_folder(".credentials.json"))
    return bool(stored.get("claudeAiOauth") or account.get("oauthAccount") or account.get("primaryApiKey"))


def api_key() -> str:
    in_settings = _part(files.read_json(_in_folder("settings.json")), "env").get(KEY)
    return str(in_settings or os.environ.get(KEY, "")).strip()


def may_bill_key() -> bool:
    """Only one that the user approved, or one that they were never asked about and that is all they have."""
    answers, ending = _part(_account(), "customApiKeyResponses"), api_key()[-_REMEMBERED_CHARS:]
    approved, declined = (answers.get(name) for name in ("approved", "rejected"))
    if isinstance(approved, list) and ending in approved:
        return True
    return not (isinstance(declined, list) and ending in declined) and not has_login()


def _account() -> dict[str, object]:
    return files.read_json(os.path.expanduser(os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or "~", ".claude.json")))


def _in_folder(name: str) -> str:
    return os.path.expanduser(os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude", name))


def _part(table: dict[str, object], name: str) -> dict[str, object]:
    part = table.get(name)
    return part if isinstance(part, dict) else {}
