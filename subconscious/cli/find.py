"""search, show, grep and index."""

import os
import time
from typing import Annotated, Any

import typer

from subconscious.cli import given, output, shared
from subconscious.fixes import listing
from subconscious.forget import forgotten
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall import block, excerpts, fff, surroundings
from subconscious.recall import query as queries
from subconscious.recall import search as searching
from subconscious.records import Problem, clip, count
from subconscious.settings import Settings
from subconscious.store import archive, memories, memory_file, retired, scope

KINDS = ("turn", "note", "memory")
Everywhere = Annotated[bool, typer.Option("--all-projects", help="Look in every project, not only this one.")]
Limit = Annotated[int, typer.Option(min=1, max=10_000, help="Most hits to print.")]


def search(
    query: Annotated[list[str], typer.Argument(help="Words to look for.")],
    limit: Limit = 10,
    since: shared.Since = "",
    kind: Annotated[list[str] | None, typer.Option(help="turn, note, memory, fix, or a memory's type.")] = None,
    all_projects: Everywhere = False,
    as_json: output.Json = False,
) -> None:
    """Search past sessions, notes and memories, best first."""

    config, start = shared.ready(), shared.start_date(since)
    kinds = list(map(str.lower, kind or []))
    tags = [f"{'kind' if name in KINDS else 'type'}:{name}" for name in kinds if name != "fix"]

    def work(reader: Reader) -> None:
        for name in tags:
            if name.startswith("type:") and name[5:] not in _TYPES and not reader.tagged([name], limit=1):
                raise Problem(f"--kind takes {', '.join(KINDS)}, fix or a memory's type, not {name[5:]!r}.")
        asked = queries.build(reader, " ".join(query), [], literal=True)
        solved = listing.search(reader, " ".join(query), start)[:limit] if "fix" in kinds else []
        hits = searching.run(reader, asked, limit, tags, start)[: limit - len(solved)] if tags or not kinds else []
        if as_json:
            rows = [{**_fields(hit.item), "score": round(hit.score, 3)} for hit in hits]
            return output.dump([*map(listing.fields, solved), *rows])
        for fix in solved:
            output.say(fix.label + (f", in {fix.episode.places[-1]}" if all_projects else ""), bold=True)
            output.say(output.indent(fix.text))
        for hit in hits:
            where = f", in {hit.item.places[-1]}" if all_projects and hit.item.places else ""
            output.say(block.label(hit.item) + where, bold=True)
            output.say(output.indent(excerpts.excerpt(hit.item, asked, 400) or clip(hit.item.clues, 400)))
        if not (hits or solved):
            output.say("Nothing found" + ("." if all_projects else " in this project. Try --all-projects."))

    shared.reading(config, work, wide=all_projects)


_TYPES = ("pattern", "decision", "learning", "preference", "todo")


def show(
    id: Annotated[str, typer.Argument(help="An id from a note or from search, or the start of a session's id.")],
    all_projects: Everywhere = False,
) -> None:
    """Show an item with the turns around it, or a whole session."""

    config = shared.ready()

    def work(reader: Reader) -> None:
        for fix in [] if reader.has("id:" + id) else listing.with_id(reader, id)[:1]:
            output.say(f"fix, {fix.date}, id {fix.id} (session {fix.episode.session})", bold=True)
            return output.say(listing.in_full(fix))
        for item in with_id(reader, id):
            if item.kind == "retired":
                memory = memories.read(item.source)
                fate = (
                    "Retired"
                    if memory.superseded_by == memory_file.RETIRED
                    else f"Superseded by {memory.superseded_by}"
                )
                return output.say(f"{item.source}\n{fate}. It said: {memory.text}")
            output.say(block.label(item), bold=True)
            output.say(f"{item.source}" + (f" (session {item.session})" if item.session else ""), dim=True)
            return output.say(surroundings.text(item, reader, 6000, with_retired=True))
        for tag in reader.tags_from("session:" + id):
            header, turns = archive.turns_of(tag.removeprefix("session:"))
            if header and reader.scope.allows(header.keys, header.places):
                hidden = forgotten.load()
                output.say(f"session {header.session} ({header.host}) in {header.places[0]}", bold=True)
                said = [turn for turn in turns if not hidden.covers_turn(turn, header)]
                return output.say(
                    "\n".join(f"{given.local_time(t.time)} {t.role}:\n{output.indent(t.text)}" for t in said)
                )
        wider = "" if all_projects else " in this project. --all-projects looks in the others"
        raise Problem(f"Nothing has the id {id!r}{wider}.")

    shared.reading(config, work, wide=all_projects)


def with_id(reader: Reader, prefix: str) -> list[Passage]:
    """Find the one passage whose id is or starts with `prefix`, if there is one."""
    return reader.tagged(["id:" + prefix], limit=1) or reader.tagged(reader.tags_from("id:" + prefix), limit=1)


def retire_passage(item: Passage, config: Settings) -> str:
    """Never volunteer this turn or section of a note again, and return a line that says so."""
    retired.add_ids([item.id, *item.turns])
    if item.kind == "turn":  # A briefing's outline of a session is made anew only when its file has changed.
        os.utime(item.source)
        shared.update(config, with_capture=False)
    return f"Retired {item.kind} {item.id}: {clip(item.typed or item.text or item.clues, 200)}"


def grep(
    pattern: Annotated[str, typer.Argument(help="Exact text, in any letter case.")],
    limit: Limit = 30,
    all_projects: Everywhere = False,
    as_json: output.Json = False,
) -> None:
    """Find an exact string or fragment."""

    config = shared.ready()
    if not pattern.strip() or "\n" in pattern:
        raise Problem("The pattern must be one line of text.")
    visible = scope.Scope(config, shared.here(), wide=all_projects)
    found = fff.grep([pattern], config, visible, 30, limit, enough=limit, warn=output.warn)[:limit]
    if as_json:
        return output.dump(list(map(_fields, found)))
    for item in found:
        output.say(block.label(item), bold=True)
        for line in item.searchable.split("\n"):
            if (position := line.casefold().find(pattern.casefold())) >= 0:
                output.say(output.indent(("…" if position > 80 else "") + clip(line[max(0, position - 80) :], 240)))
    if not found:
        output.say("Nothing found.")


def index(rebuild: Annotated[bool, typer.Option("--rebuild", help="Build the index anew.")] = False) -> None:
    """Archive and index everything that is new. The hooks do this by themselves."""
    from subconscious.analysis import by_hand  # The look-ups beside this command must start fast.
    from subconscious.store import memories

    config, started = shared.ready(), time.monotonic()
    done = shared.update(config, rebuild=rebuild)
    for problem in [*done.problems, *by_hand.unusable_triggers(memories.load_all(lambda problem: None))]:
        output.warn(problem)
    took = f"{time.monotonic() - started:.1f} s"
    output.say(f"Archived {count(done.turns, 'new turn')} and indexed {count(done.sources, 'file')} in {took}.")


def _fields(item: Passage) -> dict[str, Any]:
    return {
        "id": item.id, "text": item.searchable if item.kind != "memory" else item.with_reason, "date": item.date,
        "kind": item.kind, "session_id": item.session or None, "who": item.speaker or item.type or item.title or "user",
        "branch": item.branch or None, "path": item.source,
    }  # fmt: skip
