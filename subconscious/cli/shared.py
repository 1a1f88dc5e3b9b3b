"""What most commands start with."""

import os
from collections.abc import Callable
from typing import TypeVar

from subconscious import log, settings
from subconscious.cli import output
from subconscious.index import writer
from subconscious.index.damage import Unusable
from subconscious.index.reader import Reader
from subconscious.store import projects, scope, version
from subconscious.upkeep import refresh

Result = TypeVar("Result")


def ready() -> settings.Settings:
    config = settings.load()
    log.configure(config)
    version.check()
    return config.checked()


def here() -> projects.Project:
    return projects.identify(os.getcwd())


def reading(config: settings.Settings, work: Callable[[Reader], Result], *, wide: bool = False) -> Result:
    """Run `work` on the index, first taking in edited notes and memories, and rebuilding it if need be."""

    def attempt() -> Result:
        return work(Reader(config, scope.Scope(config, here(), wide=wide)))

    if not writer.is_current(config, with_sessions=False):
        _reindex(config, rebuild=False)
    try:
        return attempt()
    except Unusable:
        _reindex(config, rebuild=True)
    return attempt()


def _reindex(config: settings.Settings, *, rebuild: bool) -> None:

    with output.progress() as progress:
        refresh.run(config, progress=progress, rebuild=rebuild, with_capture=False)
