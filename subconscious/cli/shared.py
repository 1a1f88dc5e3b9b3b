"""What most commands start with."""

import errno
import os
import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from subconscious import __version__, files, log, settings
from subconscious.cli import output
from subconscious.index import writer
from subconscious.index.layout import Unusable
from subconscious.index.reader import Reader
from subconscious.records import Problem
from subconscious.store import projects, scope, version

if TYPE_CHECKING:
    from subconscious.refresh import Done

Result = TypeVar("Result")
Since = Annotated[str, typer.Option(help="A date such as 2026-11-01, or an age such as 30d or 6w.")]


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
        _take_in_edits(config)
    try:
        return attempt()
    except Unusable:
        update(config, rebuild=True, with_capture=False)
    return attempt()


def _take_in_edits(config: settings.Settings) -> None:
    try:
        update(config, with_capture=False)
    except (OSError, Problem) as error:
        if not files.is_unwritable(error):
            raise
        output.warn("The index can't be updated from here, so the latest notes and memories may be missing.")


def explained(error: Exception) -> str:
    """A command that the agent runs in its host's sandbox can't write to our folders."""
    cause = error if isinstance(error, OSError) else error.__context__
    if not isinstance(cause, OSError) or cause.errno not in (errno.EROFS, errno.EPERM):
        return str(error)
    home, cache = files.home(), settings.load(read_only=True).cache_dir
    if not str(cause.filename).startswith((home, cache)):
        return str(error)
    folders = home if cache.startswith(home + "/") else f"{home} and {cache}"
    return (
        f"{cause.filename} can't be written ({cause.strerror}). If this ran in the agent's sandbox, add {folders} to "
        "sandbox.filesystem.allowWrite in Claude Code's settings.json (in Codex, to "
        "sandbox_workspace_write.writable_roots), or run it outside the sandbox."
    )


def show_version(wanted: bool) -> None:
    if wanted:
        output.say(f"subconscious {__version__}")
        raise typer.Exit


def options(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Those that come before any command."""


def update(config: settings.Settings, *, rebuild: bool = False, with_capture: bool = True) -> "Done":
    """Bring the archive and the index up to date, with a progress bar."""
    from subconscious import refresh  # A look-up seldom needs it.

    with output.progress() as progress:
        return refresh.run(config, progress=progress, rebuild=rebuild, with_capture=with_capture)


def start_date(text: str) -> str:
    try:
        if age := re.fullmatch(r"(\d{1,4})([dw])", text.lower()):
            return (date.today() - timedelta(days=int(age[1]) * (7 if age[2] == "w" else 1))).isoformat()
        return text and date.fromisoformat(text).isoformat()
    except ValueError:
        raise Problem(f"--since takes a date such as 2026-11-01 or an age such as 30d, not {text!r}.") from None
