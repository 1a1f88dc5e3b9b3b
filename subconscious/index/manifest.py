"""What the index holds: a row for each source. In SQLite, so that a reply costs the same however many there are."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Literal, TypeVar

import msgspec

from subconscious import files
from subconscious.index import layout
from subconscious.settings import Settings

Kind = Literal["turn", "memory", "note"]
KINDS: tuple[Kind, ...] = ("turn", "memory", "note")
Kept = TypeVar("Kept", "Entry", "ShardEntry")

_TABLES = """
PRAGMA secure_delete = ON;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS sources (
    path BLOB PRIMARY KEY, shard TEXT, kind TEXT, stamp TEXT, count INTEGER, last TEXT,
    is_real INTEGER, is_broken INTEGER, entry TEXT
);
CREATE INDEX IF NOT EXISTS by_shard ON sources (shard, kind, last);
CREATE INDEX IF NOT EXISTS by_kind ON sources (kind, path, stamp);
CREATE INDEX IF NOT EXISTS broken ON sources (is_broken) WHERE is_broken;
CREATE TABLE IF NOT EXISTS shards (name TEXT PRIMARY KEY, entry TEXT);
"""


class Session(msgspec.Struct):
    """An archive file. `real` is whether a person worked in it, rather than said hello or ran a script."""

    id: str
    root: str
    first: str  # the time of its first turn
    prompts: int
    real: bool


class Settled(msgspec.Struct, frozen=True):
    """An archive file up to its last exchange, which need not be read again while its checksum holds."""

    size: int = 0
    seal: str = ""
    passages: int = 0
    prompts: int = 0
    typed: int = 0  # characters of those prompts


class NoteStart(msgspec.Struct):
    """The part of a long note that need not be read again while its checksum holds."""

    first_stamp: str  # which all its passages carry
    chars: int = 0
    seal: str = ""
    passages: int = 0
    headings: dict[int, str] = {}  # that are open at its end
    secrets: list[list[int]] = []  # their marks, to know them again


class Entry(msgspec.Struct):
    """One source, as it was when it was indexed."""

    path: str
    kind: Kind
    shard: str
    stamp: str
    keys: list[str] = []
    places: list[str] = []
    count: int = 0  # of its passages
    last: str = ""  # the time of the latest
    problem: str = ""
    session: Session | None = None
    start: NoteStart | None = None
    memory: str = ""  # its passage, encoded
    settled: Settled = Settled()


class ShardEntry(msgspec.Struct):
    keys: list[str] = []
    places: list[str] = []
    count: int = 0
    files: dict[str, str] = {}  # the stamps of its search index's files
    derived: dict[str, int] = {}  # how many usable files each other name in its folder stood for


class Manifest:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def stamps(self, kinds: Iterable[Kind]) -> dict[str, str]:
        rows = (row for kind in kinds for row in self._run("SELECT path, stamp FROM sources WHERE kind = ?", kind))
        return {os.fsdecode(path): stamp for path, stamp in rows}

    def get(self, path: str) -> Entry | None:
        return next(iter(self._entries("path = ?", os.fsencode(path))), None)

    def of_kind(self, kind: Kind) -> list[Entry]:
        return self._entries("kind = ?", kind)

    def latest(self, shard: str, kind: Kind, limit: int = -1) -> list[Entry]:
        return self._entries("shard = ? AND kind = ? ORDER BY last DESC LIMIT ?", shard, kind, limit)

    def real_sessions(self, shard: str, limit: int) -> list[Entry]:
        return self._entries("shard = ? AND kind = 'turn' AND is_real ORDER BY last DESC, path LIMIT ?", shard, limit)

    def paths_in(self, shard: str) -> list[str]:
        return [os.fsdecode(path) for (path,) in self._run("SELECT path FROM sources WHERE shard = ?", shard)]

    def problems(self) -> list[str]:
        return [entry.problem for entry in self._entries("is_broken")]

    def put(self, entry: Entry) -> None:
        is_real = bool(entry.session and entry.session.real)
        columns = (entry.shard, entry.kind, entry.stamp, entry.count, entry.last, is_real, bool(entry.problem))
        self._run(
            "REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", os.fsencode(entry.path), *columns, _pack(entry)
        )

    def drop(self, path: str) -> None:
        self._run("DELETE FROM sources WHERE path = ?", os.fsencode(path))

    def shards(self) -> dict[str, ShardEntry]:
        return {name: _unpack(entry, ShardEntry) for name, entry in self._run("SELECT name, entry FROM shards")}

    def put_shard(self, name: str, entry: ShardEntry) -> None:
        self._run("REPLACE INTO shards VALUES (?, ?)", name, _pack(entry))

    def drop_shard(self, name: str) -> None:
        self._run("DELETE FROM sources WHERE shard = ?", name)
        self._run("DELETE FROM shards WHERE name = ?", name)

    def commit(self) -> None:
        self._database.commit()

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        return [
            _unpack(entry, Entry) for (entry,) in self._run(f"SELECT entry FROM sources WHERE {condition}", *values)
        ]

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(statement, values)


@contextmanager
def opened(settings: Settings, *, writing: bool = False) -> Iterator[Manifest]:
    """Open the manifest. A writer holds the store lock."""
    path = layout.manifest_file(settings)
    if writing:
        os.close(files.open_private(path, os.O_RDWR))
    elif not os.path.exists(path):
        raise layout.Missing("the index is missing")
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            if writing:
                database.executescript(_TABLES)
            yield Manifest(database)
    except sqlite3.DatabaseError as error:
        raise layout.Unusable(f"the index's list of sources can't be used ({error})") from error


def sessions(settings: Settings, keys: list[str] | None = None) -> list[tuple[Entry, Session]]:
    """List the archive files with one of these keys, or all, newest first."""
    with opened(settings) as manifest:
        entries = [entry for shard in layout.shards(settings, keys) for entry in manifest.latest(shard.name, "turn")]
    own = [entry for entry in entries if keys is None or not set(keys).isdisjoint(entry.keys)]
    return [(entry, entry.session) for entry in sorted(own, key=lambda e: e.last, reverse=True) if entry.session]


def _pack(entry: Entry | ShardEntry) -> str:
    """Encode through json, which unlike msgspec can write a path that isn't Unicode."""
    return json.dumps(msgspec.to_builtins(entry))


def _unpack(text: str, kind: type[Kept]) -> Kept:
    return msgspec.convert(json.loads(text), kind, str_keys=True)
