"""report."""

import os
from collections.abc import Callable
from typing import Annotated

import typer

from subconscious import files
from subconscious.cli import memory, output, past, shared
from subconscious.cli.report import page
from subconscious.index.reader import Reader
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import memories, workspaces

_MOST_SESSIONS = 200


def report(
    path: Annotated[str, typer.Option("--output", "-o", help="Default: report.html in the data folder.")] = "",
) -> None:
    """Write one self-contained HTML page: memories, sessions, what the agent was given and why, and charts."""

    config, target = shared.ready(), os.path.realpath(os.path.expanduser(path or files.home("report.html")))
    if os.path.exists(target) and not os.path.isfile(target):
        raise Problem(f"{target} is not a plain file. Give --output the name of one, such as report.html.")
    with output.progress() as progress:
        text = shared.reading(config, lambda reader: _page(config, reader, progress), wide=True)
    files.write(target, text)
    output.say(f"Wrote {target}")


def _page(config: Settings, reader: Reader, progress: Callable[[str, int, int], None]) -> str:
    sessions = past.outlines(config, reader, None, most=_MOST_SESSIONS)
    return page.render(reader, memory.visible_memories(reader.scope), _waiting(reader), sessions, progress)


def _waiting(reader: Reader) -> list[memories.Memory]:
    """An edited proposal is not redacted until it is merged, so it is left out."""
    spaces = [space for space in workspaces.every((workspaces.OPEN,)) if space.awaits_merge]
    return [
        proposal
        for space in spaces
        if reader.scope.allows(space.keys, space.places)
        for proposal in memories.load_all(lambda problem: output.warn(str(problem)), space.proposal_paths())
        if not space.was_edited(proposal)
    ]
