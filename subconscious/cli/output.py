"""Writing to the terminal. Stored text is printed as text: it can hold no markup and no control codes."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

from subconscious.records import Problem

_ANY_WIDTH = 10_000

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Don't ask.")]


def say(text: str = "", *, bold: bool = False, dim: bool = False, color: str | None = None, err: bool = False) -> None:
    typer.secho(_printable(text), bold=bold or None, dim=dim or None, fg=color, err=err)


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() or c in "\n\t" else " " for c in text)


def aside(text: str) -> None:
    say(text, dim=True, err=True)


def warn(text: str) -> None:
    say(text, color="red", err=True)


def dump(value: object) -> None:
    print(json.dumps(value))


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells wrap on a terminal. Elsewhere each row is one line, for grep."""
    from rich.console import Console  # rich would add a fifth to the time of the commands that print no table.
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(*(Column(name, overflow="fold") for name in heading), box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(_printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _ANY_WIDTH)
    with console.capture() as drawn:
        console.print(grid)
    typer.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def indent(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def can_ask() -> bool:
    return sys.stdin.isatty()


def confirm(question: str, yes: bool) -> None:
    if not yes and not can_ask():
        raise Problem("Nothing was changed. Add --yes to go ahead without a terminal.")
    if not yes and not typer.confirm(question):
        raise Problem("Nothing was changed.")


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar per stage, on a terminal."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return

    from rich.console import Console
    from rich.progress import Progress, TaskID

    tasks: dict[str, TaskID] = {}
    drawn = 0.0
    with Progress(console=Console(stderr=True), auto_refresh=False) as bars:  # No thread, because workers fork.

        def advance(stage: str, done: int, total: int) -> None:
            nonlocal drawn
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            due = done >= total or time.monotonic() - drawn > 0.1
            bars.update(tasks[stage], completed=done or 1, total=total or 1, refresh=due)
            drawn = time.monotonic() if due else drawn

        yield advance
