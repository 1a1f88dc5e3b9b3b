"""The part of the store that a `forget` concerns. The index lists it, so the other projects' files are never opened."""

from collections.abc import Callable
from dataclasses import dataclass

from subconscious.index import damage, layout, manifest
from subconscious.index.manifest import Entry
from subconscious.index.reader import Reader
from subconscious.settings import Settings
from subconscious.store import archive, memories, scope
from subconscious.store.projects import Project


@dataclass
class Reach:
    """`sources` include the notes and global memories. `shards` are the projects' own, and None with no index."""

    sources: list[Entry]
    shards: set[str] | None

    def of_kind(self, kind: manifest.Kind) -> list[Entry]:
        return [source for source in self.sources if source.kind == kind]


def of(settings: Settings, is_concerned: Callable[[list[str]], bool]) -> Reach:
    """`is_concerned` is given a project's keys."""
    try:
        with manifest.opened(settings) as known:
            layout.shards(settings, [])  # A first update that was cut short has left no catalog.
            own = {name for name, shard in known.shards().items() if not shard.keys or is_concerned(shard.keys)}
            own.discard(layout.SHARED)
            names = [*sorted(own), layout.SHARED]
            return Reach([e for name in names for kind in manifest.KINDS for e in known.latest(name, kind)], own)
    except damage.Unusable:
        sessions = [Entry(path, "turn", "", "") for path in archive.paths()]
        return Reach(sessions + [Entry(path, "memory", "", "") for path in memories.paths()], None)


def reader(settings: Settings, keys: list[str] | None = None) -> Reader:
    """Of these keys, or of all. It also sees projects that are excluded by now, which can still be forgotten."""
    return Reader(settings, _Unfiltered(settings, keys))


class _Unfiltered(scope.Scope):
    def __init__(self, settings: Settings, keys: list[str] | None) -> None:
        super().__init__(settings, Project("/", "/", "/", []))
        self.keys = keys

    def allows(self, keys: list[str], places: list[str]) -> bool:
        return True
