"""A large job is spread over workers."""

import os

from subconscious import parallel


def test_results_come_in_order_from_other_processes_though_the_job_cannot_be_pickled():
    sizes = [1000] * 700 + [parallel.WORTH_IT] + [0] * 5
    items = [lambda number=number: number for number in range(len(sizes))]
    with parallel.mapped(lambda item: (item(), os.getpid()), items, sizes, ahead=300_000) as results:
        numbers, workers = zip(*results, strict=True)
    assert numbers == tuple(range(len(sizes))) and os.getpid() not in workers
