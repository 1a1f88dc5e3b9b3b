"""Read the JSON answer in a model's text.

Only slips with one meaning are mended. A reply that was cut off is never completed, two values for a key or two
answers are never chosen between, and no string is cut short at a brace. Libraries that repair JSON do all of these.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from subconscious.model.errors import Unreadable

MAX_CHARS = 400_000
# Some chat templates open the thought themselves. Its end is then on a line of its own, as no JSON string's is.
_THOUGHT = re.compile(r"\s*+<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)|.*?^</think(?:ing)?>$", re.S | re.M)
_OBJECT_START = re.compile(r'\{\s*+"')
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|,(?=\s*+[}\]])|[{}]|\b(?:True|False|None)\b', re.S)
_ESCAPE = re.compile(r"""(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\(')|\\""")
_EXAMPLE = re.compile(r'": \[?("[^"\s]+ [^"\n]+")')
_MENDED = {",": "", "True": "true", "False": "false", "None": "null"}


def parse(text: str, *keys: str) -> dict[str, Any]:
    """The one JSON object in `text` that has one of `keys`, whatever fences or prose surround it."""
    if len(text) > MAX_CHARS:
        raise Unreadable(f"the reply is over {MAX_CHARS:,} characters")
    if thought := _THOUGHT.match(text):
        text = text[thought.end() :]
    if not text.strip():
        raise Unreadable("the reply is blank")
    found: list[dict[str, Any]] = []
    try:
        for source in _objects(text):
            value = _decoded(source)
            if len(value) == 1 and value.keys().isdisjoint(keys):  # Wrapped, as in {"response": {...}}.
                [value] = value.values()
            if isinstance(value, dict) and not value.keys().isdisjoint(keys) and value not in found:
                found.append(value)
            if len(found) > 1:
                raise Unreadable("the reply holds several answers")
    except (ValueError, RecursionError):
        # Looking further would take a part of a broken answer for the whole.
        raise Unreadable("the reply's JSON is broken or cut off") from None
    if not found:
        raise Unreadable(f'the reply has no JSON object with "{keys[0]}"')
    return found[0]


def _objects(text: str) -> Iterator[str]:
    """Each outermost object, without trailing commas and with Python's constants spelt as JSON's."""
    position = 0
    while start := _OBJECT_START.search(text, position):
        parts, depth, position = [], 0, start.start()
        for token in _TOKEN.finditer(text, position):
            parts += [text[position : token.start()], _mended(token[0])]
            position, depth = token.end(), depth + {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                break
        yield "".join(parts)


def _mended(token: str) -> str:
    """Models copy a pattern's or a path's backslash into a string without doubling it."""
    return _MENDED.get(token, _ESCAPE.sub(lambda escape: escape[1] or escape[2] or "\\\\", token))


def _decoded(source: str) -> Any:
    value = json.loads(source, strict=False, object_pairs_hook=_fields)
    # JSON can spell half of a surrogate pair, which nothing downstream could encode.
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name.strip().lower(), value) not in (value,):
            raise Unreadable("the reply gives two values for one key")
    return fields


def without_examples(text: str, prompt: str) -> str:
    """Small models hand back the prompt's placeholders as their answer. Those become empty."""
    for example in _EXAMPLE.findall(prompt):
        text = re.sub(r"(?<=[:\[])\s*+" + re.escape(example), '""', text, flags=re.I)
    return text


def text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def several(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def texts(value: object) -> list[str]:
    return [found for item in several(value) if (found := text(item))]


def truth(value: object) -> bool | None:
    return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}.get(_word(value))


def _word(value: object) -> str:
    return str(value).strip().lower() if isinstance(value, str | int | float) else ""
