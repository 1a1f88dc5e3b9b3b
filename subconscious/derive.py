"""Bring all that is derived from the archive, memories and notes up to date: index, fixes, triggers, briefing."""

from collections.abc import Collection, Iterator
from contextlib import closing

from subconscious.briefing import preparation
from subconscious.fixes import casebook, learning
from subconscious.forget.forgotten import Forgotten
from subconscious.index import layout, passage, stale, writer
from subconscious.index.loading import Loader
from subconscious.index.manifest import Entry
from subconscious.records import Turn
from subconscious.store import archive
from subconscious.triggers import firing, holding


def update(
    loader: Loader, progress: writer.Progress, among: Collection[str] | None, rebuild: Collection[str] | None
) -> writer.Update:
    """Update each shard that needs it. The caller holds the store lock; `Writer.changes` explains the arguments."""
    index = writer.Writer(loader, progress)
    with layout.Watch(), closing(index.changes(among, rebuild)) as changes:
        for change in changes:
            _learn_from_sessions(change, loader.forgotten)
            _learn_from_memories(change)
            preparation.prepare(change, loader.forgotten)
    if among is None:  # A repository also moves on while none of its sessions does.
        for shard in layout.shards(loader.settings, None):
            stale.update(shard.folder, {})
    holding.mark(loader.settings)
    return index.result


def _learn_from_sessions(change: writer.Change, hidden: Forgotten) -> None:
    """Update the fixes, and the sample of actions by which a trigger is seen to fire too widely."""
    paths = [entry.path for entry in (*change.changed, *change.gone) if entry.kind == "turn"]
    if not paths:
        return
    lessons, recent = dict[str, casebook.Lesson | None].fromkeys(paths), firing.Recent(change.shard.folder)
    recent.drop(paths)
    for path, header, turns in _read([entry for entry in change.changed if entry.kind == "turn"], hidden):
        lessons[path] = learning.lesson(header, turns)
        recent.add(path, turns)
    recent.save()
    learning.learn(change.shard.folder, lessons)


def _learn_from_memories(change: writer.Change) -> None:
    """Update the triggers, the rules that stop a fix, and the files by which a memory goes stale."""
    memories = dict[str, passage.Passage | None].fromkeys(entry.path for entry in change.gone if entry.kind == "memory")
    for entry in change.changed:
        if entry.kind == "memory":
            memories[entry.path] = passage.decode(entry.memory.encode()) if entry.memory else None
    if memories:
        learning.note_rules(change.shard.folder, {path: one.text if one else "" for path, one in memories.items()})
        firing.save(change.shard.folder, memories)
    stale.update(change.shard.folder, memories)


def _read(entries: list[Entry], hidden: Forgotten) -> Iterator[tuple[str, archive.Header, list[Turn]]]:
    """Of an older session in which nothing failed or was refused, only the user's words are parsed."""
    newest_first = sorted((entry for entry in entries if not entry.problem), key=lambda entry: entry.last, reverse=True)
    for rank, entry in enumerate(newest_first):
        with open(entry.path, "rb") as file:
            data = file.read()
        is_eventful = rank < casebook.RECENT_SESSIONS or b"Z error " in data or b"Z refused " in data
        header = archive.parse_header(data, entry.path)
        turns = [turn for _, turn in archive.parse_turns(data, only="" if is_eventful else "user")]
        yield entry.path, header, hidden.kept(turns, header)
