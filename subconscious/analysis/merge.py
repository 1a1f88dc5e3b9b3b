"""Move proposed memories into the store. Every step can be repeated, so an interrupted merge is just run again."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field

from subconscious import files, locks, refresh, state
from subconscious.analysis import proposals, request
from subconscious.forget import erase, forgotten
from subconscious.index.reader import Reader
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import memories, projects, scope, workspaces
from subconscious.store.memories import Memory
from subconscious.text import terms


@dataclass
class Merged:
    added: list[Memory] = field(default_factory=list)
    superseded: list[Memory] = field(default_factory=list)


def merge(spaces: list[workspaces.Workspace], settings: Settings, dropped: Collection[str] = ()) -> Merged:
    done = store(spaces, settings, dropped)
    workspaces.publish()
    return done


def store(spaces: list[workspaces.Workspace], settings: Settings, dropped: Collection[str] = ()) -> Merged:
    """Store the proposals. Those at the `dropped` paths go first, so that repeating a merge can't bring them in."""
    done = Merged()
    with locks.Held(state.STORE):
        for path in dropped:
            files.remove(path)
        hidden = bring_up_to_date(settings)
        for space in filter(None, (workspaces.load(space.id) for space in spaces)):
            if (space.status, space.shelf) == ("dropped", workspaces.OPEN):
                space.move(workspaces.DONE)
            if not space.awaits_merge:
                continue
            reader, proposed = reader_for(settings, space.project), space.proposals()
            for memory in proposed:
                if space.was_edited(memory):
                    redact(memory, settings)
                if not hidden.covers_memory(memory):
                    _keep(memory, reader, done)
            space.status, space.proposed = "merged", len(proposed)
            space.save()
            space.move(workspaces.DONE)
        if done.added or done.superseded:
            refresh.reindex(settings, hidden, among=(), clean=[memory.path for memory in done.added])
    return done


def _keep(memory: Memory, reader: Reader, done: Merged) -> None:
    """Save a memory unless it has a twin, also among this merge's additions, which the index doesn't know yet."""
    retired = {old.id for old in done.superseded}
    twin = next((m.id for m in done.added if m.id not in retired and _is_twin(memory, m.text, m.keys)), "")
    if not twin and (stored := stored_twin(memory, reader)):
        twin = stored.id
    if not twin or twin in memory.supersedes:
        twin = memory.id
        if not os.path.exists(memories.path_for(memory.id)):
            memories.save(memory)
            done.added.append(memory)
    for name in memory.supersedes:
        paths = [old.source for old in reader.tagged(["id:" + name], ["kind:memory"], limit=10)]
        paths += [old.path for old in done.added if old.id == name and name not in retired]
        for path in paths or _staged_paths(name):
            if memory.is_global or not memories.read(path).is_global:  # Either may have been edited.
                done.superseded.append(memories.mark_superseded(path, twin))


def not_stored(found: list[Memory], reader: Reader) -> list[Memory]:
    """Leave out repeats of stored memories, unless they supersede another, and what was superseded since."""
    fresh = [m for m in found if not (twin := stored_twin(m, reader)) or set(m.supersedes) - {twin.id}]
    return [memory for memory in fresh if not _was_retired(memory, reader)]


def stored_twin(memory: Memory, reader: Reader) -> Memory | None:
    """Find a stored memory that says the same."""
    weights = dict.fromkeys(terms.of(memory.text), 1.0)
    for other in reader.best(weights, 20, having=request.own_memories(reader), postings=10**9):
        if _is_twin(memory, other.text, other.keys):
            return memories.read(other.source)
    return None


def _is_twin(memory: Memory, text: str, keys: list[str]) -> bool:
    reaches = scope.EVERYWHERE in keys or (not memory.is_global and (not memory.project or {*keys} & {*memory.project}))
    return bool(reaches) and proposals.fact(memory.text) == proposals.fact(text)


def _was_retired(memory: Memory, reader: Reader) -> bool:
    """Analysing a session again must not revive a decision that was reversed later."""
    retired = reader.tagged(["from:" + turn for turn in memory.turns], ["kind:retired"], limit=50)
    return any(
        proposals.fact(old.text) == proposals.fact(memory.text) or (old.type, old.quote) == (memory.type, memory.quote)
        for old in memories.load_all(lambda problem: None, [item.source for item in retired])
    )


def text_of(name: str) -> str:
    """Find the text of a stored or staged memory, whose file may have been renamed."""
    for paths in ([memories.path_for(name), *_staged_paths(name)], None):
        for memory in memories.load_all(lambda problem: None, paths):
            if memory.id == name:
                return memory.text
    return "(deleted)"


def _staged_paths(name: str) -> list[str]:
    folders = [files.home(workspaces.OPEN, space, "proposed") for space in files.names(files.home(workspaces.OPEN))]
    return [path for folder in folders if os.path.exists(path := memories.path_for(name, folder))]


def bring_up_to_date(settings: Settings) -> forgotten.Forgotten:
    erase.apply_new(settings, hidden := forgotten.load())
    refresh.reindex(settings, hidden, among=())
    return hidden


def reader_for(settings: Settings, project: projects.Project) -> Reader:
    return Reader(settings, scope.Scope(settings, project))


def redact(memory: Memory, settings: Settings) -> None:
    memory.text, memory.why, memory.quote = (
        redactor.redact(t, settings) for t in (memory.text, memory.why, memory.quote)
    )
    memory.cues = [redactor.redact(cue, settings) for cue in memory.cues]
    memory.when = [redactor.redact(trigger, settings) for trigger in memory.when]
    memory.before = [redactor.redact(command, settings) for command in memory.before]
