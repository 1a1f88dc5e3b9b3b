"""Move proposed memories into the store. Every step can be repeated, so an interrupted merge is just run again."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field

from subconscious import files
from subconscious.passes import proposals, upkeep
from subconscious.recall import index, terms
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import forgotten, locks, memories, project, redaction, scope, workspaces
from subconscious.store.memories import Memory


@dataclass
class Merged:
    added: list[Memory] = field(default_factory=list)
    superseded: list[Memory] = field(default_factory=list)


def merge(spaces: list[workspaces.Workspace], settings: Settings, dropped: Collection[str] = ()) -> Merged:
    done = Merged()
    with locks.locked(locks.STORE, upkeep.LOCK_WAIT_S):
        hidden, clean = forgotten.load(), []
        upkeep.reindex(settings, hidden)
        for space in filter(None, (workspaces.load(space.id) for space in spaces)):
            if not space.awaits_merge:
                continue
            reader = _reader(settings, project.Project(space.places[0], "", "", space.keys))
            proposed = [m for m in space.proposals() if m.id not in dropped and not hidden.covers_memory(m)]
            for memory in proposed:
                if space.was_edited(memory):
                    _redact(memory, settings)
                target = f"{memories.folder()}/{os.path.basename(memory.path)}"
                twin = next((m.id for m in done.added if _is_twin(memory, m.text, m.keys)), "") or _stored(
                    memory, reader
                )
                if not os.path.exists(target) and (not twin or twin in memory.supersedes):
                    clean.append(memories.save(memory))
                    done.added.append(memory)
                    twin = ""
                for old in reader.tagged(["id:" + name for name in memory.supersedes], ["kind:memory"], limit=50):
                    memories.mark_superseded(old.source, twin or memory.id)
                    done.superseded.append(memories.read(old.source))
            space.status = "merged"
            space.save()
            space.move(workspaces.DONE)
        upkeep.reindex(settings, hidden, clean=clean)
    workspaces.publish()
    return done


def remember(memory: Memory, place: project.Project, settings: Settings) -> tuple[str, bool]:
    """Store one directly. Returns its id, and whether it is new."""
    if not memory.text.strip() or len(memory.text) > memories.MAX_CHARS:
        raise Problem(f"A memory must have from 1 to {memories.MAX_CHARS:,} characters. Longer text belongs in a note.")
    if scope.matches(settings.exclude, place.places):
        raise Problem(f"{place.folder} is in `exclude`, so nothing is kept for it.")
    _redact(memory, settings)
    memory.project, memory.places = place.keys, place.places
    with locks.locked(locks.STORE, upkeep.LOCK_WAIT_S):
        if (hidden := forgotten.load()).covers_text(memory.all_text):
            raise Problem("That holds text that you asked to forget, so it was not stored. Say it in other words.")
        upkeep.reindex(settings, hidden)
        if twin := _stored(memory, _reader(settings, place)):
            return twin, False
        upkeep.reindex(settings, hidden, clean=[memories.save(memory)])
    return memory.id, True


def text_of(name: str) -> str:
    try:
        return memories.read(f"{memories.folder()}/{files.safe_name(name)}.md").text
    except Problem:
        return "(renamed or deleted)"


def not_stored(found: list[Memory], reader: index.Reader) -> list[Memory]:
    """Without repeats of stored memories, unless they supersede another."""
    return [m for m in found if not (twin := _stored(m, reader)) or set(m.supersedes) - {twin}]


def _stored(memory: Memory, reader: index.Reader) -> str:
    """The id of a stored memory that says the same."""
    own = ["key:" + key for key in (*reader.scope.project.keys, scope.EVERYWHERE)]
    weights = dict.fromkeys(terms.of(memory.text), 1.0)
    for other in reader.best(weights, 8, having=[["kind:memory"], own], postings=10**9):
        if _is_twin(memory, other.text.partition("\nWhy: ")[0], other.keys):
            return other.id
    return ""


def _is_twin(memory: Memory, text: str, keys: list[str]) -> bool:
    reaches = scope.EVERYWHERE in keys or (not memory.is_global and (not memory.project or {*keys} & {*memory.project}))
    return bool(reaches) and proposals.same_fact(memory.text, text)


def _reader(settings: Settings, place: project.Project) -> index.Reader:
    return index.Reader(settings, scope.Scope(settings, place))


def _redact(memory: Memory, settings: Settings) -> None:
    memory.text, memory.why, memory.quote = (
        redaction.redact(t, settings) for t in (memory.text, memory.why, memory.quote)
    )
    memory.cues = [redaction.redact(cue, settings) for cue in memory.cues]
