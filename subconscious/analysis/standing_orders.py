"""Whether the user's words bear out a memory that the agent would take as an order.

A model may put those words in other words, or in another language, so sharing none of them is no fault in itself.
The fault is to have the words from somewhere else.
"""

import functools
import itertools
import re

from subconscious.records import Turn
from subconscious.text import cues, terms

_AGENT = ("assistant", "question", "plan", "ran", "file", "refused")
_STEM_CHARS = 5  # Terms are stemmed as English or Russian; this evens out the endings of other languages.
_NEARLY_ALL = 0.75
_ASSENT_WORDS = 3
_SCOPE_REACH = 300
_NAME = re.compile(r"`([^`\n]+)`|((?<!\w)--\w[\w-]*|[a-z0-9~-]{2,}(?:[./_@]+[a-z0-9-]{2,})+)", re.I)


def is_the_users(text: str, position: int, chunk: list[Turn]) -> bool:
    """Tell whether a memory's `text` is borne out by `chunk[position]`, the user's turn that it quotes."""
    words = set(_words(text))
    own = words.intersection(_words(chunk[position].text))
    printed = [turn for turn in chunk if turn.role not in (*_AGENT, "user")]
    if _most_copied(text, printed, chunk) > len(own):
        return False
    # Most of what tools print is not archived, so it reaches the model as the agent's retelling.
    dialogue = _answered(position, chunk) + [turn for turn in chunk[position + 1 :][:1] if turn.role == "assistant"]
    retold = _most_copied(text, [turn for turn in chunk if turn.role in _AGENT and turn not in dialogue], chunk)
    if own & _telling(text) or _pairs(text) & _pairs(chunk[position].text):
        return retold <= max(len(own), _NEARLY_ALL * len(words))
    heard = {word for turn in chunk if turn.role == "user" or turn in dialogue for word in _words(turn.text)}
    names_are_known = all(heard.issuperset(_words(code or name)) for code, name in _NAME.findall(text))
    return names_are_known and retold <= len(words) / 2


def says_every_project(quote: str, said: str) -> bool:
    """Tell whether the user says so in or near the quote. In an unlisted language a memory stays in its project."""
    start = max(said.find(quote.partition(" … ")[0]), 0)
    near = said[max(start - _SCOPE_REACH, 0) : start + len(quote) + _SCOPE_REACH]
    if re.search(cues.EVERY_PROJECT_PATTERN, near):
        return True
    return cues.EVERYWHERE.is_in(near) and not re.search(cues.THIS_PROJECT_PATTERN, near)


def _answered(position: int, chunk: list[Turn]) -> list[Turn]:
    """Find what the agent asked or tried just before, if the user's turn leans on it: "yes, always"."""
    before = [turn for turn in chunk[max(position - 2, 0) : position] if turn.role in _AGENT]
    if not before:
        return []
    is_asked = before[-1].role in ("question", "refused") or before[-1].text.rstrip().endswith(("?", "？"))
    return before if is_asked or len(_telling(chunk[position].text)) < _ASSENT_WORDS else []


def _most_copied(text: str, sources: list[Turn], chunk: list[Turn]) -> int:
    """Count the words of `text` that stand side by side in one of the sources, and in nothing that the user said."""
    pairs = _pairs(text).difference(*(_pairs(turn.text) for turn in chunk if turn.role == "user"))
    return max((len({word for pair in pairs & _pairs(turn.text) for word in pair}) for turn in sources), default=0)


@functools.lru_cache(4096)
def _words(text: str) -> tuple[str, ...]:
    return tuple(term[:_STEM_CHARS] for term in terms.of(text) if term not in cues.STOP)


@functools.lru_cache(4096)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(itertools.pairwise(_words(text)))


def _telling(text: str) -> set[str]:
    return {term[:_STEM_CHARS] for term in set(terms.of(text)) - cues.STOP - cues.COMMON}
