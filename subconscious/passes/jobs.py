"""Decide which sessions get analysed, and start their workers."""

import os
import time

from subconscious import files, log, processes
from subconscious.model import call
from subconscious.passes import upkeep
from subconscious.recall import sources
from subconscious.records import Problem, Turn, count
from subconscious.settings import Settings
from subconscious.store import archive, locks, scope, sessions, workspaces

IDLE_S = 1800
MOST_SETBACKS = 3
_SETTLE_S = 0.3


def after_end(session: str, settings: Settings) -> None:
    time.sleep(_SETTLE_S)  # The last reply may still be on its way to the transcript.
    upkeep.run(settings, [sessions.read(session, "seen").get("transcript", "")])
    catch_up(settings, session)


def catch_up(settings: Settings, ended: str = "") -> None:
    """Queue sessions that ended, with or without their end hook, and resume work that was put off."""
    if not settings.has_model:
        return
    for name in files.names(files.state("watched")):
        with locks.locked("workspaces", 60):
            path = files.state("watched", name)
            session = files.read_text(path) if os.path.exists(path) else ""
            seen = sessions.read(session, "seen")
            if session and (session == ended or _is_over(session, seen)):
                if seen.get("since") is not None and not sessions.is_skipped(session):
                    _queue_automatically(session, seen["since"], settings)
                files.remove(path)
    if not call.paused(settings):
        start([space for space in workspaces.every((workspaces.OPEN,)) if is_due(space)])


def is_due(space: workspaces.Workspace) -> bool:
    return space.status == "postponed" or (space.interrupted and space.setbacks < MOST_SETBACKS)


def start(spaces: list[workspaces.Workspace]) -> None:
    """A few workers share the queue: each goes on to the next workspace that is due."""
    for space in spaces[: workspaces.MOST_WORKERS]:
        if (lock := processes.hold(space.lock)) is not None:
            processes.spawn("analyze", space.id, holding=lock)


def uncovered(session: str, turns: list[Turn]) -> list[Turn]:
    covered = {turn for space in workspaces.of_session(session) for turn in space.turn_ids()}
    return [turn for turn in turns if turn.id not in covered]


def is_worth_a_call(header: archive.Header, turns: list[Turn]) -> bool:
    prompts = [turn.text for turn in turns if turn.role == "user"]
    return sources.is_real(sum(map(len, prompts)), len(prompts), header.headless)


def queue(header: archive.Header, turns: list[Turn], settings: Settings) -> workspaces.Workspace:
    """The caller holds the `workspaces` lock."""
    ids = [turn.id for turn in turns]
    return workspaces.create(header.session, header.keys, header.places, ids, settings.analysis.chunk_chars)


def requeue(space: workspaces.Workspace, settings: Settings, *, afresh: bool) -> workspaces.Workspace:
    if processes.is_held(space.lock):
        raise Problem(f"{space.id} is being analysed now. `subconscious wait` waits for it.")
    if afresh:
        files.remove(space.path("chunks"))
        files.remove(space.path("proposed"))
        space.finished, space.proposed, space.supersedes = 0, 0, []
        space.chunk_chars = settings.analysis.chunk_chars
    space.status, space.error, space.setbacks = "queued", None, 0
    if space.shelf == workspaces.DONE:
        space.move(workspaces.OPEN)
    space.save()
    workspaces.publish()
    return space


def _queue_automatically(session: str, since: str, settings: Settings) -> None:
    header, turns = archive.turns_of(session)
    turns = uncovered(session, [turn for turn in turns if turn.time > since])
    if not header or not is_worth_a_call(header, turns):
        log.write("analyze", f"no call for {session[:8]}: too little from the user, or a one-prompt headless run")
    elif scope.may_use_model(settings, header.places):
        log.write("analyze", f"queued {count(len(turns), 'turn')} as {queue(header, turns, settings).id}")


def _is_over(session: str, seen: dict[str, object]) -> bool:
    """For a session whose end hook never ran, or whose worker died. Its last turns must be archived by now."""
    try:
        idle = abs(time.time() - os.path.getmtime(str(seen.get("transcript"))))
    except OSError:
        idle = abs(time.time() - os.path.getmtime(sessions.watch_file(session)))
    if sessions.has_ended(session):
        return abs(time.time() - os.path.getmtime(sessions.path(session, "ended"))) > 60 or idle > IDLE_S
    pid = seen.get("pid")
    if isinstance(pid, int) and pid:
        return not processes.is_alive(pid) or idle > 8 * IDLE_S
    return idle > IDLE_S
