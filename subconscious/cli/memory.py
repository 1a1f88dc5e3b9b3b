"""remember, retire and memories."""

import difflib
from functools import partial
from typing import Annotated

import typer

from subconscious import log
from subconscious.analysis import by_hand
from subconscious.cli import output, shared
from subconscious.fixes import listing
from subconscious.forget import forgotten
from subconscious.records import Problem, clip
from subconscious.store import memories as store
from subconscious.store import memory_file, scope
from subconscious.store.memories import Memory


def remember(
    text: Annotated[list[str], typer.Argument(help="The fact, best with its reason.")],
    type: Annotated[
        str, typer.Option(help="learning (the default), decision, preference, pattern, todo, or your own.")
    ] = "",
    is_global: Annotated[bool, typer.Option("--global", help="For every project, not only this one.")] = False,
    when: Annotated[
        list[str] | None,
        typer.Option(help="Bring it up at this command, path, glob or error. May be given several times."),
    ] = None,
    before: Annotated[
        list[str] | None,
        typer.Option(help="Hold this command once a turn, with the memory as the reason. May be given several times."),
    ] = None,
    replaces: Annotated[
        str | None, typer.Option(help="The id of a memory that this corrects. Its type and triggers carry over.")
    ] = None,
) -> None:
    """Store a memory directly, with no model."""

    kind = memory_file.type_name(type, otherwise="")
    if type and not kind:
        raise Problem(f"--type must be one word of letters, digits and hyphens, not {clip(type, 40)!r}.")
    config, here = shared.ready(), shared.here()
    old = None if replaces is None else store.find(replaces, visible_memories(scope.Scope(config, here, wide=True)))
    memory = Memory(" ".join(text), kind, is_global=is_global, when=when or [], before=before or [])
    kept = by_hand.remember(memory, here, config, old)
    output.say(f"Remembered as {kept.id}: {kept.path}" if kept is memory else f"Already remembered as {kept.id}.")
    if old:
        output.say(f"It replaces {old.id}: {clip(old.text, 200)}")
    if meant := _meant_type(kind):
        output.warn(f"{kind!r} is now a type of your own. If you meant {meant}, run this again with --type {meant}.")


def _meant_type(kind: str) -> str:
    """The usual type that this one misspells or shortens."""
    if not kind or kind in memory_file.TYPES:
        return ""
    shortened = [usual for usual in memory_file.TYPES if usual.startswith(kind)]
    return next(iter(shortened + difflib.get_close_matches(kind, memory_file.TYPES, cutoff=0.7)), "")


def retire(ids: Annotated[list[str], typer.Argument(help="Ids of memories or fixes, or the start of each.")]) -> None:
    """Stop telling the agent of these memories or fixes. Nothing is erased."""
    config = shared.ready()
    stored = visible_memories(scope.Scope(config, shared.here(), wide=True))
    fixes = {name: shared.reading(config, partial(listing.with_id, prefix=name), wide=True) for name in ids}
    named = {memory.id: memory for memory in (store.find(name, stored) for name in ids if not fixes[name])}
    by_hand.retire([memory for memory in stored if memory.id in named], config)
    for memory in named.values():
        done = "Already retired" if memory.superseded_by else "Retired"
        output.say(f"{done} {memory.id}: {clip(memory.text, 200)}")
    for fix in (fix for found in fixes.values() for fix in found):
        listing.retire(fix)
        output.say(f"Retired fix {fix.id}: {fix.text}")


def memories(
    words: Annotated[list[str] | None, typer.Argument(help="Only memories that hold all of these.")] = None,
    type: Annotated[str, typer.Option(help="Only this type.")] = "",
    is_global: Annotated[bool, typer.Option("--global", help="Only global ones.")] = False,
    superseded: Annotated[bool, typer.Option("--superseded", help="Include superseded and retired ones.")] = False,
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


def _kind(memory: Memory) -> str:
    marks = [memory.type, "global"] if memory.is_global else [memory.type]
    if memory.superseded_by:
        marks.append("retired" if memory.superseded_by == memory_file.RETIRED else "superseded")
    return ", ".join(marks)


def _fields(memory: Memory) -> dict[str, object]:
    return {
        "id": memory.id, "type": memory.type, "text": memory.text, "why": memory.why, "global": memory.is_global,
        "path": memory.path, "date": memory.date[:10], "session_id": memory.session or None,
        "superseded_by": memory.superseded_by or None, "when": memory.when, "before": memory.before,
        "told": memory.told, "brief": memory.brief, "promoted": memory.promoted,
    }  # fmt: skip
