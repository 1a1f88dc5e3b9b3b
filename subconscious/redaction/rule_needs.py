"""What a text must hold for one of the scanner's patterns to match in it.

The needs are necessary and never sufficient: case is ignored, and whatever part of a pattern is not understood, or
could be slow to match, asks for nothing.
"""

import base64
import functools
import re
import string
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

# Python's parser of patterns is private. It spares the worker after a reply the scanner's start, 300 ms against 5.
# Where it is missing or has changed, a pattern has no needs, and the scanner always starts.
_parser: Any = getattr(re, "_parser", None)
_GAP = "\0"  # In a loosened pattern: any amount of any text.
_WIDEST_CHOICE = 40  # A repeat whose length may vary by more becomes a gap.
_END: tuple[Any, Any] = (None, None)
_LONGEST_WORD = 256
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{12,}")
_SAME_IN_PYTHON = {"(?i)": "", "(?s)": "", r"\z": r"\Z", "[:alnum:]": "a-zA-Z0-9"}
_ONLY_IN_RUST = re.compile(r"\\[<>]|\\b\{|\[:\^?[a-z]+:\]")
_CATEGORIES = {"CATEGORY_WORD": r"\w", "CATEGORY_DIGIT": r"\d", "CATEGORY_SPACE": r"\s"}


class Needs(NamedTuple):
    words: list[list[str]]  # one from each list; these spare most patterns from being compiled
    patterns: list[str]  # all of them


def could_match(text: str, rules: list[Needs]) -> bool:
    """The scanner also looks inside base64."""
    lowered = "\n".join([text, *_decoded(text)]).replace("İ", "I").replace("ſ", "s").lower()
    holds = functools.cache(lowered.__contains__)
    with_words = (rule for rule in rules if all(any(map(holds, choice)) for choice in rule.words))
    return any(all(re.search(pattern, lowered) for pattern in rule.patterns) for rule in with_words)


def of(pattern: str) -> Needs:
    for rust, python in _SAME_IN_PYTHON.items():
        pattern = pattern.replace(rust, python)
    try:
        with warnings.catch_warnings(action="error"):  # Python warns of the set operations that Rust has.
            parts = [] if _ONLY_IN_RUST.search(pattern) else _parser.parse(pattern)
        return Needs(_words(parts), [piece for piece in _loosened(parts).split(_GAP) if piece])
    except (re.error, FutureWarning, AttributeError, LookupError, TypeError, ValueError):
        return Needs([], [])


def _decoded(text: str) -> Iterator[str]:
    """Each run of base64 is decoded from all four places where an encoding could start."""
    for found in _BASE64.findall(text):
        run = found.replace("-", "+").replace("_", "/")
        for skip in range(4):
            padded = run[skip:] + "A" * (-len(run[skip:]) % 4)
            yield base64.b64decode(padded).decode(errors="replace")


def _words(parts: Any) -> list[list[str]]:
    """The lists of words of which a match must hold one each. The most telling lists come first."""
    choices, word = [], ""
    for kind, detail in [*parts, _END]:
        if kind is _parser.LITERAL and detail < 128:
            word += chr(detail).lower()
            continue
        choices += [[word]] if word else []
        word = ""
        if kind is _parser.SUBPATTERN:
            choices += _words(detail[-1])
        elif kind is _parser.BRANCH and all(branches := list(map(_words, detail[1]))):
            choices.append([word for branch in branches for word in branch[0]])
    return sorted(choices, key=lambda choice: -min(map(len, choice)))


def _loosened(parts: Any) -> str:
    return "".join(_loosened_part(kind, detail) for kind, detail in parts)


def _loosened_part(kind: Any, detail: Any) -> str:
    if kind is _parser.AT:
        return ""
    if kind is _parser.SUBPATTERN:
        return _loosened(detail[-1])
    if kind is _parser.BRANCH:
        branches = list(map(_loosened, detail[1]))
        if not any(_GAP in branch for branch in branches):
            return f"(?:{'|'.join(branches)})"
        longest = [max(branch.split(_GAP), key=len) for branch in branches]
        return f"{_GAP}(?:{'|'.join(longest)}){_GAP}"
    if kind in (_parser.MAX_REPEAT, _parser.MIN_REPEAT):
        return _loosened_repeat(*detail)
    return _character(kind, detail) or _GAP


def _loosened_repeat(least: int, most: int, parts: Any) -> str:
    character = _character(*parts[0]) if len(parts) == 1 else ""
    if character:
        return f"{character}{{{least},{most}}}" if most - least <= _WIDEST_CHOICE else f"{character}{{{least}}}{_GAP}"
    if len(parts) == 1 and parts[0][0] is _parser.IN and most <= _LONGEST_WORD and (stops := _stops(parts[0][1])):
        return f"[^{stops}]{{0,{most}}}"  # From none, as the scanner may count these in bytes.
    inner = _loosened(parts)
    if most == 1 and _GAP not in inner:
        return f"(?:{inner}){{{least},1}}"
    return inner + _GAP if least else _GAP


def _stops(items: Any) -> str:
    """Some of what a negated class leaves out, if that includes spaces."""
    if items[0][0] is not _parser.NEGATE or (_parser.CATEGORY, _parser.CATEGORY_SPACE) not in items:
        return ""
    left_out = [chr(value) for item, value in items if item is _parser.LITERAL]
    return re.escape(" " + "".join(character for character in left_out if character in string.punctuation))


def _character(kind: Any, detail: Any) -> str:
    """A letter or a class in lower case. Nothing for one that is negated or reaches beyond ASCII."""
    members: set[str] = set()
    for item, value in detail if kind is _parser.IN else [(kind, detail)]:
        if item is _parser.CATEGORY and str(value) in _CATEGORIES:
            members.add(_CATEGORIES[str(value)])
            continue
        if item not in (_parser.LITERAL, _parser.RANGE):
            return ""
        first, last = value if item is _parser.RANGE else (value, value)
        if first == 0 or last >= 128:
            return ""
        members |= {re.escape(chr(code).lower()) for code in range(first, last + 1)}
    return f"[{''.join(sorted(members))}]"
