"""One request through the user's own `claude -p` login, with no hooks, tools or transcript."""

import json
import os
import shutil
import subprocess
import tempfile
import time

from subconscious import bounded
from subconscious.model.errors import Outage, TimedOut, Unreadable, for_status
from subconscious.settings import Model, variable

_ISOLATED = ["--safe-mode"]
_ISOLATED_BEFORE_SAFE_MODE = ["--settings", '{"disableAllHooks":true}', "--strict-mcp-config"]


def check(model: Model) -> None:
    if not shutil.which("claude"):
        raise Outage("`claude` is not on PATH. Install Claude Code, or change model.provider.", 1800)


def send(model: Model, system: str, user: str, max_tokens: int, seconds: float) -> tuple[str, int | None]:
    command = ["claude", "-p", "--no-session-persistence", "--tools", "", "--model", model.name]
    command += ["--system-prompt", system, "--output-format", "json"]
    env = {name: value for name, value in os.environ.items() if name not in ("CLAUDECODE", "CLAUDE_PROJECT_DIR")}
    env |= {variable("mode"): "off", "CLAUDE_CODE_MAX_RETRIES": "0", "MAX_THINKING_TOKENS": "0"}
    end = time.monotonic() + seconds
    try:
        with tempfile.TemporaryDirectory() as empty:
            done = bounded.run(command + _ISOLATED, user, seconds, env, empty)
            if done.returncode and "unknown option" in done.stderr:
                done = bounded.run(command + _ISOLATED_BEFORE_SAFE_MODE, user, end - time.monotonic(), env, empty)
    except subprocess.TimeoutExpired:
        raise TimedOut(f"`claude -p` did not answer within {seconds:.0f} s. Check it, or raise timeout_ms.") from None
    try:
        body = json.loads(done.stdout)
        body = body[-1] if isinstance(body, list) else body  # With `verbose` set, it prints every message.
        failed, status, text = body.get("is_error"), body.get("api_error_status"), body.get("result")
    except (ValueError, LookupError, AttributeError):
        if done.returncode == 0:
            raise Unreadable("`claude -p` printed something other than its JSON result") from None
        failed, status = True, None
    if failed:
        if isinstance(status, int):
            raise for_status(status, "`claude -p`", "")
        raise Outage("`claude -p` failed. Run `claude` to check that you are logged in and within your limits.", 600)
    used = body["usage"] if isinstance(body.get("usage"), dict) else {}
    tokens = sum(number for name, number in used.items() if name.endswith("_tokens") and isinstance(number, int))
    return str(text or ""), tokens or None
