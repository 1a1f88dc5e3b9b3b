"""The files that feed the index."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from subconscious import files, hosts, log
from subconscious.index.manifest import Kind, ShardEntry
from subconscious.settings import Settings, folder
from subconscious.store import archive, memories, scope
from subconscious.text import scripts

NOTE_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".org", ".adoc", ".log")
REAL_SESSION_CHARS = 30


class Source(NamedTuple):
    """A source has `keys` and `places` only if it is a note of one project: a host's own memory file."""

    path: str
    kind: Kind
    stamp: files.Stamp
    keys: Sequence[str] = ()
    places: Sequence[str] = ()


def note_roots(settings: Settings) -> list[str]:
    return list(dict.fromkeys(map(folder, settings.fff.canon_roots + settings.fff.transcripts_root)))


def sessions(among: Iterable[str] | None = None) -> dict[str, Source]:
    return _stamped(archive.paths() if among is None else among, "turn")


def others(settings: Settings, shards: Iterable[ShardEntry]) -> dict[str, Source]:
    """Find memories and notes. `shards` say which projects a host may have memory files for."""
    found = _stamped(memories.paths(), "memory") | _stamped(_notes(settings), "note")
    for shard in shards:
        found |= _stamped(_host_memories(settings, shard), "note", shard.keys, shard.places)
    return found


def is_source(path: str, kind: Kind, settings: Settings) -> bool:
    if kind != "note":
        return path.endswith(".txt") if kind == "turn" else memories.is_memory_file(path)
    ours = path.startswith((files.home() + "/", settings.cache_dir + "/")) or os.path.basename(path) in log.NAMES
    if ours or not path.lower().endswith(NOTE_SUFFIXES):
        return False
    return not (settings.exclude and scope.matches(settings.exclude, places_of(path)))


def typed(prompt: str) -> int:
    """Count what a prompt adds to the `chars` of `is_real`."""
    return scripts.letters(prompt, REAL_SESSION_CHARS)


def is_real(chars: int, prompts: int, headless: bool, *, with_work: bool = False) -> bool:
    """Tell whether a person worked in a session, rather than said hello or ran a script."""
    return (with_work or chars >= REAL_SESSION_CHARS) and not (headless and prompts <= 1)


def places_of(path: str) -> list[str]:
    return list(dict.fromkeys((path, os.path.realpath(path))))


def _notes(settings: Settings) -> Iterator[str]:
    for root in note_roots(settings):
        if not os.path.exists(root):
            log.write("index", f"skipped the note folder {root}: it does not exist")
        paths = [root] if os.path.isfile(root) else files.walk(root, follow_links=True)
        yield from (path for path in paths if is_source(path, "note", settings))


def _host_memories(settings: Settings, shard: ShardEntry) -> list[str]:
    if scope.EVERYWHERE in shard.keys or scope.matches(settings.exclude, shard.places):
        return []
    folders = {host.memory_folder(place) for host in hosts.every() for place in shard.places}
    return [path for memory_folder in folders if memory_folder for path in files.walk(memory_folder, (".md",))]


def _stamped(
    paths: Iterable[str], kind: Kind, keys: Sequence[str] = (), places: Sequence[str] = ()
) -> dict[str, Source]:
    stamped = {}
    for path in paths:
        try:
            if stamp := files.stamp(path):
                stamped[path] = Source(path, kind, stamp, keys, places)
        except OSError as error:
            log.write("index", f"skipped {path}: {error.strerror}")
    return stamped
