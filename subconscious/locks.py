"""File locks. The system frees one when its holder dies, and a detached worker can inherit it. state.py names them."""

from __future__ import annotations

import fcntl
import os
import time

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
        started, tell = time.monotonic(), tell_user
        while (descriptor := take(self._lock.path())) is None:
            waited = time.monotonic() - started
            if waited > self._wait_s:
                raise Problem(f"Another process has been {self._lock.guards} for {self._wait_s:g} s. Try again later.")
            if tell and waited > _QUIET_WAIT_S:
                tell(f"Waiting for another process that is {self._lock.guards} ...")
                tell = None
            time.sleep(_POLL_S)
        self._descriptor = descriptor

    def __exit__(self, *error: object) -> None:
        fcntl.flock(self._descriptor, fcntl.LOCK_UN)  # Closing alone would leave it with a forked child.
        os.close(self._descriptor)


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
    """Like `take`, for a lock that others hold only for an instant."""
    descriptor = files.open_private(path, os.O_RDWR)
    fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return descriptor


def mark_busy() -> int:
    """Make `subconscious wait` wait for this process, and for those that inherit the descriptor."""
    return wait_for(state.BUSY.path(), shared=True)
