"""Read a transcript from where the last read stopped."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO

import msgspec

from subconscious import files, hosts
from subconscious.hosts import rows
from subconscious.records import SPEAKERS, Turn

if TYPE_CHECKING:
    from subconscious.hosts import Host
    from subconscious.hosts.rows import Row

HEADER_ROWS = 500
MAX_LINE = 64_000_000
_BUFFER = 1 << 18
_MOST_TRIES = 30


@dataclass(frozen=True)
class Cursor:
    offset: int = 0
    seal: str = ""  # of the bytes read so far, to notice a rewrite
    leaf: str = ""


@dataclass
class Reading:
    cursor: Cursor
    from_start: bool
    turns: list[Turn] = field(default_factory=list)
    abandoned: list[Turn] = field(default_factory=list)
    unreadable: int = 0


def identify(path: str) -> Row | None:
    """Host, session and start folder, read from as few rows as it takes. None if it is no known transcript."""
    known = hosts.HOSTS.values()
    with open(path, "rb") as file:
        for row, _ in itertools.islice(_rows(file), HEADER_ROWS):
            for host in known if row else ():
                if row and (header := host.header(row, path)):
                    return {"host": host.NAME, **header}
    return None


def read(path: str, host: Host, cursor: Cursor, digest: Callable[[Turn], Turn | None]) -> Reading:
    """`digest` shrinks or drops each turn as it is read, so that tool output is never held."""
    with open(path, "rb", _BUFFER) as file:
        if cursor.offset and _seal(file, cursor.offset) == cursor.seal and (new := _read(file, host, cursor, digest)):
            return new
        whole = _read(file, host, Cursor(), digest)
        assert whole
        return whole


def _read(file: BinaryIO, host: Host, cursor: Cursor, digest: Callable[[Turn], Turn | None]) -> Reading | None:
    """None if new rows leave the branch that was live, which only a reading from the start can sort out."""
    file.seek(cursor.offset)
    reading, offset, leaf = Reading(cursor, not cursor.offset), cursor.offset, cursor.leaf
    parents: dict[str, str] = {}
    found: list[tuple[str, Turn]] = []
    for row, offset in _rows(file):  # noqa: B007
        if row is None:
            reading.unreadable += 1
            continue
        if link := host.link(row):
            if cursor.offset and link[1] != leaf:
                return None
            # A parent lost with a damaged line must not cut off all that came before it.
            parents[link[0]] = link[1] if not link[1] or link[1] in parents else leaf
            leaf = link[0]
        for turn in _whole_messages(host.turns(row)):
            if kept := digest(turn):
                found.append((link[0] if link else "", kept))
    live, step = {""}, leaf
    while step not in live:
        live.add(step)
        step = parents.get(step, "")
    for key, turn in found:
        (reading.turns if key in live else reading.abandoned).append(turn)
    reading.cursor = Cursor(offset, _seal(file, offset), leaf)
    return reading


def _rows(file: BinaryIO) -> Iterator[tuple[Row | None, int]]:
    """Each row (None if unreadable) and the offset after it. A half-written last line is left for next time."""
    offset = file.tell()
    while line := file.readline(MAX_LINE):
        row, size = _parse(line) if len(line) < MAX_LINE else None, len(line)
        while len(line) == MAX_LINE and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE)
            size += len(line)
        if row is None and not line.endswith(b"\n"):
            return
        offset += size
        if row is not None or size > len(line) or not line.isspace():
            yield row, offset


def _parse(line: bytes) -> Row | None:
    """msgspec is much faster, but refuses what JavaScript writes when it cuts a string inside an emoji."""
    try:
        row = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return rows.parse(line) or _after_torn_row(line)
    return row if isinstance(row, dict) else None


def _after_torn_row(line: bytes) -> Row | None:
    """A host that was killed in mid-line writes its next row straight after the half. Only a whole row ends a line."""
    start = len(line)
    for _ in range(_MOST_TRIES if line.endswith(b"\n") and len(line) < _BUFFER else 0):
        if (start := line.rfind(b'{"', 1, start)) < 0:
            break
        if row := rows.parse(line[start:]):
            return row if "timestamp" in row else None
    return None


def _whole_messages(turns: list[Turn]) -> list[Turn]:
    """Join a row's text blocks: a private section may open in one and close in the next."""
    if len(turns) < 2:
        return turns
    joined = turns[:1]
    for turn in turns[1:]:
        if turn.role == joined[-1].role and turn.role in SPEAKERS:
            joined[-1].text += "\n" + turn.text
        else:
            joined.append(turn)
    return joined


def _seal(file: BinaryIO, offset: int) -> str:
    file.seek(0)
    head = file.read(min(offset, 4096))
    file.seek(max(0, offset - 4096))
    return files.checksum(head + file.read(min(offset, 4096)))
