"""Detached workers, their deadlines, and the marks that show that they are alive."""

from __future__ import annotations

import fcntl
import os
import sys

from subconscious import files
from subconscious.records import Problem


class Overdue(Problem):
    """A process passed its total deadline."""


def set_deadline(seconds: float) -> None:
    """Raise Overdue after `seconds`. If the process is still there soon after, the system ends it."""
    import signal

    def expire(number: int, frame: object) -> None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(5)
        raise Overdue(f"gave up after {seconds:g} s")

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def hold(name: str) -> int | None:
    """Take a lock that a detached worker inherits and keeps until it ends; None if someone else has it.

    filelock would release it in the parent, and is too slow to import in a hook.
    """
    descriptor = _open_lock(name)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_held(name: str) -> bool:
    descriptor = hold(name)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def _open_lock(name: str) -> int:
    """`name` is a file in the locks folder, or an absolute path."""
    return files.open_private(files.state("locks", name), os.O_RDWR)


def mark_busy() -> int:
    """Make `subconscious wait` wait for this process and the workers that it starts."""
    descriptor = _open_lock("busy")
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def detach() -> bool:
    """True in a new process that outlives the host, False in the caller. Not for use once the index is open.

    Hosts kill a hook's children, new session or not, so fork twice; and they wait for its streams, so drop those.
    """
    if child := os.fork():
        os.waitpid(child, 0)
        return False
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        os.chdir("/")
        if not os.fork():
            return True
    except OSError:
        pass
    os._exit(0)


def spawn(job: str, *arguments: str, holding: int | None = None) -> None:
    """Run a job of passes/worker.py in a fresh, detached interpreter, which takes over the lock `holding`."""
    locks = [lock for lock in (mark_busy(), holding) if lock is not None]
    if detach():
        try:
            for lock in locks:
                os.set_inheritable(lock, True)
            os.execv(sys.executable, [sys.executable, "-I", "-m", "subconscious.events.worker", job, *arguments])
        finally:
            os._exit(1)
    for lock in locks:
        os.close(lock)


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
