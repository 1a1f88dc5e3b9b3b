"""Reading JSON-lines transcripts, whichever host wrote them. Any field of any row may be missing or mistyped."""

from __future__ import annotations

import json
import os

from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts import Host, Row
    from subconscious.records import Turn

TAIL = 256_000


def parse(line: bytes) -> Row | None:
    try:
        row = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def tail(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL))
            return file.read(TAIL)
    except FileNotFoundError:
        return b""


def last_messages(host: Host, data: bytes, wanted: int) -> list[Turn]:
    """What the user and the agent said last, oldest first, parsing no more of `data` than it takes."""
    found: list[Turn] = []
    end, parent = len(data), None
    while end > 0 and len(found) < wanted:
        start = data.rfind(b"\n", 0, end - 1) + 1
        line, end = data[start:end], start
        if not (row := parse(line)):
            continue
        if link := host.link(row):
            if parent is not None and link[0] != parent:
                continue
            parent = link[1]
        found[:0] = [turn for turn in host.turns(row) if turn.role in ("user", "assistant")]
    return found[-wanted:]


def last_compaction(host: Host, data: bytes) -> str:
    """The time of the last compaction in `data`, or nothing."""
    mark = data.rfind(host.COMPACTION_MARK)
    if mark < 0:
        return ""
    row = parse(data[data.rfind(b"\n", 0, mark) + 1 :].partition(b"\n")[0])
    return string(row, "timestamp") if row and host.is_compaction(row) else ""


def string(row: Row, key: str) -> str:
    value = row.get(key)
    return value if isinstance(value, str) else ""


def table(row: Row, key: str) -> Row:
    value = row.get(key)
    return value if isinstance(value, dict) else {}


def blocks(content: object) -> list[Row]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def text_of(content: object) -> str:
    return "\n".join([string(block, "text") for block in blocks(content) if block.get("type") == "text"])


def required(payload: Row, key: str) -> str:
    if not (value := string(payload, key)):
        raise Problem(f"the hook's input has no {key}")
    return value
