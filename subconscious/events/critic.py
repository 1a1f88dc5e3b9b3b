"""After each reply: wait for the talk to settle, with at most one waiting process per session."""

import os
import time

from subconscious import files, log, processes
from subconscious.records import Event, Problem
from subconscious.settings import Settings
from subconscious.settings import load as load_settings
from subconscious.store import projects, scope, sessions

_POLL_S = 0.25


def on_event(event: Event, settings: Settings, project: projects.Project) -> None:
    """Already detached."""
    if not _is_wanted(settings, project):
        return
    sessions.write(event.session, "replied", {"time": time.time_ns()})
    reviewed = None
    # Looking again after letting go of the lock catches a reply that found it taken a moment before.
    while reviewed != sessions.read(event.session, "replied"):
        if (lock := processes.hold(sessions.path(event.session, "critic.lock"))) is None:
            return log.write("critic", "the wait starts again")
        if not _settle(event.session, settings.critic.delay_s):
            return log.write("critic", "silent: the session has ended")
        if not _is_wanted(settings := load_settings().checked(), project):
            return log.write("critic", "silent: it was switched off during the wait")
        reviewed = sessions.read(event.session, "replied")
        from subconscious.advice import review  # Only now, so that a waiting process stays small.

        busy = processes.mark_busy()
        processes.set_deadline(settings.timeout_ms / 1000 + 2)
        try:
            log.write("critic", review.run(event, settings))
        except Problem as problem:
            log.write("critic", f"silent: {problem}")
        os.close(busy)
        os.close(lock)


def _is_wanted(settings: Settings, project: projects.Project) -> bool:
    return settings.critic.enabled and settings.mode != "off" and scope.may_use_model(settings, project.places)


def _settle(session: str, delay_s: float) -> bool:
    """Wait until nothing was said for `delay_s`, on a clock that can't jump. False if the session ends first."""
    seen, since = None, 0.0
    while not sessions.has_ended(session) and os.path.isdir(sessions.path(session)):
        now = [files.stamp(sessions.path(session, record)) for record in ("prompts", "replied")]
        if now != seen:
            seen, since = now, time.monotonic()
            processes.set_deadline(delay_s + 30)
        if (left := since + delay_s - time.monotonic()) <= 0:
            return True
        time.sleep(min(_POLL_S, left))
    return False
