"""What most commands start with."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from subconscious import log, settings
from subconscious.cli import output
from subconscious.store import projects, scope, version

if TYPE_CHECKING:
    from subconscious.index.reader import Reader

Result = TypeVar("Result")


def ready() -> settings.Settings:
    config = settings.load()
    log.configure(config)
    version.check()
    return config.checked()


def here() -> projects.Project:
    return projects.identify(os.getcwd())


def reading(config: settings.Settings, work: "Callable[[Reader], Result]", *, wide: bool = False) -> Result:
    """Run `work` on the index, first taking in edited notes and memories, and rebuilding it if need be."""
    from subconscious.index import writer
    from subconscious.index.reader import Reader, is_damage

    def attempt() -> Result:
        return work(Reader(config, scope.Scope(config, here(), wide=wide)))

    if not writer.is_current(config, ("memory", "note")):
        _reindex(config, rebuild=False)
    try:
        return attempt()
    except BaseException as error:
        if not is_damage(error):
            raise
    _reindex(config, rebuild=True)
    return attempt()


def _reindex(config: settings.Settings, *, rebuild: bool) -> None:
    from subconscious.upkeep import refresh

    with output.progress() as progress:
        refresh.run(config, progress=progress, rebuild=rebuild, with_capture=False)
