"""The ledger says how far each transcript was read, and which session first held each turn. It can be made anew."""

import itertools
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import msgspec

from subconscious import files, state
from subconscious.hosts.transcript import Cursor
from subconscious.records import Problem

READER = 5
"""Raise it when reading changes, and every transcript that is still there is read again."""
_TABLES = """
PRAGMA secure_delete = ON;
PRAGMA cache_size = -16000;
CREATE TABLE IF NOT EXISTS transcripts (path BLOB PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS sessions (number INTEGER PRIMARY KEY, session TEXT UNIQUE NOT NULL);
CREATE TABLE IF NOT EXISTS turns (key INTEGER PRIMARY KEY, owner INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS forked (key INTEGER PRIMARY KEY);
"""
_NOT_DAMAGE = tuple("SQLITE_" + name for name in ("FULL", "IOERR", "READONLY", "CANTOPEN", "BUSY", "PERM", "NOMEM"))


class Damaged(Problem):
    pass


class Record(msgspec.Struct, omit_defaults=True):
    """One transcript. It holds nothing that was said."""

    reader: int = 0  # the READER that last read it
    stamp: str = ""
    problem: str = ""
    host: str = ""
    session: str = ""
    alias: str = ""
    agent: str = ""
    forked_from: str = ""
    folder: str = ""  # where the session began
    origin: str = ""  # the key of its repository's remote, if that repository is not at `folder`
    clones: list[str] = []  # those of that origin, when it was read
    headless: bool = False
    cursor: Cursor = Cursor()
    echoes: Any = None
    prompts: int = 0
    forgetting: bool = False  # whether the last exchange was forgotten
    began: str = ""
    undone: list[tuple[str, str]] = []  # the spans of time that the user rewound
    cwd: str = ""  # where the agent last was
    about: str = ""  # the folder that the last turn was about
    withheld: dict[str, list[str]] = {}  # the excluded folders that it was in, each with its places
    archives: dict[str, str] = {}  # the files that it went to, with their stamps


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def records(self) -> dict[str, Record]:
        rows = self._database.execute("SELECT path, record FROM transcripts")
        return {os.fsdecode(path): _unpack(record) for path, record in rows}

    def records_of(self, paths: Iterable[str]) -> dict[str, Record]:
        run, query = self._database.execute, "SELECT record FROM transcripts WHERE path = ?"
        return {path: _unpack(record) for path in paths for (record,) in run(query, (os.fsencode(path),))}

    def save(self, path: str, record: Record) -> None:
        """Save a record through json, which unlike msgspec can write a path that isn't Unicode."""
        packed = json.dumps(msgspec.to_builtins(record, enc_hook=str))
        self._database.execute("REPLACE INTO transcripts VALUES (?, ?)", (os.fsencode(path), packed))

    def paths_with(self, field: str) -> list[str]:
        """List the transcripts whose saved record sets a field, which `Record` need not have."""
        rows = self._database.execute("SELECT path FROM transcripts WHERE json_extract(record, '$.' || ?)", (field,))
        return [os.fsdecode(path) for (path,) in rows]

    def version(self) -> int:
        """Return the last READER that has been through the whole history, or 0."""
        return int(self._database.execute("PRAGMA user_version").fetchone()[0])

    def settle(self) -> None:
        self._database.execute(f"PRAGMA user_version = {READER}")

    def has_claims(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM turns LIMIT 1").fetchone())

    def drop(self, path: str) -> None:
        self._database.execute("DELETE FROM transcripts WHERE path = ?", (os.fsencode(path),))

    def commit(self) -> None:
        self._database.commit()

    def claim(self, name: str, root: str, turns: list[str]) -> dict[str, str]:
        """Record these ids as `name`'s. Returns those that another of the project had first, with its name."""
        run = self._database.execute
        run("INSERT OR IGNORE INTO sessions (session) VALUES (?)", (name,))
        (number,) = run("SELECT number FROM sessions WHERE session = ?", (name,)).fetchone()
        keys = _keys(root, turns)
        rows = zip(keys, itertools.repeat(number))
        added = self._database.executemany("INSERT OR IGNORE INTO turns VALUES (?, ?)", rows)
        if added.rowcount == len(keys):
            return {}
        query = "SELECT session FROM turns JOIN sessions ON owner = number WHERE key = ? AND owner != ?"
        owners = {key: row[0] for key in keys if (row := run(query, (key, number)).fetchone())}
        self._database.executemany("INSERT OR IGNORE INTO forked VALUES (?)", [(key,) for key in owners])
        return {keys[key]: owner for key, owner in owners.items()}

    def release(self, name: str, root: str, turns: list[str]) -> set[str]:
        """Give up turns that their session has left behind, and return their ids. Those that a fork holds stay."""
        query = "SELECT 1 FROM turns JOIN sessions ON owner = number WHERE key = ? AND session != ?"
        query += " UNION ALL SELECT 1 FROM forked WHERE key = ?"
        keys = _keys(root, turns)
        free = [key for key in keys if not self._database.execute(query, (key, name, key)).fetchone()]
        self._database.executemany("DELETE FROM turns WHERE key = ?", [(key,) for key in free])
        return {keys[key] for key in free}


def _unpack(text: str) -> Record:
    try:
        return msgspec.convert(json.loads(text), Record)
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("a record can't be read") from None


def _keys(root: str, turns: list[str]) -> dict[int, str]:
    salt = int(files.checksum(root), 16)
    return {int(turn, 16) >> 1 ^ salt: turn for turn in turns}


@contextmanager
def opened() -> Iterator[Ledger]:
    path = state.LEDGER.path()
    os.close(files.open_private(path, os.O_RDWR))
    try:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_TABLES)
            yield Ledger(database)
            database.commit()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
            raise Problem(f"{path} can't be written ({error}). Check the disk's free space and permissions.") from None
        files.remove(path)
        files.remove(path + "-journal")
        raise Damaged(f"{path} was damaged ({error}) and has been reset. Run again.") from None
