"""The few workers that share the queue of workspaces.

A worker holds a slot, and the lock of the workspace in hand; `kill -9` frees both. Looking at a lock means taking
it for a moment, so all looking and taking happens under the queue's lock, or a look could turn a worker away.
"""

import itertools
import os
from collections.abc import Iterator

from subconscious import files, locks, state
from subconscious.records import timestamp
from subconscious.store import staging, workspaces
from subconscious.store.workspaces import Workspace

MOST_WORKERS = 3
MOST_SETBACKS = 3


def take_slots(model: str) -> list[int]:
    """One for each worker that is needed. If every slot is taken, one of those workers will come to the work."""
    slots: list[int] = []
    with locks.Held(state.QUEUE):
        wanted = len(list(itertools.islice(_due(_unfinished(model), timestamp()), MOST_WORKERS)))
        for number in range(MOST_WORKERS):
            path = state.SLOTS.path(f"{files.checksum(model)}-{number}")
            if len(slots) < wanted and (slot := locks.take(path)) is not None:
                slots.append(slot)
    return slots


def work_for(slot: int, model: str) -> Iterator[Workspace]:
    """Each of the model's workspaces that is due, locked until the next is asked for."""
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
    """Longest untried first, so that one that is always put off can't hold up the rest."""
    found = [space for space in workspaces.every((workspaces.OPEN,)) if space.is_unfinished and space.model == model]
    if not found:
        staging.set_idle(model)
    return sorted(found, key=lambda space: space.tried)


def _due(candidates: list[Workspace], before: str) -> Iterator[Workspace]:
    for listed in candidates:
        if _is_due(listed, before) and not locks.is_taken(state.ANALYSES.path(listed.id)):
            space = workspaces.load(listed.id)  # Its worker may have finished since the listing.
            if space and space.model == listed.model and _is_due(space, before):
                yield space


def _is_due(space: Workspace, before: str) -> bool:
    if space.status == "postponed":
        return not before <= space.tried <= timestamp()
    return space.status == "queued" or (space.status == "running" and space.setbacks < MOST_SETBACKS)
