"""Carry out the forget list, here or on a machine that it was synced to. The caller holds the store lock."""

import functools
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from subconscious import files, log, state
from subconscious.index import damage, discarding, layout, manifest, writer
from subconscious.index.loading import Loader
from subconscious.index.manifest import Entry
from subconscious.records import Problem, Record
from subconscious.settings import Settings
from subconscious.store import archive, forgotten, mailbox, memories
from subconscious.store.forgotten import Forgotten
from subconscious.store.scope import EVERYWHERE
from subconscious.upkeep import prepare, reach, residue, strays


class _Applied(Record):
    def __init__(self) -> None:
        self.entries: list[str] = []
        self.rebuild: list[str] = []  # shards that an unfinished run has begun on

    def save(self) -> None:
        files.write_json(state.FORGETS_APPLIED.path(), self)


@dataclass
class _Affected:
    """The sources that hold something forgotten, and the sessions among them."""

    sources: list[Entry] = field(default_factory=list)
    sessions: set[str] = field(default_factory=set)


def apply_new(settings: Settings, hidden: Forgotten, *, with_strays: bool = False) -> None:
    """An entry counts as applied only at the end, so an interrupted run is simply repeated.

    `with_strays` also looks for what a sync may bring at any time, which takes a walk through every project.
    """
    applied = _Applied.of(files.read_json(state.FORGETS_APPLIED.path()))
    new = {name: hidden.entries[name] for name in hidden.entries.keys() - set(applied.entries)}
    if new or applied.rebuild:
        _apply(settings, hidden, new, applied)
    elif with_strays and hidden.entries:
        scrub(strays.find(), hidden)


def _apply(settings: Settings, hidden: Forgotten, new: dict[str, forgotten.Entry], applied: _Applied) -> None:
    """Recall stops giving it before an entry is first saved, so whenever this is killed, it is hidden or not begun."""

    def is_concerned(keys: list[str]) -> bool:
        return any(entry.concerns(keys) for entry in new.values())

    concerned = reach.of(settings, is_concerned)
    affected = _find(concerned, hidden, Forgotten(new))
    shards = {*applied.rebuild, *(concerned.shards or ()), *(source.shard for source in affected.sources)}
    applied.rebuild = sorted(shards | {layout.SHARED} if is_concerned([EVERYWHERE]) else shards)
    applied.save()

    if concerned.shards is None:
        discarding.discard(layout.folder(settings))
    discarding.discard_others(settings, unused_s=0)
    mailbox.sweep(settings, everything=True)
    outdated = residue.drop_session_records(concerned, affected.sessions, hidden)
    _update_index(settings, hidden, again=affected.sources + outdated)
    for name, entry in new.items():
        if not os.path.exists(f"{forgotten.folder()}/{name}"):
            forgotten.save(entry)

    residue.scrub(settings, hidden, is_concerned)
    # The archive goes last, because a repeated run learns from it what else was made from these turns.
    paths = [source.path for kind in ("memory", "turn") for source in affected.sources if source.kind == kind]
    scrub([*strays.find(), *paths], hidden)
    _update_index(settings, hidden, again=[source for source in affected.sources if not os.path.exists(source.path)])
    _update_index(settings, hidden, rebuild=applied.rebuild)  # Deleted documents stay in a shard's files until then.
    applied.entries, applied.rebuild = sorted(hidden.entries), []
    applied.save()


def _find(concerned: reach.Reach, hidden: Forgotten, new: Forgotten) -> _Affected:
    """This adds to `hidden` what the entries don't name: another machine can't have known this one's turns."""
    affected, unnamed = _Affected(), set[str]()
    for source in concerned.of_kind("turn"):
        try:
            header, turns = archive.read(source.path)
        except FileNotFoundError:
            affected.sources.append(source)
        except Problem:
            affected.sources += [source] if strays.names_or_holds(source.path, hidden) else []
        else:
            gone = {turn.id for turn in turns}.difference(turn.id for turn in hidden.kept(turns, header))
            if gone:
                affected.sources.append(source)
                affected.sessions.add(header.session)
                unnamed |= gone - hidden.items
    hidden.items |= unnamed
    takes_derived = any(entry.phrases for entry in new.entries.values())

    for source in concerned.of_kind("memory"):
        try:
            memory = memories.read(source.path)
        except Problem:
            affected.sources += [source] if strays.names_or_holds(source.path, hidden) else []
            continue
        if hidden.covers_memory(memory) or (takes_derived and not unnamed.isdisjoint(memory.turns)):
            hidden.items.add(memory.id)
            affected.sources.append(source)

    names_a_note = any(item.startswith("n") for item in new.items)
    notes = concerned.of_kind("note")
    affected.sources += [note for note in notes if names_a_note or strays.holds_text(note.path, new, note.keys)]
    return affected


def _update_index(
    settings: Settings, hidden: Forgotten, *, again: Collection[Entry] = (), rebuild: Collection[str] = ()
) -> None:
    """Index these sources `again` from their start. With no usable index, the next refresh builds a clean one."""
    top = layout.folder(settings)
    if not (again or rebuild) or not os.path.exists(top):
        return
    try:
        with manifest.opened(settings, writing=True) as known:
            for source in filter(None, [known.get(source.path) for source in again]):
                source.stamp, source.settled, source.start = "", manifest.Settled(), None
                known.put(source)
            known.commit()
        derive = functools.partial(prepare.derive, settings, hidden)
        with damage.Watch():
            updater = writer.Writer(Loader(settings, hidden), derive, lambda stage, done, total: None)
            updater.update([source.path for source in again if source.kind == "turn"], rebuild)
    except (damage.Unusable, FileNotFoundError):
        log.write("index", "the index was deleted or damaged while forgetting; rebuilding it")
        discarding.discard(top)
    for name in rebuild:  # What a killed update may have left of a shard that is gone by now.
        files.remove(f"{top}/{name}.old")
        files.remove(f"{top}/{name}.new")


def scrub(paths: Iterable[str], hidden: Forgotten) -> None:
    """Take what is forgotten out of these archive files and memories."""
    for path in paths:
        try:
            if path.startswith(archive.folder() + "/"):
                _scrub_archive(path, hidden)
            elif hidden.covers_memory(memories.read(path)):
                files.remove(path)
        except FileNotFoundError:
            continue  # A sync tool has just moved it.
        except Problem:  # A file that can't be parsed must not become a hiding place.
            if strays.names_or_holds(path, hidden):
                files.remove(path)


def _scrub_archive(path: str, hidden: Forgotten) -> None:
    header, turns = archive.read(path)
    kept = hidden.kept(turns, header)
    if len(kept) == len(turns):
        return
    files.remove(state.SUMMARY.path(header.session))
    if kept:
        archive.write(path, header, kept)
        return
    files.remove(path)
    if not os.listdir(os.path.dirname(path)):
        os.rmdir(os.path.dirname(path))
