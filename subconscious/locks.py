"""Writers' locks. They live outside the cache, because deleting a held lock file lets a second writer in."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from subconscious import files
from subconscious.records import Problem

STORE = "store"
"""Guards the archive, the memories and the index."""


@contextmanager
def locked(name: str, seconds: float = 10) -> Iterator[None]:
    files.make_folder(files.state("locks"))
    lock = FileLock(files.state("locks", name + ".lock"), timeout=seconds, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        raise Problem(f"Another process has held the {name} lock for {seconds:g} s. Try again later.") from None
    try:
        yield
    finally:
        lock.release()
