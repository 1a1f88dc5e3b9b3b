"""merge: the review of proposed memories."""

import os
import re
import shlex
import subprocess
import sys
from typing import Annotated

import typer

from subconscious import files, state, user_config
from subconscious.analysis import merge as merging
from subconscious.cli import output, shared
from subconscious.records import Problem, clip, count
from subconscious.settings import Settings
from subconscious.store import memories, scope, workspaces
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
    still_open = [space for space in named if space.shelf == workspaces.OPEN]
    spaces = [space for space in still_open if space.awaits_merge and not scope.matches(config.exclude, space.places)]
    fruitless = [space for space in still_open if space.status == "dropped"]
    if id and still_open and not spaces and not fruitless:
        raise Problem(f"{still_open[0].id} is {still_open[0].status}, not ready. See `subconscious status`.")
    proposed: list[Memory] = []
    shown = [space for space in spaces if _show(space, proposed)]
    is_reviewed = bool(proposed) and output.can_ask() and not (yes or dry_run)
    if not dry_run:  # Also with nothing to merge, since an interrupted merge may have left the index behind.
        unwanted = _review(proposed) if is_reviewed else set()
        done = merging.merge(shown + fruitless, config, unwanted)
        if spaces:
            added = count(len(done.added), "memory", "memories")
            output.say(f"Added {added} and superseded {len(done.superseded)}.", bold=True)
    if not spaces:
        output.say("Nothing awaits merge.")
    if fruitless:
        output.say(f"All memories of {count(len(fruitless), 'session')} were dropped. `subconscious list` says why.")
    if left := len(spaces) - len(shown):
        raise Problem(f"{count(left, 'session')} can't be merged. Fix or delete the file named above, and run again.")
    if is_reviewed:
        _offer_auto_merge(config)


def _show(space: Workspace, proposed: list[Memory]) -> bool:
    """Show a workspace's proposals, numbered on from `proposed`. Return False if one of them can't be read."""
    output.say(f"Session {space.id}, in {space.places[0]}", bold=True)
    try:
        found = space.proposals()
    except Problem as problem:
        output.warn(str(problem))
        return False
    for memory in found:
        proposed.append(memory)
        _show_one(len(proposed), memory)
    return True


def _show_one(number: int, memory: Memory) -> None:
    reach = "global: every project" if memory.is_global else "this project"
    output.say(f"{number:3}. [{memory.type}, {reach}] {clip(memory.text, memories.MAX_CHARS)}", bold=memory.is_global)
    for label, text in (("why", memory.why), ("quote", memory.quote), ("when", " | ".join(memory.when))):
        if text:
            output.say(f"     {label}: {clip(text, memories.MAX_CHARS)}", dim=True)
    for name in memory.supersedes:
        output.say(f"     supersedes {name}: {clip(merging.text_of(name), 200)}", color="yellow")


def _review(proposed: list[Memory]) -> set[str]:
    """Let the user edit until they are content, and return the paths of the proposals to drop."""
    total, broken = len(proposed), set[int]()
    while True:
        typed = typer.prompt("Numbers to drop, e and a number to edit, or Enter to keep all", "", show_default=False)
        editing = re.match(r"\s*e(?:dit)?", typed, re.I)
        numbers = _numbers(typed[editing.end() :] if editing else typed, total)
        if numbers is None or (editing and not numbers):
            output.warn(f"Give numbers from 1 to {total}, a range such as 1-{total}, or e1. Ctrl-C merges nothing.")
        elif editing:
            broken = broken.difference(numbers) | {n for n in numbers if not _edit(n, proposed[n - 1].path)}
        elif unreadable := broken.difference(numbers):
            output.warn(f"Number {min(unreadable)} can't be read. Edit it again, or drop it.")
        else:
            return {proposed[number - 1].path for number in numbers}


def _numbers(typed: str, total: int) -> list[int] | None:
    """Read numbers and ranges from 1 to `total`. Return None if the answer holds anything else."""
    numbers: list[int] = []
    for word in typed.replace(",", " ").split():
        found = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= total:
            return None
        numbers += range(int(found[1]), int(found[2] or found[1]) + 1)
    return numbers


def _edit(number: int, path: str) -> bool:
    """Open a proposal in the editor, and tell whether its file can still be read."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if subprocess.run(f"{editor} {shlex.quote(path)}", shell=True).returncode:  # As git runs it.
        output.warn(f"The editor ({editor}) failed. Set EDITOR, or edit {path} yourself.")
    try:
        _show_one(number, memories.read(path))
    except Problem as problem:
        output.warn(str(problem))
        return False
    return True


def _offer_auto_merge(config: Settings) -> None:
    offered = state.TOLD.path("auto-merge-offer")
    if config.sources["analysis.auto_merge"] != "default" or os.path.exists(offered) or not sys.stdout.isatty():
        return
    files.write(offered, "")
    if typer.confirm("Keep future memories without this review? You won't be asked again"):
        user_config.change({"analysis.auto_merge": True})
        output.say("`subconscious config analysis.auto_merge false` brings the review back.")
    else:
        output.say("`subconscious config analysis.auto_merge true` does it later.")
