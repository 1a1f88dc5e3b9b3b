"""How far each transcript has been read, and which session first held each turn. Losing it only costs a re-read."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from subconscious import files, state
from subconscious.records import Problem, Turn

_TABLES = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS transcripts (path BLOB PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS sessions (number INTEGER PRIMARY KEY, session TEXT UNIQUE NOT NULL);
CREATE TABLE IF NOT EXISTS turns (key INTEGER PRIMARY KEY, owner INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS forked (key INTEGER PRIMARY KEY);
"""
_NOT_DAMAGE = tuple("SQLITE_" + name for name in ("FULL", "IOERR", "READONLY", "CANTOPEN", "BUSY", "PERM", "NOMEM"))


class Damaged(Problem):
    pass


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def records(self) -> dict[str, dict[str, Any]]:
        rows = self._database.execute("SELECT path, record FROM transcripts")
        try:
            return {os.fsdecode(path): json.loads(record) for path, record in rows}
        except (ValueError, TypeError):
            raise sqlite3.DatabaseError("a record is not JSON") from None

    def save(self, path: str, record: dict[str, Any]) -> None:
        self._database.execute("REPLACE INTO transcripts VALUES (?, ?)", (os.fsencode(path), json.dumps(record)))

    def drop(self, path: str) -> None:
        self._database.execute("DELETE FROM transcripts WHERE path = ?", (os.fsencode(path),))

    def commit(self) -> None:
        self._database.commit()

    def claim(self, session: str, root: str, turns: list[Turn]) -> dict[str, str]:
        """Record the turns as this session's. Returns those that another session of the project had first."""
        run, name = self._database.execute, files.safe_name(session)
        run("INSERT OR IGNORE INTO sessions (session) VALUES (?)", (name,))
        (number,) = run("SELECT number FROM sessions WHERE session = ?", (name,)).fetchone()
        keys = _keys(root, turns)
        added = self._database.executemany("INSERT OR IGNORE INTO turns VALUES (?, ?)", [(k, number) for k in keys])
        if added.rowcount == len(keys):
            return {}
        query = "SELECT session FROM turns JOIN sessions ON owner = number WHERE key = ? AND owner != ?"
        owners = {key: row[0] for key in keys if (row := run(query, (key, number)).fetchone())}
        self._database.executemany("INSERT OR IGNORE INTO forked VALUES (?)", [(key,) for key in owners])
        return {keys[key]: owner for key, owner in owners.items()}

    def release(self, session: str, root: str, turns: list[Turn]) -> set[str]:
        """Give up turns that their session has left behind, and return their ids. Those that a fork holds stay."""
        query = "SELECT 1 FROM turns JOIN sessions ON owner = number WHERE key = ? AND session != ?"
        query += " UNION ALL SELECT 1 FROM forked WHERE key = ?"
        keys, name = _keys(root, turns), files.safe_name(session)
        free = [key for key in keys if not self._database.execute(query, (key, name, key)).fetchone()]
        self._database.executemany("DELETE FROM turns WHERE key = ?", [(key,) for key in free])
        return {keys[key] for key in free}


def _keys(root: str, turns: list[Turn]) -> dict[int, str]:
    salt = int(files.checksum(root), 16)
    return {int(turn.id, 16) >> 1 ^ salt: turn.id for turn in turns}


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
