"""What hooks do about analysis. This runs after every reply, so each step imports only what it turns out to need."""

from __future__ import annotations

import os
import time

from subconscious import files, locks, processes, state
from subconscious.records import within
from subconscious.store import sessions, staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings

IDLE_S = 1800
_SETTLE_S = 0.3


def after_end(session: str, settings: Settings) -> None:
    time.sleep(_SETTLE_S)  # The last reply may still be on its way to the transcript.
    if not (settings.has_model and os.path.exists(sessions.watch_file(session))):
        from subconscious import refresh

        refresh.run(settings, [sessions.Seen.read(session).transcript], only=True)
    catch_up(settings, session)


def catch_up(settings: Settings, ended: str = "") -> None:
    """Queue sessions that ended, with or without their end hook, and resume work that was put off."""
    if not settings.has_model or settings.mode == "off":
        return
    if over := [session for session in _watched() if session == ended or _is_over(session)]:
        from subconscious.analysis import backlog

        backlog.queue_ended(over, settings)
    if not staging.is_idle(settings.model.identity):
        from subconscious.analysis import worker

        worker.start(settings)


def _watched() -> list[str]:
    with locks.Held(state.QUEUE):
        return [files.read_text(state.WATCHED.path(name)) for name in files.names(state.WATCHED.path())]


def _is_over(session: str) -> bool:
    """Tell whether a session is over although its end hook never ran, or its worker died."""
    if sessions.has_ended(session):
        return not within(_modified(state.ENDED.path(session)), 10 * _SETTLE_S)
    seen = sessions.Seen.read(session)
    active = _modified(seen.transcript) or _modified(sessions.watch_file(session))
    if seen.pid:
        return not processes.is_alive(seen.pid) or not within(active, 8 * IDLE_S)
    return not within(active, IDLE_S)


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except (OSError, ValueError):
        return 0
