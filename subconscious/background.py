"""The one way into a detached worker, and its boundary."""

from __future__ import annotations

import os
import sys

from subconscious import files, locks, log, processes, settings, state
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import NoReturn

DEADLINE_S = 3600
OUTDATED = "missing-library"


def start(module: str, *arguments: str, given: bytes = b"", keep: Sequence[int] = (), busy: bool = True) -> None:
    """Run a module in a fresh interpreter. It takes over the locks and pipes in `keep`."""
    descriptors = [*keep, locks.mark_busy()] if busy else [*keep]
    processes.spawn([*command(sys.executable, module), *arguments], given, descriptors)


def command(python: str, module: str) -> list[str]:
    return [python, "-I", os.path.join(os.path.dirname(os.path.abspath(__file__)), "run_module.py"), module]


def serve(name: str, work: Callable[[settings.Settings], object]) -> NoReturn:
    """Do a worker's job under a deadline, and log what goes wrong."""
    try:
        processes.set_deadline(DEADLINE_S)
        config = settings.load()
        log.configure(config)
        work(config.checked())
    except ModuleNotFoundError as error:
        log.failure(name, Problem(missing_library(error)))
        files.write(state.NOTICES.path(OUTDATED), missing_library(error))  # Each time, as nothing is learned meanwhile.
    except BaseException as error:  # Also a missed deadline, and a panic in Rust.
        log.failure(name, error)
    finally:
        os._exit(0)


def missing_library(error: ModuleNotFoundError) -> str:
    """The message for a library that is missing, as after a `git pull` that brought a new dependency."""
    script = f"{files.ROOT}/install.sh"
    cure = f"run {script}" if os.path.exists(script) else "install it again"
    return f"subconscious needs {error.name}, which its environment lacks. To finish the upgrade, {cure}."
