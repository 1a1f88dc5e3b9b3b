"""remember, retire, promote and memories."""

import difflib
import os
import sys
from collections import Counter
from datetime import date
from functools import partial
from typing import Annotated

import typer

from subconscious import days, log
from subconscious.analysis import by_hand, promotion
from subconscious.cli import find, output, shared
from subconscious.fixes import listing
from subconscious.forget import forgotten
from subconscious.index import layout
from subconscious.index import stale as staleness
from subconscious.records import Problem, clip, count, timestamp
from subconscious.settings import Settings
from subconscious.store import memories as store
from subconscious.store import memory_file, scope
from subconscious.store.memories import Memory

_WORTH_PROMOTING = 3  # tellings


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
    alike = [] if old else shared.reading(config, partial(by_hand.alike, memory.text))
    for other in alike:
        output.say(f"It may repeat or contradict {other.id}: {clip(other.text, 200)}", color="yellow")
        if not old and other.is_global <= is_global and _is_watched() and typer.confirm("Replace that one?"):
            old = other
    kept = by_hand.remember(memory, here, config, old)
    output.say(f"Remembered as {kept.id}: {kept.path}" if kept is memory else f"Already remembered as {kept.id}.")
    if old:
        output.say(f"It replaces {old.id}: {clip(old.text, 200)}")
        _say_if_promoted(old)
    elif alike and not _is_watched():
        output.say(f"If an older one no longer holds, take it out: subconscious retire {alike[0].id}")
    if meant := _meant_type(kind):
        output.warn(f"{kind!r} is now a type of your own. If you meant {meant}, run this again with --type {meant}.")


def _say_if_promoted(old: Memory) -> None:
    if old.promoted:
        output.say("It was promoted, so AGENTS.md or CLAUDE.md still has it. Take it out there too.", color="yellow")


def _is_watched() -> bool:
    return output.can_ask() and sys.stdout.isatty()


def _meant_type(kind: str) -> str:
    """The usual type that this one misspells or shortens."""
    if not kind or kind in memory_file.TYPES:
        return ""
    shortened = [usual for usual in memory_file.TYPES if usual.startswith(kind)]
    return next(iter(shortened + difflib.get_close_matches(kind, memory_file.TYPES, cutoff=0.7)), "")


def retire(
    ids: Annotated[list[str], typer.Argument(help="Ids of memories, fixes, turns or notes, or the start of each.")],
) -> None:
    """Stop telling the agent of these memories, fixes, turns or notes. Nothing is erased."""
    config = shared.ready()
    stored = visible_memories(scope.Scope(config, shared.here(), wide=True))
    named, fixes, passages = {}, [], []
    for name in ids:
        if found := shared.reading(config, partial(listing.with_id, prefix=name), wide=True):
            fixes += found
        elif any(memory.id.startswith(name) for memory in stored):
            memory = store.find(name, stored)
            named[memory.id] = memory
        elif items := shared.reading(config, partial(find.with_id, prefix=name), wide=True):
            passages += [item for item in items if item.kind in ("turn", "note")]
        else:
            raise Problem(f"No memory, fix, turn or note has the id {name!r}. `subconscious search` gives ids.")
    by_hand.retire([memory for memory in stored if memory.id in named], config)
    for memory in named.values():
        done = "Already retired" if memory.superseded_by else "Retired"
        output.say(f"{done} {memory.id}: {clip(memory.text, 200)}")
        _say_if_promoted(memory)
    for fix in fixes:
        listing.retire(fix)
        output.say(f"Retired fix {fix.id}: {fix.text}")
    for item in passages:
        output.say(find.retire_passage(item, config))


def promote(
    ids: Annotated[list[str], typer.Argument(help="Ids of this project's memories, or the start of each.")],
    yes: output.Yes = False,
) -> None:
    """Copy memories into the repository's AGENTS.md or CLAUDE.md, for teammates and every other agent."""
    config, here = shared.ready(), shared.here()
    stored = visible_memories(scope.Scope(config, here, wide=True))
    chosen = [store.find(name, stored) for name in ids]
    change = promotion.plan(chosen, here, config)
    if change.lines:
        output.say(f"{change.path} {'gets' if os.path.exists(change.path) else 'is created with'}:", bold=True)
        for line in change.added():
            output.say(f"+ {line}", color="green")
        output.confirm("Write that?", yes)
    promotion.carry_out(change, chosen, config)
    output.say("Written. Commit it to share it." if change.lines else f"{change.path} already has that.")
    if promotion.claude_misses(change.path, here.worktree):
        output.say("Claude Code reads CLAUDE.md. Add the line `@AGENTS.md` there, so that it gets these too.")


