"""Carry out the forget list, here or on a machine that it was synced to. The caller holds the store lock."""

import glob
import json
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from subconscious import derive, files, log, state
from subconscious.forget import forgotten, holdings, strays
from subconscious.forget.forgotten import Forgotten
from subconscious.forget.holdings import Reach
from subconscious.index import layout, manifest
from subconscious.index.loading import Loader
from subconscious.index.manifest import Entry
from subconscious.records import Problem, Record
from subconscious.settings import Settings
from subconscious.store import archive, mailbox, memories, workspaces
from subconscious.store.scope import EVERYWHERE
from subconscious.store.workspaces import Workspace
from subconscious.triggers import holding


class _Applied(Record):
    """The entries that this machine has finished erasing."""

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


def carry_out(entry: forgotten.Entry, settings: Settings) -> Forgotten:
    """Add an entry to the forget list, erase what it covers, and return the list."""
    hidden = Forgotten(forgotten.load().entries | {entry.name: entry})
    apply_new(settings, hidden)
    return hidden


def apply_new(settings: Settings, hidden: Forgotten, *, with_strays: bool = False) -> None:
    """Erase what this machine has not yet erased. An entry counts only at the end, so a killed run is repeated.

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

    concerned = holdings.reach(settings, is_concerned)
    affected = _find(concerned, hidden, Forgotten(new))
    shards = {*applied.rebuild, *(concerned.shards or ()), *(source.shard for source in affected.sources)}
    applied.rebuild = sorted(shards | {layout.SHARED} if is_concerned([EVERYWHERE]) else shards)
    applied.save()

    if concerned.shards is None:
        layout.discard(layout.folder(settings))
    layout.discard_others(settings, unused_s=0)
    mailbox.sweep(settings, everything=True)
    for path in (state.HOLDS.path(), *glob.glob(glob.escape(state.folder()) + "/.holds.*")):
        files.remove(path)
    outdated = _drop_session_records(concerned, affected.sessions, hidden)
    _update_index(settings, hidden, again=affected.sources + outdated)
    for name, entry in new.items():
        if not os.path.exists(f"{forgotten.folder()}/{name}"):
            forgotten.save(entry)

    _scrub_residue(settings, hidden, is_concerned, affected.sessions)
    # The archive goes last, because a repeated run learns from it what else was made from these turns.
    paths = [source.path for kind in ("memory", "turn") for source in affected.sources if source.kind == kind]
    scrub([*strays.find(), *paths], hidden)
    _update_index(settings, hidden, again=[source for source in affected.sources if not os.path.exists(source.path)])
    _update_index(settings, hidden, rebuild=applied.rebuild)  # Deleted documents stay in a shard's files until then.
    holding.mark(settings)
    applied.entries, applied.rebuild = sorted(hidden.entries), []
    applied.save()


def _find(concerned: Reach, hidden: Forgotten, new: Forgotten) -> _Affected:
    """Find the sources to scrub. What an entry from another machine could not name is added to `hidden`."""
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


def _drop_session_records(concerned: Reach, affected: set[str], hidden: Forgotten) -> list[Entry]:
    """Remove summaries and the critic's notes. Return the archive files whose summary went for its words alone."""
    outdated = []
    for source in concerned.of_kind("turn"):
        session = os.path.basename(source.path).partition(".")[0]
        summary = state.SUMMARY.path(session)
        if strays.holds_text(summary, hidden, source.keys):
            outdated.append(source)
            files.remove(summary)
        # The critic keeps the stems of its points, which can't be matched against a phrase.
        for path in (state.REVIEWS.path(session), *strays.leftovers(os.path.dirname(summary))):
            files.remove(path)
    for session in affected | hidden.sessions:
        files.remove(state.SUMMARY.path(session))
        files.remove(state.REVIEWS.path(session))
    return outdated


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
        sessions = [source.path for source in again if source.kind == "turn"]
        derive.update(Loader(settings, hidden), lambda stage, done, total: None, sessions, rebuild)
    except (layout.Unusable, FileNotFoundError):
        log.write("index", "the index was deleted or damaged while forgetting; rebuilding it")
        layout.discard(top)
    for name in rebuild:  # What a killed update may have left of a shard that is gone by now.
        files.remove(f"{top}/{name}.old")
        files.remove(f"{top}/{name}.new")


def _scrub_residue(
    settings: Settings, hidden: Forgotten, is_concerned: Callable[[list[str]], bool], affected: set[str]
) -> None:
    mailbox.sweep(settings, everything=True)
    files.remove(files.home("report.html"))
    for space in workspaces.every():
        if is_concerned(space.keys):
            _scrub_workspace(space, hidden, affected)
    workspaces.publish()
    _scrub_logs(hidden)


def _scrub_workspace(space: Workspace, hidden: Forgotten, affected: set[str]) -> None:
    """The workspace itself stays, so that its session is not analysed again. A worker in it starts afresh."""
    # A tidy has read all the project's memories and summaries, and can be run again.
    whole = space.is_tidy or hidden.covers_source(space.session_id, space.keys, space.created)
    for path in [*strays.leftovers(space.path()), *_forgotten_proposals(space, hidden)]:
        files.remove(path)
    # Each part of a resumed session carries on the summary of the parts before it.
    if not (whole or space.session_id in affected or _is_touched(space, hidden)):
        return
    files.remove(space.path("chunks"))
    files.remove(state.SUMMARY.path(space.session_id))
    if whole:
        files.remove(space.path("proposed"))
    paths = space.proposal_paths()
    left = memories.load_all(lambda problem: None, paths)
    with workspaces.claimed(space.id) as idle:
        space = idle or workspaces.load(space.id) or space
        space.summary, space.proposed = "", len(paths)
        space.supersedes = [old for memory in left for old in memory.supersedes]
        if (whole and idle) or (space.status == "ready" and not paths):
            space.status, space.error = "empty", None
        space.save()
        if space.status == "empty" and space.shelf == workspaces.OPEN:
            space.move(workspaces.DONE)


def _forgotten_proposals(space: Workspace, hidden: Forgotten) -> list[str]:
    paths = list(files.walk(space.path("proposed")))
    parsed = {memory.path: memory for memory in memories.load_all(lambda problem: None, paths)}
    return [
        path
        for path in paths
        if (hidden.covers_memory(parsed[path]) if path in parsed else strays.names_or_holds(path, hidden))
    ]


def _is_touched(space: Workspace, hidden: Forgotten) -> bool:
    return (
        len(space.proposal_paths()) < space.proposed
        or not hidden.items.isdisjoint(space.turn_ids())
        or hidden.covers_text(space.summary, space.keys)
        or any(strays.holds_text(path, hidden, space.keys) for path in files.walk(space.path("chunks")))
    )


def _scrub_logs(hidden: Forgotten) -> None:
    """A model's note or flag may put what is forgotten in other words, so the text of every one goes."""
    for path in filter(os.path.exists, dict.fromkeys(log.paths())):
        kept = log.read_lines(path)
        if hidden.has_text:
            kept = [line for line in kept if not strays.is_in_raw(line, hidden)]
        if path.endswith(".jsonl"):
            rows = log.read_activity(kept)
            kept = [json.dumps({key: value for key, value in row.items() if key != "text"}) for row in rows]
        log.replace_lines(path, kept)


def scrub(paths: Iterable[str], hidden: Forgotten) -> None:
    """Take what is forgotten out of these archive files and memories."""
    for path in paths:
        try:
            if path.startswith(archive.folder() + "/"):
                _scrub_archive(path, hidden)
            elif hidden.covers_memory(memory := memories.read(path)):
                memories.remove(memory)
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
