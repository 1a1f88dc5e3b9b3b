"""The one way into a detached worker, and its boundary."""

from __future__ import annotations

import os
import sys

from subconscious import locks, log, processes, settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import NoReturn

DEADLINE_S = 3600


def start(module: str, *arguments: str, given: bytes = b"", keep: Sequence[int] = (), busy: bool = True) -> None:
    """Run a module in a fresh interpreter. It takes over the locks and pipes in `keep`."""
    descriptors = [*keep, locks.mark_busy()] if busy else [*keep]
    processes.spawn([sys.executable, "-I", "-m", module, *arguments], given, descriptors)


def serve(name: str, work: Callable[[settings.Settings], object]) -> NoReturn:
    """Do a worker's job under a deadline, and log what goes wrong."""
    try:
        processes.set_deadline(DEADLINE_S)
        config = settings.load()
        log.configure(config)
        work(config.checked())
    except BaseException as error:  # Also a missed deadline, and a panic in Rust.
        log.failure(name, error)
    finally:
        os._exit(0)
