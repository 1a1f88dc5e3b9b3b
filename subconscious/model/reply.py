"""Read a model's reply, and check its quotes."""

import json
import re
import unicodedata
from typing import Any

from subconscious.model.errors import Unreadable

MAX_CHARS = 400_000
_THOUGHT = re.compile(r"\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)", re.S)
_OBJECT_START = re.compile(r'\{\s*"')
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+(?:"|\Z))|,(?=\s*+[}\]])', re.S)
_QUOTE_MARKS = dict.fromkeys(map(ord, "\"'`‘’‚“”„«»‹›「」*"))
_LEAST_QUOTE = 6


def parse(text: str, key: str) -> dict[str, Any]:
    """The one JSON object in `text` that has `key`, whatever fences or prose surround it."""
    if len(text) > MAX_CHARS:
        raise Unreadable(f"the reply is over {MAX_CHARS:,} characters")
    if thought := _THOUGHT.match(text):
        text = text[thought.end() :]
    if not text.strip():
        raise Unreadable("the reply is blank")
    decoder, place = json.JSONDecoder(strict=False), 0
    found: list[dict[str, Any]] = []
    if first := _OBJECT_START.search(text):
        text = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or "", text[first.start() :])
    while start := _OBJECT_START.search(text, place):
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            # Looking further would take a part of a broken answer for the whole.
            raise Unreadable("the reply's JSON is broken or cut off") from None
        value = {name.lower(): item for name, item in value.items()}
        if key in value and value not in found:
            found.append(value)
    if len(found) != 1:
        raise Unreadable("the reply holds several answers" if found else f'the reply has no JSON object with "{key}"')
    return found[0]


def text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def several(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def texts(value: object) -> list[str]:
    return [found for item in several(value) if (found := text(item))]


def numbers(value: object) -> list[int]:
    """1, 1.0, "1" and "[1]" are all the number one."""
    forms = (re.fullmatch(r"[\[#]?(\d{1,6})(?:\.0)?\]?", str(item).strip()) for item in several(value))
    return [int(form[1]) for form in forms if form]


def truth(value: object) -> bool | None:
    return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(str(value).lower())


def fold(text: str) -> str:
    """Text as quotes are compared: without case, spacing or quote marks."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().translate(_QUOTE_MARKS).split())


def is_quoted(quote: str, folded_source: str) -> bool:
    wanted = fold(quote).strip(".…")
    return len(wanted.encode()) >= _LEAST_QUOTE and wanted in folded_source
