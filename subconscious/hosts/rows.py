"""Reading JSON-lines transcripts, whichever host wrote them. Any field of any row may be missing or mistyped."""

from __future__ import annotations

import json

from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Row = dict[str, Any]


def parse(line: bytes) -> Row | None:
    try:
        row = json.loads(line.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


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
