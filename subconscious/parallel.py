"""Spread a large job over all cores."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_IT = 8_000_000
MOST_WORKERS = 8


@contextmanager
def mapped(
    function: Callable[[Item], Result], items: Sequence[Item], sizes: Sequence[int], ahead: int
) -> Iterator[Iterator[Result]]:
    """Results in order, working at most `ahead` bytes of input in advance. Workers start on entry."""
    if len(items) < 2 or sum(sizes) < WORTH_IT:
        yield map(function, items)
        return
    import multiprocessing  # These two would add a tenth to the work after each reply.
    from concurrent.futures import Future, ProcessPoolExecutor

    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_parent, (os.getpid(),))
    waiting = deque(zip(items, sizes, strict=True))
    running: deque[tuple[Future[Result], int]] = deque()

    def fill(room: int) -> int:
        while waiting and (room > 0 or len(running) < workers):
            item, size = waiting.popleft()
            running.append((pool.submit(function, item), size))
            room -= size
        return room

    def results(room: int) -> Iterator[Result]:
        while running:
            future, size = running.popleft()
            result, room = future.result(), fill(room + size)
            yield result

    try:
        yield results(fill(ahead))
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent(parent: int) -> None:
    """A pool's workers would outlive a killed parent for ever, holding its locks."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
