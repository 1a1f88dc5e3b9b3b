"""A project's episodes, in an SQLite file beside its index. Every query is bounded, however many there are."""

from __future__ import annotations

import json
import os
import sqlite3

from subconscious import files
from subconscious.fixes.episode import FIXED, Episode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

NAME = "fixes.db"
_SCHEMA = """
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS episodes (
        id TEXT, source TEXT, time TEXT, fixed INT, record TEXT, PRIMARY KEY (source, id)
    );
    CREATE TABLE IF NOT EXISTS keys (key TEXT, time TEXT, source TEXT, id TEXT);
    CREATE INDEX IF NOT EXISTS episodes_by_time ON episodes (fixed, time);
    CREATE INDEX IF NOT EXISTS keys_by_key ON keys (key, time);
    CREATE INDEX IF NOT EXISTS keys_by_source ON keys (source);
"""
_MOST_PER_KEY = 30
_READER_WAIT_S, _WRITER_WAIT_S = 1, 60
_NEVER = "9999"


def exists(folder: str) -> bool:
    return os.path.exists(f"{folder}/{NAME}")


class Casebook:
    """`with Casebook(folder, writing=True) as book:` is one transaction. The writer holds the store lock."""

    def __init__(self, folder: str, *, writing: bool = False) -> None:
        path = f"{folder}/{NAME}"
        if writing:
            os.close(files.open_private(path, os.O_WRONLY))
        self._database = sqlite3.connect(path, timeout=_WRITER_WAIT_S if writing else _READER_WAIT_S)
        if writing:
            self._database.executescript(_SCHEMA)

    def __enter__(self) -> Casebook:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if error is None:
                self._database.commit()
        finally:
            self._database.close()

    def replace(self, source: str, episodes: list[Episode]) -> bool:
        """Whether that changed anything."""
        source = ascii(source)  # A path may hold bytes that aren't Unicode.
        records = {episode.id: json.dumps(vars(episode)) for episode in episodes}
        if records == dict(self._database.execute("SELECT id, record FROM episodes WHERE source = ?", [source])):
            return False
        self._database.execute("DELETE FROM episodes WHERE source = ?", [source])
        self._database.execute("DELETE FROM keys WHERE source = ?", [source])
        rows = [(one.id, source, one.time, one.outcome in FIXED, records[one.id]) for one in episodes]
        self._database.executemany("INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?, ?)", rows)
        keys = {(key, one.time, source, one.id) for one in episodes for line in one.keys for key in line}
        self._database.executemany("INSERT INTO keys VALUES (?, ?, ?, ?)", keys)
        return True

    def with_keys(self, keys: set[str], before: str = "") -> list[Episode]:
        """The latest of each key. A fork or another machine may hold the same episode, which counts once."""
        query = """SELECT id, record FROM keys JOIN episodes USING (source, id)
                   WHERE key = ? AND keys.time < ? ORDER BY keys.time DESC LIMIT ?"""
        records: dict[str, str] = {}
        for key in sorted(keys):
            records.update(self._database.execute(query, [key, before or _NEVER, _MOST_PER_KEY]))
        return [Episode.of(json.loads(record)) for record in records.values()]

    def fixed(self, limit: int = -1, before: str = "") -> list[Episode]:
        """Latest first."""
        query = "SELECT id, record FROM episodes WHERE fixed = 1 AND time < ? ORDER BY time DESC LIMIT ?"
        records = dict(self._database.execute(query, [before or _NEVER, limit]))
        return [Episode.of(json.loads(record)) for record in records.values()]


def gather(folders: list[str], query: Callable[[Casebook], list[Episode]]) -> list[Episode]:
    found = {}
    for folder in filter(exists, folders):
        with Casebook(folder) as book:
            found.update({episode.id: episode for episode in query(book)})
    return list(found.values())
