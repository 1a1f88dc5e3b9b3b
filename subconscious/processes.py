"""Deadlines, and processes that outlive the host."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    try:
        import _signal as signal  # `signal` only adds enums to this private module, which takes 3 ms of every hook.
    except ImportError:
        import signal


class Overdue(BaseException):
    """A process passed its total deadline.

    It strikes anywhere, so it is no Exception: code that skips a bad file must not take it for one.
    """


def set_deadline(seconds: float) -> None:
    """Raise Overdue after `seconds`. If the process is still there soon after, the system ends it."""

    def expire(number: int, frame: object) -> None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(5)
        raise Overdue(f"gave up after {seconds:g} s")

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def detach() -> bool:
    """Return True in a new process that outlives the host, False in the caller.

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


def spawn(command: list[str], given: bytes, keep: list[int]) -> None:
    """Run a program detached, with `given` as its input. It takes over the descriptors in `keep`.

    It is a new program, not a fork: that would inherit tantivy's locks, and on macOS it could not use the network.
    """
    if detach():
        try:
            for descriptor in keep:
                os.set_inheritable(descriptor, True)
            if given:
                _feed(given)
            os.execv(command[0], command)
        finally:
            os._exit(1)
    for descriptor in keep:
        os.close(descriptor)


def _feed(given: bytes) -> None:
    """Input comes through a pipe, because it is not redacted. Another process writes what the pipe can't hold."""
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    rest = given[os.write(sink, given) :]
    if rest and detach():
        os.close(source)
        os.set_blocking(sink, True)
        with open(sink, "wb") as pipe:
            pipe.write(rest)
        os._exit(0)
    os.close(sink)
    os.dup2(source, 0)


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
