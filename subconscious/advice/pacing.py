"""When the generate pass may run again."""

from __future__ import annotations

import time

from subconscious import files
from subconscious.records import within
from subconscious.store import mailbox, sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from subconscious.settings import Settings


def last_run(session: str, settings: Settings) -> dict[str, Any]:
    return files.read_json(_run_file(session, settings))


def record_run(session: str, settings: Settings, conversation: str) -> None:
    files.write_json(_run_file(session, settings), {"time": time.time(), "conversation": conversation})
    sessions.write(session, "generate", {})


def too_soon(session: str, settings: Settings) -> str:
    if settings.mode == "first" and files.stamp(sessions.path(session, "generate")):
        return "mode = first, and this session has had its note"
    recent = within(last_run(session, settings).get("time", 0), settings.cooldown_ms / 1000)
    return "cooldown_ms has not passed" if recent else ""


def _run_file(session: str, settings: Settings) -> str:
    """In the cache, so that deleting it forces a fresh run."""
    address = mailbox.address(sessions.read(session, "seen").get("cwd", ""), session)
    return mailbox.path(settings, address, "run.json")