def memories(
    words: Annotated[list[str] | None, typer.Argument(help="Only memories that hold all of these.")] = None,
    type: Annotated[str, typer.Option(help="Only this type.")] = "",
    is_global: Annotated[bool, typer.Option("--global", help="Only global ones.")] = False,
    superseded: Annotated[bool, typer.Option("--superseded", help="Include superseded and retired ones.")] = False,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Include other projects'.")] = False,
    stale: Annotated[bool, typer.Option("--stale", help="Only those that name a file which is gone.")] = False,
    as_json: output.Json = False,
) -> None:
    """List this project's memories and the global ones."""

    config, here = shared.ready(), shared.here()
    visible = visible_memories(scope.Scope(config, here, wide=all_projects))
    for problem in by_hand.unusable_triggers(visible):
        output.warn(problem)
    gone = _stale(visible, config)
    found = [
        memory
        for memory in visible
        if (superseded or not memory.superseded_by)
        and (not type or memory.type == memory_file.type_name(type, otherwise=""))
        and (memory.is_global or not is_global)
        and (memory.id in gone or not stale)
        and all(word.casefold() in memory.all_text.casefold() for word in words or [])
    ]
    given = Counter(name for row in log.read_activity() for name in set(row.get("ids", ())))
    if as_json:
        return output.dump([_fields(m) | {"given": given[m.id], "stale": gone.get(m.id)} for m in found])
    if not found:
        filtered = words or type or is_global or stale
        return output.say("No memory matches." if filtered else "No memories. `subconscious remember TEXT` stores one.")
    rows = ((m.id, _age(m), m.told, given[m.id], _kind(m), _text(m, gone.get(m.id))) for m in found)
    output.table(("id", "age", "told", "given", "type", "text"), rows)
    if often := [memory.id for memory in found if _is_for_the_team(memory, here.keys)]:
        rules = f"You have told {count(len(often), 'rule')} {_WORTH_PROMOTING} times or more."
        output.say(f"{rules} To give your team and every agent the same: subconscious promote {' '.join(often)}")


def _stale(among: list[Memory], config: Settings) -> dict[str, str]:
    """Name the file that each stale memory misses in this checkout."""
    here, current = shared.here(), [memory.id for memory in among if not memory.superseded_by]
    if not current:
        return {}
    return shared.reading(config, lambda _: staleness.among(current, layout.folders_of(config, here), here.worktree))


def _is_for_the_team(memory: Memory, keys: list[str]) -> bool:
    is_own = not (memory.is_global or memory.promoted or memory.superseded_by or set(keys).isdisjoint(memory.project))
    return is_own and memory.told >= _WORTH_PROMOTING


def _age(memory: Memory) -> str:
    try:
        age = date.fromisoformat(days.local(timestamp())) - date.fromisoformat(days.local(memory.date))
    except ValueError:  # A date that was typed by hand may name no day.
        return days.local(memory.date)
    return f"{max(age.days, 0)}d"


def _text(memory: Memory, missing: str | None) -> str:
    remarks = [f"stale: {missing} is gone"] if missing else []
    remarks += [f"holds: {', '.join(memory.before)}"] if memory.before else []
    return clip(memory.text, 200) + "".join(f" ({remark})" for remark in remarks)


def visible_memories(visible: scope.Scope) -> list[Memory]:
    """Read the memories in this scope from their files, oldest first, and warn of each file that is broken."""

    def complain(problem: Problem) -> None:
        log.write("command", str(problem))
        output.warn(str(problem))

    hidden = forgotten.load()
    found = [m for m in store.load_all(complain) if visible.allows(m.keys, m.places) and not hidden.covers_memory(m)]
    return sorted(found, key=lambda memory: memory.date)


def _kind(memory: Memory) -> str:
    marks = [memory.type, "global"] if memory.is_global else [memory.type]
    marks += ["promoted"] * memory.promoted + ["not briefed"] * (not memory.brief)
    if memory.superseded_by:
        marks.append("retired" if memory.superseded_by == memory_file.RETIRED else "superseded")
    return ", ".join(marks)


def _fields(memory: Memory) -> dict[str, object]:
    return {
        "id": memory.id, "type": memory.type, "text": memory.text, "why": memory.why, "global": memory.is_global,
        "path": memory.path, "date": days.local(memory.date), "session_id": memory.session or None,
        "superseded_by": memory.superseded_by or None, "when": memory.when, "before": memory.before,
        "told": memory.told, "brief": memory.brief, "promoted": memory.promoted,
    }  # fmt: skip
