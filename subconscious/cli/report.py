"""report."""

import os
from typing import Annotated

import typer

from subconscious import files
from subconscious.cli import memory, output, page, shared
from subconscious.records import Problem


def report(
    path: Annotated[str, typer.Option("--output", "-o", help="Default: report.html in the data folder.")] = "",
) -> None:
    """Write one self-contained HTML page: memories, a timeline of notes and flags, and charts."""

    config, target = shared.ready(), os.path.realpath(os.path.expanduser(path or files.home("report.html")))
    if os.path.exists(target) and not os.path.isfile(target):
        raise Problem(f"{target} is not a plain file. Give --output the name of one, such as report.html.")
    with output.progress() as progress:
        text = shared.reading(config, lambda r: page.render(r, memory.visible_memories(r.scope), progress), wide=True)
    files.write(target, text)
    output.say(f"Wrote {target}")
