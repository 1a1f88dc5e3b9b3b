"""Read a transcript from where the last read stopped."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO, Generic, TypeVar

import msgspec

from subconscious import files, hosts
from subconscious.hosts import rows
from subconscious.hosts.rows import Link, Memo, RawTurn
from subconscious.records import SPEAKERS

if TYPE_CHECKING:
    from subconscious.hosts import Host
    from subconscious.hosts.rows import Owner, Row

HEADER_ROWS = 500
MAX_LINE = 64_000_000
_BUFFER = 1 << 18
_MOST_TRIES = 30
_MOST_WAITING = 200

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Cursor:
    offset: int = 0
    seal: str = ""  # of the bytes read so far, to notice a rewrite
    leaf: str = ""
    notes: dict[str, str] = field(default_factory=dict)


@dataclass
class Reading(Generic[Kept]):
    cursor: Cursor
    turns: list[Kept] = field(default_factory=list)
    abandoned: list[Kept] = field(default_factory=list)
    times: set[str] = field(default_factory=set)  # of all rows, as written
    unreadable: int = 0


def identify(path: str) -> Owner | None:
    """Read a transcript's host, session and start folder from its first rows. None if it is no known transcript."""
    known = hosts.every()
    with rows.opened(path) as file:
        for row, _ in itertools.islice(_rows(file), HEADER_ROWS):
            for host in known if row else ():
                if row and (header := host.header(row, path)):
                    return {**header, "host": host.NAME}
    return None


def read(path: str, host: Host, cursor: Cursor, digest: Callable[[RawTurn], Kept | None]) -> Reading[Kept] | None:
    """`digest` shrinks or drops each turn as it is read, so that tool output is never held.

    None if the file was rewritten, or new rows leave the live branch: only a read from the start can sort that out.
    """
    with rows.opened(path, _BUFFER) as file:
        if cursor.offset:
            if not file.seekable() or _seal(file, cursor.offset) != cursor.seal:
                return None
            file.seek(cursor.offset)
        return _read(file, host, cursor, Memo(cursor.notes, path), digest)


def _read(
    file: BinaryIO, host: Host, cursor: Cursor, memo: Memo, digest: Callable[[RawTurn], Kept | None]
) -> Reading[Kept] | None:
    reading, offset = Reading[Kept](cursor), cursor.offset
    branches = Branches(cursor.leaf)
    found: list[tuple[int, Kept]] = []
    given_up: set[str] = set()
    for row, offset in _rows(file):  # noqa: B007
        if row is None:
            reading.unreadable += 1
            continue
        link = host.link(row, memo)
        if link and not branches.add(link):
            return None
        reading.times.add(rows.string(row, "timestamp"))
        for turn in _whole_messages(host.turns(row, memo)):
            _follow_calls(turn, memo, given_up)
            if kept := digest(turn):
                found.append((branches.current, kept))
        while len(memo.waiting) > _MOST_WAITING:
            del memo.waiting[next(iter(memo.waiting))]
    live = branches.live()
    for stretch, kept in found:
        (reading.turns if stretch in live else reading.abandoned).append(kept)
    can_go_on = file.seekable() and memo.waiting.keys() <= given_up
    reading.cursor = Cursor(offset, _seal(file, offset), branches.leaf, memo.notes) if can_go_on else Cursor()
    return reading


def _follow_calls(turn: RawTurn, memo: Memo, given_up: set[str]) -> None:
    """A result belongs beside its call, so a read can't end between them. One that a prompt overtook won't come."""
    if not turn.call:
        if turn.role == "user":
            given_up.update(memo.waiting)
    elif turn.role in ("ran", "file"):
        memo.waiting.setdefault(turn.call, {})
    else:
        memo.waiting.pop(turn.call, None)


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


def _whole_messages(turns: list[RawTurn]) -> list[RawTurn]:
    """Join a row's text blocks: a private section may open in one and close in the next."""
    if len(turns) < 2:
        return turns
    joined: list[RawTurn] = []
    for turn in turns:
        if not turn.text and turn.role in SPEAKERS:
            continue
        last = joined[-1] if joined else None
        if last and turn.role in SPEAKERS and (turn.role, turn.call, turn.time) == (last.role, last.call, last.time):
            last.whole = f"{last.whole or last.text}\n{turn.whole or turn.text}"
            last.text += "\n" + turn.text
        else:
            joined.append(turn)
    return joined


def _seal(file: BinaryIO, offset: int) -> str:
    file.seek(0)
    head = file.read(min(offset, 4096))
    file.seek(max(0, offset - 4096))
    return files.checksum(head + file.read(min(offset, 4096)))


ROOT = 0


class Branches:
    """Rows are grouped in stretches, each from a row that may branch off. `leaf` is the last row of an earlier read."""

    def __init__(self, leaf: str) -> None:
        self.leaf = leaf
        self.current = ROOT
        self._is_continued = bool(leaf)
        self._stretch_of = {leaf: ROOT}
        self._parents = [ROOT]

    def add(self, link: Link) -> bool:
        """False if the row hangs on one from an earlier read, which may have been undone by it."""
        if self._is_continued and link.parent is not None and link.parent not in self._stretch_of:
            return False
        if link.id in self._stretch_of:  # A resume may write a row again.
            self.leaf = link.id
            return True
        # A parent lost with a damaged line must not cut off all that came before it.
        stretch = self.current if link.parent is None else self._stretch_of.get(link.parent, self.current)
        if link.may_branch:
            self._parents.append(stretch)
            stretch = self.current = len(self._parents) - 1
        self._stretch_of[link.id] = stretch
        self.leaf = link.id
        return True

    def live(self) -> set[int]:
        found, stretch = {ROOT}, self.current
        while stretch != ROOT:
            found.add(stretch)
            stretch = self._parents[stretch]
        return found
