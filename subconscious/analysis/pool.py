"""The few workers that share the queue of workspaces.

A worker holds a slot, and the lock of the workspace in hand; `kill -9` frees both. Looking at a lock means taking
it for a moment, so all looking and taking happens under the queue's lock, or a look could turn a worker away.
"""

import os
from collections.abc import Iterator

from subconscious import locks, state
from subconscious.records import timestamp
from subconscious.store import workspaces
from subconscious.store.workspaces import Workspace

MOST_WORKERS = 3
MOST_SETBACKS = 3


def take_slots() -> list[int]:
    """One for each worker that is needed. If every slot is taken, one of those workers will come to the work."""
    slots: list[int] = []
    with locks.Held(state.QUEUE):
        wanted = sum(1 for _ in zip(range(MOST_WORKERS), _due(timestamp()), strict=False))
        for number in range(MOST_WORKERS):
            if len(slots) < wanted and (slot := locks.take(state.SLOTS.path(str(number)))) is not None:
                slots.append(slot)
    return slots


def work_for(slot: int) -> Iterator[Workspace]:
    """Each workspace that is due, locked until the next is asked for."""
    started = timestamp()
    while True:
        with locks.Held(state.QUEUE):
            if not (space := next(_due(started), None)) or (lock := locks.take(state.ANALYSES.path(space.id))) is None:
                return os.close(slot)  # Under the lock, so that work queued from now on finds the slot free.
        try:
            yield space
        finally:
            os.close(lock)


def postpone(why: str) -> None:
    """Say why the queue stands still."""
    for waiting in workspaces.every((workspaces.OPEN,)):
        if waiting.status == "queued":
            with workspaces.claimed(waiting.id) as space:
                if space and space.status == "queued":
                    space.status, space.error = "postponed", why
                    space.save()


def was_killed(space: Workspace) -> bool:
    if space.status != "running":
        return False
    with workspaces.claimed(space.id) as now:
        return bool(now and now.status == "running")


def _due(before: str) -> Iterator[Workspace]:
    """Longest untried first, so that one that is always put off can't hold up the rest."""
    for listed in sorted(workspaces.every((workspaces.OPEN,)), key=lambda space: space.tried):
        if _is_due(listed, before) and not locks.is_taken(state.ANALYSES.path(listed.id)):
            space = workspaces.load(listed.id)  # Its worker may have finished since the listing.
            if space and _is_due(space, before):
                yield space


def _is_due(space: Workspace, before: str) -> bool:
    if space.status == "postponed":
        return not before <= space.tried <= timestamp()
    return space.status == "queued" or (space.status == "running" and space.setbacks < MOST_SETBACKS)
