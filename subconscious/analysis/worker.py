"""The few detached workers that share the queue of workspaces, and what becomes of each workspace.

A worker holds a slot, and the lock of the workspace in hand; `kill -9` frees both. Looking at a lock means taking
it for a moment, so all looking and taking happens under the queue's lock, or a look could turn a worker away.
"""

import os
import sys
from collections.abc import Iterator

from subconscious import background, files, locks, log, processes, state
from subconscious.analysis import extraction, merge, tidy
from subconscious.model import call
from subconscious.model.errors import Postponed, TimedOut
from subconscious.records import Problem, count, timestamp
from subconscious.settings import Settings
from subconscious.store import staging, version, workspaces
from subconscious.store.workspaces import Workspace

MOST_WORKERS = 3
MOST_SETBACKS = 3


def start(settings: Settings) -> None:
    if why := call.paused(settings):
        return postpone(settings.model.identity, why)
    for slot in take_slots(settings.model.identity):
        background.start(__name__, str(slot), keep=[slot])


def take_slots(model: str) -> list[int]:
    """Take a slot for each worker that is needed. If all are taken, one of those workers will come to the work."""
    slots: list[int] = []
    with locks.Held(state.QUEUE):
        wanted = len({space.places[-1] for space in _due(_unfinished(model), timestamp())})
        for number in range(MOST_WORKERS):
            path = state.SLOTS.path(f"{files.checksum(model)}-{number}")
            if len(slots) < wanted and (slot := locks.take(path)) is not None:
                slots.append(slot)
    return slots


def _run(settings: Settings) -> None:
    os.nice(5)
    version.check()
    workspaces.publish()  # A killed worker may have left it behind.
    fruitful: dict[str, Workspace] = {}
    for space in work_for(int(sys.argv[1]), settings.model.identity):
        if why := _work(space, settings):
            postpone(space.model, why)
            fruitful.clear()
            break
        if space.proposed:
            fruitful[space.places[-1]] = space
    workspaces.publish()
    for space in fruitful.values():
        _tidy_after(space, settings)


def _tidy_after(analysed: Workspace, settings: Settings) -> None:
    """Tidy a project once its backlog is through. If another worker has the rest, that one will."""
    with locks.Held(state.QUEUE):
        rest = [space for space in _unfinished(analysed.model) if space.is_about(analysed.keys)]
    if any(space.status != "postponed" for space in rest):
        return
    try:
        space = tidy.if_due(analysed, extraction.settings_now)
        if space and space.awaits_merge and settings.analysis.auto_merge:
            merge.store_unseen(space, settings)
            workspaces.publish()
    except (Problem, OSError) as problem:
        log.failure("tidy", problem)


def work_for(slot: int, model: str) -> Iterator[Workspace]:
    """Yield each of the model's workspaces that is due, locked until the next is asked for."""
    started, listed = timestamp(), iter(list[Workspace]())
    while True:
        with locks.Held(state.QUEUE):
            if not (space := next(listed, None)):  # Listing them for each would be quadratic.
                listed = _due(_unfinished(model), started)
                space = next(listed, None)
            if not space or (lock := locks.take(state.ANALYSES.path(space.id))) is None:
                return os.close(slot)  # Under the lock, so that work queued from now on finds the slot free.
        try:
            yield space
        finally:
            os.close(lock)


def _work(space: Workspace, settings: Settings) -> str:
    """Analyse one workspace, and return why the model can't be used just now, if it can't."""
    processes.set_deadline(2 * state.STORE.wait_s)
    log.configure(settings, space.session_id)
    space.status, space.error, space.tried, paused = "running", None, timestamp(), ""
    space.setbacks += 1  # Taken back below, unless this process is killed.
    space.save()
    try:
        extraction.analyse(space, settings)
    except Postponed as problem:
        paused = str(problem)
        space.status, space.error, space.setbacks = "postponed", paused, space.setbacks - 1
    except (TimedOut, processes.Overdue) as problem:
        space.status, space.error = "postponed" if space.setbacks < MOST_SETBACKS else "failed", str(problem)
    except (Problem, OSError) as problem:
        space.status, space.error = "failed", str(problem)
    if space.error:
        space.save()
    outcome = space.error or count(space.proposed, "proposed memory", "proposed memories")
    log.write("analyze", f"{space.id} is {space.status}: {outcome}")
    if space.awaits_merge:
        _hand_over(space, settings)
    return paused


def _hand_over(space: Workspace, settings: Settings) -> None:
    if settings.analysis.auto_merge:
        try:
            merge.store_unseen(space, settings)
            return
        except Problem as problem:  # It stays ready, and the queue goes on.
            log.failure("analyze", problem)
    with locks.Held(state.QUEUE):
        if space.id not in staging.latest_ready(space.keys):  # Another worker may just have published it.
            staging.add(space)


def postpone(model: str, why: str) -> None:
    """Say why the model's queue stands still."""
    with locks.Held(state.QUEUE):
        listed = _unfinished(model)
    for waiting in listed:
        if waiting.status == "queued":
            with workspaces.claimed(waiting.id) as space:
                if space and (space.status, space.model) == ("queued", model):
                    space.status, space.error = "postponed", why
                    space.save()


def was_killed(space: Workspace) -> bool:
    if space.status != "running":
        return False
    with workspaces.claimed(space.id) as now:
        return bool(now and now.status == "running")


def _unfinished(model: str) -> list[Workspace]:
    """List the open work, oldest session first. Those that were tried come last, so none can hold up the rest."""
    found = [space for space in workspaces.every((workspaces.OPEN,)) if space.is_unfinished and space.model == model]
    if not found:
        staging.set_idle(model)
    return sorted(found, key=lambda space: (space.status != "running", space.tried, space.until))


def _due(candidates: list[Workspace], before: str) -> Iterator[Workspace]:
    """Yield those that are due. A project's go one after another, so that each sees what the earlier ones proposed."""
    in_hand = set()
    for listed in candidates:
        if listed.places[-1] in in_hand or locks.is_taken(state.ANALYSES.path(listed.id)):
            in_hand.add(listed.places[-1])
        elif _is_due(listed, before):
            space = workspaces.load(listed.id)  # Its worker may have finished since the listing.
            if space and space.model == listed.model and _is_due(space, before):
                yield space


def _is_due(space: Workspace, before: str) -> bool:
    if space.status == "postponed":
        return not before <= space.tried <= timestamp()
    return space.status == "queued" or (space.status == "running" and space.setbacks < MOST_SETBACKS)


if __name__ == "__main__":
    background.serve("analyze", _run)
