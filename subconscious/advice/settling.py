"""When the critic reviews: after its delay or at once, with at most one waiting process per session."""

import os
import time

from subconscious import files, hosts, locks, log, processes, state
from subconscious.advice import pacing
from subconscious.hosts import tail
from subconscious.records import Event, Problem
from subconscious.settings import Settings
from subconscious.settings import load as load_settings
from subconscious.store import sessions

_POLL_S = 0.25
_BACK_OFF = 5.0
_LONGEST_WAIT = 15  # times critic.delay_s


def review_when_settled(event: Event, settings: Settings) -> None:
    """Review `critic.delay_s` after a reply, or after the edit or command that found no critic waiting."""
    if not event.tool:
        _note_reply(event.session)
    replied, reviewed = state.REPLIED.path(event.session), None
    # Looking again after letting go of the lock catches a reply that found it taken a moment before.
    while reviewed != files.stamp(replied):
        lock = locks.take(state.CRITIC.path(event.session))
        if lock is None:
            return log.write("critic", "the wait starts again")
        if not _settle(event.session, settings.critic.delay_s):
            return log.write("critic", "silent: the session has ended")
        settings = load_settings().checked()
        if not pacing.critic_is_wanted(event, settings):
            return log.write("critic", "silent: it was switched off during the wait")
        reviewed = files.stamp(replied)
        _review(event, settings)
        os.close(lock)


def review_reply(event: Event, settings: Settings) -> None:
    """Review at once, for a reply that waits."""
    _note_reply(event.session)
    tail.wait_for_reply(hosts.get(event.host), event.transcript, event.reply)
    _review(event, settings)


def wait_at_work(delay_s: float, checks: int) -> float:
    """Give the wait before a turn's next check. It grows with each, so that a turn of hours costs only a few."""
    return delay_s * min(_BACK_OFF ** min(checks, 9), _LONGEST_WAIT)


def _note_reply(session: str) -> None:
    files.write(state.REPLIED.path(session), "")
    os.utime(state.REPLIED.path(session), ns=(time.time_ns(), time.time_ns()))


def _settle(session: str, delay_s: float) -> bool:
    """Wait until nothing was said for `delay_s`, on a clock that can't jump. False if the session ends first."""
    seen, since, wait_s = None, 0.0, delay_s
    while not sessions.has_ended(session) and os.path.exists(state.CRITIC.path(session)):
        now = [files.stamp(entry.path(session)) for entry in (state.PROMPTS, state.REPLIED)]
        if now != seen:
            seen, since = now, time.monotonic()
            calls = pacing.Reviews.read(session).calls_during(sessions.Prompts.read(session).count)
            wait_s = delay_s if os.path.exists(state.REPLIED.path(session)) else wait_at_work(delay_s, calls)
            processes.set_deadline(wait_s + 30)
        left = since + wait_s - time.monotonic()
        if left <= 0:
            return True
        time.sleep(min(_POLL_S, left))
    return False


def _review(event: Event, settings: Settings) -> None:
    from subconscious.advice import review  # Only now, so that a waiting process stays small.

    busy = locks.mark_busy()
    processes.set_deadline(settings.timeout_ms / 1000 + 5)
    alone = locks.wait_for(state.REVIEWING.path(event.session))
    processes.set_deadline(settings.timeout_ms / 1000 + 2)
    try:
        log.write("critic", review.run(event, settings))
    except Problem as problem:
        log.write("critic", f"silent: {problem}")
    os.close(alone)
    os.close(busy)
