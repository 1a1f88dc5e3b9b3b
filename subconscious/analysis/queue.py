"""Decide which sessions get analysed."""

import os
import time

from subconscious import files, locks, log, processes, state
from subconscious.analysis import pool, worker
from subconscious.index import sources
from subconscious.model import call
from subconscious.records import Problem, Turn, count, within
from subconscious.settings import Settings
from subconscious.store import archive, scope, sessions, workspaces
from subconscious.upkeep import refresh

IDLE_S = 1800
_SETTLE_S = 0.3


def after_end(session: str, settings: Settings) -> None:
    time.sleep(_SETTLE_S)  # The last reply may still be on its way to the transcript.
    if not (settings.has_model and os.path.exists(sessions.watch_file(session))):
        refresh.run(settings, [_transcript(session)])
    catch_up(settings, session)


def catch_up(settings: Settings, ended: str = "") -> None:
    """Queue sessions that ended, with or without their end hook, and resume work that was put off."""
    if not settings.has_model or settings.mode == "off":
        return
    if over := [session for session in _watched() if session == ended or _is_over(session)]:
        refresh.run(settings, map(_transcript, over))
    for session in over:
        with locks.Held(state.QUEUE):
            try:
                _queue_automatically(session, settings)
            except Problem as problem:
                log.write("analyze", f"skipped {session[:8]}: {problem}")
            files.remove(sessions.watch_file(session))
    if why := call.paused(settings):
        pool.postpone(why)
    else:
        worker.start()


def uncovered(session: str, turns: list[Turn]) -> list[Turn]:
    covered = {turn for space in workspaces.of_session(session) for turn in space.turn_ids()}
    return [turn for turn in turns if turn.id not in covered]


def is_worth_a_call(header: archive.Header, turns: list[Turn]) -> bool:
    prompts = [turn.text for turn in turns if turn.role == "user"]
    return sources.is_real(sum(map(len, prompts)), len(prompts), header.headless)


def add(header: archive.Header, turns: list[Turn], settings: Settings) -> workspaces.Workspace:
    """The caller holds the queue's lock."""
    ids = [turn.id for turn in turns]
    return workspaces.create(header.session, header.keys, header.places, ids, settings.analysis.chunk_chars)


def requeue(name: str, settings: Settings, *, afresh: bool) -> None:
    with locks.Held(state.STORE), workspaces.claimed(name) as space:
        if not space:
            raise Problem(f"{name} is being analysed now. `subconscious wait` waits for it.")
        space.status, space.error, space.setbacks = "queued", None, 0
        if afresh:
            files.remove(space.path("chunks"))
            files.remove(space.path("proposed"))
            space.finished, space.proposed, space.supersedes, space.written = 0, 0, [], {}
            space.chunk_chars = settings.analysis.chunk_chars
        if space.shelf == workspaces.DONE:
            space.move(workspaces.OPEN)
        space.save()


def _watched() -> list[str]:
    with locks.Held(state.QUEUE):
        return [files.read_text(state.WATCHED.path(name)) for name in files.names(state.WATCHED.path())]


def _transcript(session: str) -> str:
    return sessions.Seen.read(session).transcript


def _queue_automatically(session: str, settings: Settings) -> None:
    if (since := sessions.Seen.read(session).since) is None or sessions.is_skipped(session):
        return
    header, turns = archive.turns_of(session)
    turns = uncovered(session, [turn for turn in turns if turn.time > since])
    if not header or not is_worth_a_call(header, turns):
        log.write("analyze", f"no call for {session[:8]}: too little that is new, or a one-prompt headless run")
    elif scope.may_use_model(settings, header.places):
        log.write("analyze", f"queued {count(len(turns), 'turn')} as {add(header, turns, settings).id}")


def _is_over(session: str) -> bool:
    """For a session whose end hook never ran, or whose worker died."""
    if sessions.has_ended(session):
        return not within(_modified(state.ENDED.path(session)), 10 * _SETTLE_S)
    active = _modified(_transcript(session)) or _modified(sessions.watch_file(session))
    if pid := sessions.Seen.read(session).pid:
        return not processes.is_alive(pid) or not within(active, 8 * IDLE_S)
    return not within(active, IDLE_S)


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except (OSError, ValueError):
        return 0
