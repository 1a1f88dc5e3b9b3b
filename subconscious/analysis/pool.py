"""The few workers that share the queue of workspaces.

A worker holds a slot, and the lock of the workspace in hand; `kill -9` frees both. Looking at a lock means taking
it for a moment, so all looking and taking happens under one further lock, or a look could turn a worker away.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from subconscious import locks, processes
from subconscious.records import timestamp
from subconscious.store import workspaces
from subconscious.store.workspaces import Workspace

MOST_WORKERS = 3
MOST_SETBACKS = 3
_GUARD, _GUARD_WAIT_S = "pool", 60


def start() -> None:
    """If every slot is taken, one of those workers will come to it."""
    slots: list[int] = []
    with locks.locked(_GUARD, _GUARD_WAIT_S):
        wanted = sum(1 for _ in zip(range(MOST_WORKERS), _due(timestamp()), strict=False))
        for number in range(MOST_WORKERS):
            if len(slots) < wanted and (slot := processes.hold(f"analysis-slot.{number}")) is not None:
                slots.append(slot)
    for slot in slots:
        processes.spawn("analyze", str(slot), holding=slot)


def work_for(slot: int) -> Iterator[Workspace]:
    """Each workspace that is due, locked until the next is asked for."""
    started = timestamp()
    while True:
        with locks.locked(_GUARD, _GUARD_WAIT_S):
            if not (space := next(_due(started), None)) or (lock := processes.hold(_lock(space.id))) is None:
                return os.close(slot)  # Under the guard, so that work queued from now on finds the slot free.
        try:
            yield space
        finally:
            os.close(lock)


def postpone(why: str) -> None:
    """Say why the queue stands still."""
    for waiting in workspaces.every((workspaces.OPEN,)):
        if waiting.status == "queued":
            with claimed(waiting.id) as space:
                if space and space.status == "queued":
                    space.status, space.error = "postponed", why
                    space.save()


@contextmanager
def claimed(name: str) -> Iterator[Workspace | None]:
    """A workspace as it now is, kept from the workers; None if one of them has it. For brief work only."""
    with locks.locked(_GUARD, _GUARD_WAIT_S):
        yield None if processes.is_held(_lock(name)) else workspaces.load(name)


def was_killed(space: Workspace) -> bool:
    if space.status != "running":
        return False
    with claimed(space.id) as now:
        return bool(now and now.status == "running")


def _due(before: str) -> Iterator[Workspace]:
    """Longest untried first, so that one that is always put off can't hold up the rest."""
    for listed in sorted(workspaces.every((workspaces.OPEN,)), key=lambda space: space.tried):
        if _is_due(listed, before) and not processes.is_held(_lock(listed.id)):
            space = workspaces.load(listed.id)  # Its worker may have finished since the listing.
            if space and _is_due(space, before):
                yield space


def _is_due(space: Workspace, before: str) -> bool:
    if space.status == "postponed":
        return not before <= space.tried <= timestamp()
    return space.status == "queued" or (space.status == "running" and space.setbacks < MOST_SETBACKS)


def _lock(name: str) -> str:
    return "analysis-of-" + name
