"""Spread a large job over all cores."""

import gc
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_IT = 8_000_000
MOST_WORKERS = 8
_BATCH_BYTES = 200_000
_job: Callable[[int], Any]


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

    gc.set_threshold(50_000)  # A large job makes many objects, and next to no cycles.
    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (function, items, os.getpid()))
    waiting = deque(_batches(sizes))
    running: deque[tuple[Future[list[Result]], int]] = deque()

    def fill(room: int) -> int:
        while waiting and (room > 0 or len(running) < workers):
            batch, size = waiting.popleft()
            running.append((pool.submit(_work, batch), size))
            room -= size
        return room

    def results(room: int) -> Iterator[Result]:
        while running:
            future, size = running.popleft()
            done, room = future.result(), fill(room + size)
            yield from done

    try:
        yield results(fill(ahead))
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(sizes: Sequence[int]) -> Iterator[tuple[range, int]]:
    """Positions, with their total size. Handing over a small item alone would cost as much as working on it."""
    start = total = 0
    for end, size in enumerate(sizes, 1):
        total += size
        if total >= _BATCH_BYTES or end == len(sizes):
            yield range(start, end), total
            start, total = end, 0


def _start(function: Callable[[Item], Any], items: Sequence[Item], parent: int) -> None:
    """In a worker. It inherits these by the fork, so they are never pickled."""
    global _job
    _job = lambda position: function(items[position])  # noqa: E731
    os.nice(2)  # The parent alone can take the results in, so it must not wait for a core.
    _follow_parent(parent)


def _work(batch: range) -> list[Any]:
    return list(map(_job, batch))


def _follow_parent(parent: int) -> None:
    """A pool's workers would outlive a killed parent for ever, holding its locks."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
