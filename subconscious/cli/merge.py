"""merge: the review of proposed memories."""

import re
from typing import Annotated

import typer

from subconscious.analysis import merge as merging
from subconscious.cli import output, shared
from subconscious.records import Problem, clip, count
from subconscious.store import scope, workspaces
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Workspace


def merge(
    id: Annotated[str, typer.Argument(help="The start of a session's id. Without it, all that wait.")] = "",
    yes: output.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what waits.")] = False,
) -> None:
    """Review the memories that analysis proposed, and keep them."""

    config = shared.ready()
    named = workspaces.find(id) if id else workspaces.every((workspaces.OPEN,))
    spaces = [space for space in named if space.awaits_merge and not scope.matches(config.exclude, space.places)]
    if not spaces:
        if unfinished := [space for space in named if id and space.shelf == workspaces.OPEN]:
            raise Problem(f"{unfinished[0].id} is {unfinished[0].status}, not ready. See `subconscious status`.")
        merging.merge([], config)  # An interrupted merge may have left the index behind.
        return output.say("Nothing awaits merge.")
    proposed: list[Memory] = []
    shown = [space for space in spaces if _show(space, proposed)]
    if not dry_run:
        dropped = _ask_what_to_drop(len(proposed)) if proposed and output.can_ask() and not yes else []
        done = merging.merge(shown, config, {proposed[number - 1].path for number in dropped})
        added = count(len(done.added), "memory", "memories")
        output.say(f"Added {added} and superseded {len(done.superseded)}.", bold=True)
    if left := len(spaces) - len(shown):
        raise Problem(f"{count(left, 'session')} can't be merged. Fix or delete the file named above, and run again.")


def _show(space: Workspace, proposed: list[Memory]) -> bool:
    """Numbers its proposals on from those in `proposed`. False if one of them can't be read."""

    output.say(f"Session {space.id}, in {space.places[0]}", bold=True)
    try:
        found = space.proposals()
    except Problem as problem:
        output.warn(str(problem))
        return False
    for memory in found:
        proposed.append(memory)
        output.say(f"{len(proposed):3}. [{memory.type}{', global' * memory.is_global}] {memory.text}")
        if memory.why:
            output.say(f"     why: {memory.why}", dim=True)
        for name in memory.supersedes:
            output.say(f"     supersedes {name}: {clip(merging.text_of(name), 200)}", color="yellow")
    return True


def _ask_what_to_drop(total: int) -> list[int]:
    while True:
        words = typer.prompt("Numbers to drop, or Enter to keep all", "", show_default=False).replace(",", " ").split()
        ranges = [re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word) for word in words]
        bounds = [(int(found[1]), int(found[2] or found[1])) for found in ranges if found]
        if len(bounds) == len(words) and all(1 <= first <= last <= total for first, last in bounds):
            return [number for first, last in bounds for number in range(first, last + 1)]
        output.warn(f"Give numbers from 1 to {total}, or ranges such as 1-{total}. Ctrl-C changes nothing.")
