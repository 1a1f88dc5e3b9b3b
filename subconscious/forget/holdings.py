"""Find the turns, memories and notes that a forget entry covers in the projects that it concerns."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from subconscious import files
from subconscious.forget import forgotten, strays
from subconscious.forget.forgotten import Forgotten
from subconscious.index import layout, manifest
from subconscious.index.loading import Loader
from subconscious.index.manifest import Entry
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.index.sources import Source
from subconscious.records import Problem, Turn, clip, exchanges
from subconscious.settings import Settings
from subconscious.store import archive, memories, projects, scope, workspaces
from subconscious.store.archive import Header
from subconscious.store.memories import Memory
from subconscious.store.projects import Project
from subconscious.store.scope import EVERYWHERE

_TEXT_CHARS = 100
_LEAST_QUOTED = 20


class Match(NamedTuple):
    kind: str
    id: str
    project: str
    text: str
    keys: list[str]


class Holdings:
    """All that is held by the projects with one of `keys`, or by all with None, and what every project sees."""

    def __init__(self, keys: list[str] | None, settings: Settings) -> None:
        self._keys, self._settings = keys, settings
        self._reach = reach(settings, self._is_own)
        staged = [space for space in workspaces.every((workspaces.OPEN,)) if self._is_own(space.keys)]
        self._memory_paths = [source.path for source in self._reach.of_kind("memory")]
        self._memory_paths += [path for space in staged for path in space.proposal_paths()]
        self._memories = memories.load_all(lambda problem: None, self._memory_paths)

    def sessions(self) -> Iterator[tuple[Header, list[Turn]]]:
        """Read the archived sessions, with subagents last."""
        own = [source.path for source in self._reach.of_kind("turn") if self._is_own(source.keys)]
        return read_all(sorted(own, key=lambda path: os.path.basename(path).count(".")))

    def turns(self, hidden: Forgotten) -> list[Match]:
        """Find the turns that would go. A subagent that was started in an exchange is part of it."""
        found, spans = [], defaultdict[str, list[tuple[str, str]]](list)
        for header, turns in self.sessions():
            is_part = header.agent and turns and any(a <= turns[0].time <= b for a, b in spans[header.session])
            kept = set() if is_part else {turn.id for turn in hidden.kept(turns, header)}
            lost = [turn for turn in turns if turn.id not in kept]
            found += [of_turn(turn, header) for turn in lost]
            if hidden.has_text and not header.agent:
                spans[header.session] += [(gone[0].time, gone[-1].time) for gone in exchanges(lost)]
        return found

    def memories(self, hidden: Forgotten) -> list[Match]:
        return [_of_memory(memory) for memory in self._memories if hidden.covers_memory(memory)]

    def derived_from(self, turns: Iterable[str]) -> list[Match]:
        quoted = set(turns)
        return [_of_memory(memory) for memory in self._memories if not quoted.isdisjoint(memory.turns)]

    def merged_from(self, matches: list[Match]) -> list[Match]:
        ids = {match.id for match in matches}
        return [_of_memory(memory) for memory in self._memories if not ids.isdisjoint(memory.merged)]

    def quoting(self, text: str) -> list[Match]:
        """Find what holds a memory's very words, such as the `remember` command that an agent ran."""
        if len(text) < _LEAST_QUOTED:
            return []
        entry = forgotten.Entry()
        entry.add_text(text)
        quoted = Forgotten({entry.name: entry})
        turns = [of_turn(t, header) for header, turns in self.sessions() for t in turns if quoted.covers_text(t.text)]
        return turns + self.memories(quoted)

    def notes(self, hidden: Forgotten, whole: Collection[str]) -> list[Match]:
        """Find the note passages that would go. The projects with `whole` keys lose all their host's notes."""
        found, loader = [], Loader(self._settings, forgotten.load())
        names_a_note = any(item.startswith("n") for item in hidden.items)
        for note in self._reach.of_kind("note"):
            goes = EVERYWHERE not in note.keys and any(key in whole for key in note.keys)
            if not (goes or names_a_note or strays.holds_text(note.path, hidden, note.keys)):
                continue
            for item in loader.load(Source(note.path, "note", files.Stamp())).passages:
                if goes or item.id in hidden.items or hidden.covers_text(item.searchable, note.keys):
                    text = clip(f"{item.title}: {item.text}", _TEXT_CHARS)
                    found.append(Match("note", item.id, project_name(note.keys, note.places), text, note.keys))
        return found

    def broken_files(self, hidden: Forgotten) -> list[Match]:
        paths = {source.path for source in self._reach.of_kind("turn") if source.problem}
        paths |= set(self._memory_paths) - {memory.path for memory in self._memories}
        holding = [path for path in sorted(paths) if strays.names_or_holds(path, hidden)]
        return [Match("broken file", "", "", path, []) for path in holding]

    def _is_own(self, keys: list[str]) -> bool:
        return self._keys is None or not set(keys).isdisjoint(self._keys)


@dataclass
class Reach:
    """The files that some projects see, and the projects' own shards, which are None if there is no index."""

    sources: list[Entry]
    shards: set[str] | None

    def of_kind(self, kind: manifest.Kind) -> list[Entry]:
        return [source for source in self.sources if source.kind == kind]


def reach(settings: Settings, is_concerned: Callable[[list[str]], bool]) -> Reach:
    """List the files of the projects whose keys `is_concerned` accepts, with the notes and global memories."""
    try:
        with manifest.opened(settings) as known:
            layout.shards(settings, [])  # A first update that was cut short has left no catalog.
            own = {name for name, shard in known.shards().items() if not shard.keys or is_concerned(shard.keys)}
            own.discard(layout.SHARED)
            names = [*sorted(own), layout.SHARED]
            return Reach([e for name in names for kind in manifest.KINDS for e in known.latest(name, kind)], own)
    except layout.Unusable:
        sessions = [Entry(path, "turn", "", "") for path in archive.paths()]
        return Reach(sessions + [Entry(path, "memory", "", "") for path in memories.paths()], None)


def reader(settings: Settings, keys: list[str] | None = None) -> Reader:
    """Open the index for these keys, or for all. It also sees excluded projects, which can still be forgotten."""
    return Reader(settings, _Unfiltered(settings, keys))


class _Unfiltered(scope.Scope):
    def __init__(self, settings: Settings, keys: list[str] | None) -> None:
        super().__init__(settings, Project("/", "/", "/", []))
        self.keys = keys

    def allows(self, keys: list[str], places: list[str]) -> bool:
        return True


def read_all(paths: Iterable[str]) -> Iterator[tuple[Header, list[Turn]]]:
    for path in paths:
        try:
            yield archive.read(path)
        except (Problem, FileNotFoundError):
            continue  # Erasing searches a broken file as plain text.


def of_turn(turn: Turn, header: Header) -> Match:
    project = project_name(header.keys, header.places)
    return Match("turn", turn.id, project, clip(turn.text, _TEXT_CHARS), own_keys(header))


def _of_memory(memory: Memory) -> Match:
    project = project_name(memory.keys, memory.places)
    return Match("memory", memory.id, project, clip(memory.text, _TEXT_CHARS), memory.keys)


def own_keys(source: Header | Passage | Entry) -> list[str]:
    return projects.own_keys(source.keys, source.places[-1]) if source.places else source.keys


def project_name(keys: list[str], places: list[str]) -> str:
    return "(every project)" if EVERYWHERE in keys else os.path.basename((places or keys)[-1]) or "/"
