"""File locks, which state.py names. The system frees one when its holder dies.

`Held` waits for a lock, through filelock. The functions below it are for hooks: they load nothing, and give a
descriptor that a detached worker can inherit. Both kinds are flock on the same file, so they exclude each other.
"""

from __future__ import annotations

import fcntl
import os

from subconscious import files, state
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_POLL_S = 0.02
_QUIET_WAIT_S = 0.5

tell_user: Callable[[str], None] | None = None
"""Set by a command, so that it never waits in silence."""


class Held:
    """`with Held(state.STORE):` waits for the lock, for its usual time unless `wait_s` is given."""

    def __init__(self, lock: state.Lock, wait_s: float | None = None) -> None:
        self._lock = lock
        self._wait_s = lock.wait_s if wait_s is None else wait_s

    def __enter__(self) -> None:
        self._descriptor = take(self._lock.path())
        if self._descriptor is None:
            self._wait(self._lock.path())

    def __exit__(self, *error: object) -> None:
        if self._descriptor is None:
            self._file.release()
        else:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)  # A child that was forked meanwhile has a copy.
            os.close(self._descriptor)

    def _wait(self, path: str) -> None:
        import filelock  # It costs as much as starting Python, and most locks are free.

        # A lock file that was deleted, or that stood for the lock by being there, would let a second process in.
        self._file = filelock.FileLock(path, mode=0o600, preserve_lock_file=True, fallback_to_soft=False)
        quiet_s = min(_QUIET_WAIT_S, self._wait_s)
        try:
            try:
                self._file.acquire(quiet_s, _POLL_S)
            except filelock.Timeout:
                if tell_user and self._wait_s > quiet_s:
                    tell_user(f"Waiting for another process that is {self._lock.guards} ...")
                self._file.acquire(self._wait_s - quiet_s, _POLL_S)
        except filelock.Timeout:
            busy = f"Another process has been {self._lock.guards} for {self._wait_s:g} s."
            raise Problem(f"{busy} Try again later.") from None


def take(path: str) -> int | None:
    """A descriptor that holds the lock until every copy of it is closed; None if someone else has it."""
    descriptor = files.open_private(path, os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_taken(path: str) -> bool:
    descriptor = take(path)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def wait_for(path: str, *, shared: bool = False) -> int:
    """Block until a lock that others hold only for an instant is free, and return its descriptor."""
    descriptor = files.open_private(path, os.O_RDWR)
    fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return descriptor


def mark_busy() -> int:
    """Make `subconscious wait` wait for this process, and for those that inherit the descriptor."""
    return wait_for(state.BUSY.path(), shared=True)
