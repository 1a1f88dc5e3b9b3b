"""A project's failures and what came of them, in an SQLite file beside its index. Every query of a hook is bounded."""

from __future__ import annotations

import json
import os
import sqlite3

from subconscious import files
from subconscious.records import Record

FIXED, EDITED, OPEN = "fixed", "edited", "open"
NAME = "fixes.db"
RECENT_SESSIONS = 20
"""A tool that none of this many sessions ran is no longer in use."""
_SCHEMA = """
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS sessions (source TEXT PRIMARY KEY, time TEXT, tools TEXT, checksum TEXT);
    CREATE TABLE IF NOT EXISTS episodes (
        source TEXT, id TEXT, time TEXT, fixed INT, record TEXT, PRIMARY KEY (source, id)
    );
    CREATE TABLE IF NOT EXISTS keys (source TEXT, id TEXT, time TEXT, key TEXT);
    CREATE TABLE IF NOT EXISTS objections (source TEXT, time TEXT, text TEXT, lasts INT);
    CREATE INDEX IF NOT EXISTS sessions_by_time ON sessions (time);
    CREATE INDEX IF NOT EXISTS episodes_by_time ON episodes (fixed, time);
    CREATE INDEX IF NOT EXISTS keys_by_key ON keys (key, time);
    CREATE INDEX IF NOT EXISTS keys_by_source ON keys (source);
    CREATE INDEX IF NOT EXISTS objections_by_time ON objections (time);
    CREATE INDEX IF NOT EXISTS objections_by_source ON objections (source);
"""
_MOST_PER_KEY, _MOST_OBJECTIONS = 30, 2000
_READER_WAIT_S, _WRITER_WAIT_S = 1, 60
_NEVER = "9999~"


class Episode(Record):
    """One failure, and what came of it."""

    def __init__(self) -> None:
        self.id = ""  # of the command's turn
        self.time = ""
        self.session = ""
        self.agent = ""
        self.project_keys: list[str] = []
        self.places: list[str] = []
        self.command = ""
        self.error = ""  # its most telling line
        self.keys: list[list[str]] = []  # of each telling line
        self.outcome = OPEN
        self.tried: list[str] = []  # the changes that didn't help
        # The rest is for one that was fixed.
        self.steps: list[str] = []  # the commands that ran in between
        self.command_that_passed = ""
        self.is_same_work = False  # whether that differs from the failed one only by its `differences`
        self.differences: list[tuple[str, str]] = []
        self.is_harmless = False  # whether the fix has a shape that may be volunteered
        self.found_at_once = False  # whether the agent ran nothing else on the way
        self.change = ""  # the same for all episodes that were solved in this way
        self.names: list[str] = []  # by which a person would speak of the change
        self.tools: list[str] = []  # the programs that it needs
        self.objected = ""  # when the user turned it down


class Objection:
    """What the user forbade or refused. Unless it `lasts`, it holds only until the same fix works again."""

    def __init__(self, time: str, text: str, *, lasts: bool) -> None:
        self.time, self.text, self.lasts = time, text, lasts


class Lesson:
    """All that one archive file teaches."""

    def __init__(self, time: str, tools: set[str], episodes: list[Episode], objections: list[Objection]) -> None:
        self.time, self.tools, self.episodes, self.objections = time, tools, episodes, objections


def exists(folder: str) -> bool:
    return bool(files.stamp(f"{folder}/{NAME}").size)


class Casebook:
    """`with Casebook(folder, writing=True) as book:` is one transaction. The writer holds the store lock.

    With `before`, it is read as it stood at that time.
    """

    def __init__(self, folder: str, *, writing: bool = False, before: str = "") -> None:
        path, self._before = f"{folder}/{NAME}", before or _NEVER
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

    def replace(self, source: str, lesson: Lesson | None) -> bool:
        """Put a file's lesson in place of its last one. Returns whether that changed anything."""
        source, run = ascii(source), self._database.execute  # A path may hold bytes that aren't Unicode.
        taught = lesson and [sorted(lesson.tools), lesson.episodes, lesson.objections]
        checksum = files.checksum(json.dumps(taught, default=vars)) if lesson and any(taught or ()) else None
        if (checksum,) == (run("SELECT checksum FROM sessions WHERE source = ?", [source]).fetchone() or (None,)):
            return False
        for table in ("sessions", "episodes", "keys", "objections"):
            run(f"DELETE FROM {table} WHERE source = ?", [source])
        if lesson and checksum:
            self._insert(source, lesson, checksum)
        return True

    def _insert(self, source: str, lesson: Lesson, checksum: str) -> None:
        run, each = self._database.execute, self._database.executemany
        run("INSERT INTO sessions VALUES (?, ?, ?, ?)", [source, lesson.time, " ".join(lesson.tools), checksum])
        rows = [(source, one.id, one.time, one.outcome == FIXED, json.dumps(vars(one))) for one in lesson.episodes]
        each("INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?, ?)", rows)
        keys = {(source, one.id, one.time, key) for one in lesson.episodes for line in one.keys for key in line}
        each("INSERT INTO keys VALUES (?, ?, ?, ?)", keys)
        each(
            "INSERT INTO objections VALUES (?, ?, ?, ?)", [(source, o.time, o.text, o.lasts) for o in lesson.objections]
        )

    def with_keys(self, keys: set[str]) -> list[Episode]:
        """The latest episodes of each key. A fork or another machine may hold the same one, which counts once."""
        query = """SELECT id, record FROM keys JOIN episodes USING (source, id)
                   WHERE key = ? AND keys.time < ? ORDER BY keys.time DESC LIMIT ?"""
        records: dict[str, str] = {}
        for key in sorted(keys):
            records.update(self._database.execute(query, [key, self._before, _MOST_PER_KEY]))
        return [Episode.of(json.loads(record)) for record in records.values()]

    def fixed(self, limit: int = -1) -> list[Episode]:
        """The episodes that were solved, the latest first."""
        query = "SELECT id, record FROM episodes WHERE fixed = 1 AND time < ? ORDER BY time DESC LIMIT ?"
        records = dict(self._database.execute(query, [self._before, limit]))
        return [Episode.of(json.loads(record)) for record in records.values()]

    def objections(self) -> list[Objection]:
        query = "SELECT time, text, lasts FROM objections WHERE time < ? ORDER BY time DESC LIMIT ?"
        rows = self._database.execute(query, [self._before, _MOST_OBJECTIONS])
        return [Objection(time, text, lasts=lasts) for time, text, lasts in rows]

    def tools_in_use(self) -> set[str]:
        query = "SELECT tools FROM sessions WHERE tools != '' AND time < ? ORDER BY time DESC LIMIT ?"
        return {
            tool
            for (tools,) in self._database.execute(query, [self._before, RECENT_SESSIONS])
            for tool in tools.split()
        }
