"""Codex's terminals hand their sessions to one shared server, which keeps the environment of the first of them."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import psutil

_NO_TERMINAL = {"app-server", "exec", "mcp-server", "--no-daemon"}
# From a terminal's start to that of its first session. The system gives the former only to about a second.
_SOONEST_S, _LATEST_S = -2, 5


class _Terminal(NamedTuple):
    folder: str
    started: float
    environment: dict[str, str]


def terminals(pid: int, folder: str, began: str) -> list[dict[str, str]]:
    """Find the terminals that may own a session in `folder` that process `pid` runs. Each clue only narrows it."""
    if not _is_server(pid):
        return []
    every = list(_running())
    near = [one for one in every if one.folder == os.path.realpath(folder)] or every
    with contextlib.suppress(ValueError):
        time = datetime.fromisoformat(began).timestamp()
        near = [one for one in near if _SOONEST_S <= time - one.started <= _LATEST_S] or near
    return [one.environment for one in near]


def _is_server(pid: int) -> bool:
    """An editor runs a server too, but for itself alone, and that listens to nobody else."""
    try:
        return {"app-server", "--listen"} <= set(psutil.Process(pid).cmdline())
    except psutil.Error:
        return False


def _running() -> Iterator[_Terminal]:
    """List the terminals that use the same server as this hook's session."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if not process.name().startswith("codex") or not _NO_TERMINAL.isdisjoint(process.cmdline()):
                continue
            environment = process.environ()
            if _config_folder(environment) == _config_folder(dict(os.environ)):
                yield _Terminal(_folder_of(process), process.create_time(), environment)


def _config_folder(environment: dict[str, str]) -> str:
    return os.path.realpath(environment.get("CODEX_HOME") or f"{environment.get('HOME')}/.codex")


def _folder_of(process: psutil.Process) -> str:
    """Return the folder that a terminal works in, which `-C FOLDER` or `--cd=FOLDER` may choose."""
    words = [part for word in process.cmdline() for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    chosen = [after for word, after in itertools.pairwise(words) if word in ("-C", "--cd")]
    return os.path.realpath(os.path.join(process.cwd(), *chosen))
