"""What the hosts' own logins share: running the host's program for one answer, and reading how it failed."""

import os
import re
import shutil
import subprocess
import time
from typing import Any

from subconscious import bounded, files
from subconscious.model import window
from subconscious.model.errors import Outage, Rejected, TimedOut, for_status
from subconscious.records import Problem
from subconscious.settings import variable

HOOKS_OFF = {variable("mode"): "off"}
_NOT_INHERITED = ("CLAUDECODE", "CLAUDE_PROJECT_DIR")
_PAUSE_S = 600
_LEAST_WAIT_S = 60
_LONGEST_WAIT_S = 31 * 86400  # No plan's allowance is for more than a month.
# Some providers report a spent plan with status 400, and pi passes some reports on with no status.
_ABOUT_QUOTA = re.compile(r"usage.limit|extra usage|quota|allowance|credit balance", re.I)


def require(program: str, title: str) -> None:
    if not shutil.which(program):
        raise Outage(f"`{program}` is not on PATH. Install {title}, or change model.provider.", 1800)


def run(
    command: list[str], options: tuple[list[str], list[str]], text: str, deadline: float, env: dict[str, str], cwd: str
) -> subprocess.CompletedProcess[str]:
    """Run the host with the first of `options`, or with the second if it is too old to know those."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    seconds = deadline - time.monotonic()
    try:
        for more in options:
            done = bounded.run(command + more, text, deadline - time.monotonic(), inherited | HOOKS_OFF | env, cwd)
            if not (done.returncode and "unknown option" in done.stderr.lower()):
                break
    except subprocess.TimeoutExpired:
        raise TimedOut(
            f"`{command[0]} -p` did not answer within {seconds:.0f} s. Check it, or raise timeout_ms."
        ) from None
    except OSError as error:
        raise Outage(f"`{command[0]}` can't be started.", _PAUSE_S, reason=error.strerror or "") from None
    return done


def events(printed: str, field: str) -> list[dict[str, Any]]:
    """The JSON lines that have this field. Anything else, such as a wrapper script's greeting, is passed over."""
    found = []
    for line in printed.split("\n"):
        try:
            event = files.parse_json(line.encode())
        except ValueError:
            continue
        if isinstance(event, dict) and field in event:
            found.append(event)
    return found


def part(table: dict[str, Any], name: str) -> dict[str, Any]:
    found = table.get(name)
    return found if isinstance(found, dict) else {}


def failure(program: str, status: int, reason: str, wait_s: float = 0) -> Problem:
    """Name the cause of a failed call. `status` and `wait_s` are 0 if the host gives none, and `reason` has no key."""
    who = f"`{program} -p`"
    if status >= 500:
        return for_status(status, who, "", reason)
    if window.is_about_length(status, reason):
        return Rejected(f"{who} rejected the request as too long.", status, reason)
    if wait_s > 0 or status in (402, 429) or _ABOUT_QUOTA.search(reason):
        return spent(program, wait_s, reason)
    if status in (401, 403):
        return Outage(f"{who} was refused its login ({status}). Run `{program}`, then /login.", 1800, reason=reason)
    if status == 404:
        return Outage(f"{who} finds no such model (404). Check model.name.", 1800, reason=reason)
    if status:
        return Rejected(f"{who} rejected the request ({status}). Check model.name.", status, reason)
    advice = f"Run `{program}` to check that you are logged in, and that it has the model without an extension."
    return Outage(f"{who} failed. {advice}", _PAUSE_S, reason=reason)


def spent(program: str, wait_s: float, reason: str = "") -> Outage:
    """The user's own limit is reached. However often that is found again, it is one piece of news."""
    seconds = min(max(wait_s, _LEAST_WAIT_S), _LONGEST_WAIT_S) if wait_s > 0 else _PAUSE_S
    until = time.strftime("until %H:%M on %b %d", time.localtime(time.time() + seconds))
    message = (
        f"Your `{program}` login has reached a usage or rate limit, so model calls pause "
        f"{until if wait_s > 0 else 'for a while'}. `subconscious doctor --model` tries sooner."
    )
    return Outage(message, seconds, cause="limit", reason=reason)
