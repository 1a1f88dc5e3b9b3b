"""Wait for the talk to settle before the critic reviews it, with at most one waiting process per session."""

import os
import time

from subconscious import files, locks, log, processes, state
from subconscious.advice import pacing
from subconscious.records import Event, Problem
from subconscious.settings import Settings
from subconscious.settings import load as load_settings
from subconscious.store import sessions

_POLL_S = 0.25


def review_when_settled(event: Event, settings: Settings) -> None:
    lock_file = state.CRITIC.path(event.session)
    _note_reply(lock_file)
    reviewed = None
    # Looking again after letting go of the lock catches a reply that found it taken a moment before.
    while reviewed != files.stamp(lock_file):
        lock = locks.take(lock_file)
        if lock is None:
            return log.write("critic", "the wait starts again")
        if not _settle(event.session, settings.critic.delay_s):
            return log.write("critic", "silent: the session has ended")
        settings = load_settings().checked()
        if not pacing.critic_is_wanted(event, settings):
            return log.write("critic", "silent: it was switched off during the wait")
        reviewed = files.stamp(lock_file)
        _review(event, settings)
        os.close(lock)


def _note_reply(lock_file: str) -> None:
    os.close(files.open_private(lock_file, os.O_RDWR))
    os.utime(lock_file, ns=(time.time_ns(), time.time_ns()))


def _settle(session: str, delay_s: float) -> bool:
    """Wait until nothing was said for `delay_s`, on a clock that can't jump. False if the session ends first."""
    seen, since = None, 0.0
    while not sessions.has_ended(session) and os.path.exists(state.CRITIC.path(session)):
        now = [files.stamp(entry.path(session)) for entry in (state.PROMPTS, state.CRITIC)]
        if now != seen:
            seen, since = now, time.monotonic()
            processes.set_deadline(delay_s + 30)
        left = since + delay_s - time.monotonic()
        if left <= 0:
            return True
        time.sleep(min(_POLL_S, left))
    return False


def _review(event: Event, settings: Settings) -> None:
    from subconscious.advice import review  # Only now, so that a waiting process stays small.

    busy = locks.mark_busy()
    processes.set_deadline(settings.timeout_ms / 1000 + 2)
    try:
        log.write("critic", review.run(event, settings))
    except Problem as problem:
        log.write("critic", f"silent: {problem}")
    os.close(busy)
