"""Detached jobs: `python -m subconscious.passes.worker JOB [ARGUMENT]`."""

import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from subconscious import log, processes, settings
from subconscious.store import version

UPKEEP_DEADLINE_S = 3600


def finish(name: str, work: Callable[[], object]) -> NoReturn:
    """The boundary of a detached process."""
    gc.enable()
    try:
        processes.set_deadline(UPKEEP_DEADLINE_S)
        work()
    except BaseException as error:
        log.failure(name, error)
    finally:
        os._exit(0)


def run(job: str, argument: str = "") -> None:
    os.nice(5)
    config = settings.load()
    log.configure(config)
    config.checked()
    version.check()
    from subconscious.analysis import extraction, queue
    from subconscious.upkeep import refresh

    if job == "analyze":
        return extraction.run(int(argument), config)
    if job == "end":
        log.configure(config, argument)
        return queue.after_end(argument, config)
    refresh.run(config, [argument], rebuild=job == "rebuild")
    refresh.tidy(config)
    queue.catch_up(config)


if __name__ == "__main__":
    finish(sys.argv[1], lambda: run(*sys.argv[1:]))
