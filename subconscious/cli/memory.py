"""remember, memories, merge, guidance and forget."""

import re
from collections import Counter
from typing import Annotated

import typer

from subconscious import log
from subconscious.analysis import merge as merging
from subconscious.cli import output, shared
from subconscious.index.reader import Reader
from subconscious.recall import briefing
from subconscious.records import Problem, clip, count
from subconscious.store import forgotten, memory_file, scope, workspaces
from subconscious.store import memories as store
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Workspace
from subconscious.upkeep import forget as forgetting
from subconscious.upkeep import refresh


def remember(
    text: Annotated[list[str], typer.Argument(help="The fact, best with its reason.")],
    type: Annotated[str, typer.Option(help="decision, learning, preference, pattern, todo, or your own.")] = "learning",
    is_global: Annotated[bool, typer.Option("--global", help="For every project, not only this one.")] = False,
) -> None:
    """Store a memory directly, with no model."""

    if not (kind := memory_file.type_name(type, otherwise="")):
        raise Problem(f"--type must be one word of letters, digits and hyphens, not {clip(type, 40)!r}.")
    memory = memory_file.Memory(" ".join(text), kind, is_global=is_global)
    name, new = merging.remember(memory, shared.here(), shared.ready())
    output.say(f"Remembered as {name}: {memory.path}" if new else f"Already remembered as {name}.")


def memories(
    words: Annotated[list[str] | None, typer.Argument(help="Only memories that hold all of these.")] = None,
    type: Annotated[str, typer.Option(help="Only this type.")] = "",
    is_global: Annotated[bool, typer.Option("--global", help="Only global ones.")] = False,
    superseded: Annotated[bool, typer.Option("--superseded", help="Include superseded ones.")] = False,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Include other projects'.")] = False,
    as_json: output.Json = False,
) -> None:
    """List this project's memories and the global ones."""

    found = [
        memory
        for memory in visible_memories(scope.Scope(shared.ready(), shared.here(), wide=all_projects))
        if (superseded or not memory.superseded_by)
        and (not type or memory.type == memory_file.type_name(type, otherwise=""))
        and (memory.is_global or not is_global)
        and all(word.casefold() in memory.all_text.casefold() for word in words or [])
    ]
    if as_json:
        return output.dump([_fields(memory) for memory in found])
    if not found:
        filtered = words or type or is_global
        return output.say("No memory matches." if filtered else "No memories. `subconscious remember TEXT` stores one.")
    output.table(("id", "date", "type", "text"), ((m.id, m.date[:10], _kind(m), clip(m.text, 200)) for m in found))


def visible_memories(visible: scope.Scope) -> list[Memory]:

    def complain(problem: Problem) -> None:
        log.write("command", str(problem))
        output.warn(str(problem))

    hidden = forgotten.load()
    found = [m for m in store.load_all(complain) if visible.allows(m.keys, m.places) and not hidden.covers_memory(m)]
    return sorted(found, key=lambda memory: memory.date)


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
        output.say(f"{len(proposed):3}. [{_kind(memory)}] {memory.text}")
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


def guidance() -> None:
    """Show where the last session left off, and the open TODOs."""

    def work(reader: Reader) -> None:
        if ending := briefing.left_off(reader):
            output.say(f"Last session ({ending[1]})", bold=True)
            output.say(output.indent(ending[2]))
        elif analysed := _last_analysed(reader.scope):  # A recording, say, which no briefing speaks of.
            output.say(f"Last analysed ({analysed.created[:10]}, {analysed.id})", bold=True)
            output.say(output.indent(analysed.summary))
        else:
            output.say("No earlier session here.", bold=True)
        for title, name in (("Open TODOs", "todo"), ("Preferences", "preference")):
            if found := briefing.of_type(reader, name, 50):
                output.say(title, bold=True)
                output.say("\n".join(f"  {item.id}  {item.date}  {clip(item.text, 300)}" for item in found))

    shared.reading(shared.ready(), work)


def _last_analysed(visible: scope.Scope) -> Workspace | None:

    return next((s for s in workspaces.every()[::-1] if s.summary and visible.allows(s.keys, s.places)), None)


def forget(
    target: Annotated[str, typer.Argument(help="A memory's, item's or session's id, a project's path, or text.")],
    memory: Annotated[bool, typer.Option("--memory", help="TARGET is a memory's id.")] = False,
    session: Annotated[bool, typer.Option("--session", help="TARGET is a session's id.")] = False,
    project: Annotated[bool, typer.Option("--project", help="TARGET is a project's path or name.")] = False,
    text: Annotated[
        bool, typer.Option("--text", help="TARGET is text, even if it looks like an id or a path.")
    ] = False,
    yes: output.Yes = False,
) -> None:
    """Remove something from every place where it is kept, for good. It shows what matches first."""

    config = shared.ready()
    kinds = [
        name for name, on in (("memory", memory), ("session", session), ("project", project), ("text", text)) if on
    ]
    if len(kinds) > 1:
        raise Problem("Give only one of --memory, --session, --project and --text.")
    with output.progress() as progress:
        refresh.run(config, progress=progress)
    plan = forgetting.plan(target, "".join(kinds), config)
    if plan.matches:
        output.table(("kind", "id", "text"), plan.matches[:30])
    totals = ", ".join(f"{kind}: {number:,}" for kind, number in Counter(match[0] for match in plan.matches).items())
    output.say(
        f"Forgetting {plan.what}. Matches: {totals or 'none now; it will be left out if it comes up'}.", bold=True
    )
    output.confirm("Forget it for good?", yes)
    forgetting.carry_out(plan, config)
    output.say("Forgotten. The host's own transcripts and your note files were not edited.")


def _kind(memory: Memory) -> str:
    return memory.type + ", global" * memory.is_global + ", superseded" * bool(memory.superseded_by)


def _fields(memory: Memory) -> dict[str, object]:
    return {
        "id": memory.id, "type": memory.type, "text": memory.text, "why": memory.why, "global": memory.is_global,
        "path": memory.path, "date": memory.date[:10], "session_id": memory.session or None,
        "superseded_by": memory.superseded_by or None,
    }  # fmt: skip
