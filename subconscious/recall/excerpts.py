"""The few sentences of a passage that carry its conclusion and the reason."""

from __future__ import annotations

from subconscious.records import clip
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.recall.query import Query

_ASKED_CHARS = 140


def substance(item: Passage) -> str:
    """Its text, without an agent's announcements of its next step."""
    if item.kind != "turn" or item.speaker == "user":
        return item.with_reason
    return "\n".join([part for part in sentences.split(item.text) if not cues.is_narration(part)])


def headline(item: Passage, shown: str) -> str:
    """The fact in an excerpt, rather than the old prompt that led to it."""
    asked, _, answer = shown.partition(" → ") if item.opens else ("", "", shown)
    return answer if len(answer) >= min(30, len(asked) / 2) else asked


def excerpt(item: Passage, query: Query, limit: int) -> str:
    """Empty if the passage is nothing but an agent announcing its next step."""
    if item.kind != "turn":
        return (f"{clip(item.asked, 80)}: " if item.asked else "") + _best(
            sentences.split(item.with_reason), query, limit
        )
    said = sentences.split(substance(item))
    if not item.opens:
        return _best(said, query, limit)
    answer = _best(said, query, limit)
    # When the reply only acknowledges, the fact is in what the user said.
    asked = _best(sentences.split(item.asked), query, max(_ASKED_CHARS, limit + 100 - len(answer)))
    return f"{asked.replace('→', '->')} → {answer}" if answer else asked


def _best(parts: list[str], query: Query, limit: int) -> str:
    """The best run of whole sentences, and then the best of the rest if there is room."""
    if sum(map(len, parts)) + len(parts) <= limit:
        return sentences.join(parts)
    values = [_value(part, query) for part in parts]
    parts = [_window(part, query, limit) for part in parts]
    # The sentence after the one that matched is often the fix or the reason.
    values = [value + 0.4 * before for value, before in zip(values, [0.0, *values], strict=False)]
    first = last = max(range(len(parts)), key=values.__getitem__)
    room = limit - len(parts[first])
    while beside := [at for at in (last + 1, first - 1) if 0 <= at < len(parts) and len(parts[at]) < room]:
        at = max(beside, key=values.__getitem__)
        first, last, room = min(first, at), max(last, at), room - len(parts[at]) - 1
    text = sentences.join(parts[first : last + 1])
    rest = [at for at in range(len(parts)) if not first <= at <= last and 25 < len(parts[at]) < room and values[at] > 3]
    if rest:
        at = max(rest, key=values.__getitem__)
        return f"{parts[at]} … {text}" if at < first else f"{text} … {parts[at]}"
    return text


def _window(sentence: str, query: Query, limit: int) -> str:
    """Of one overlong sentence, the stretch that holds the match."""
    if len(sentence) <= limit:
        return sentence
    starts = range(0, len(sentence) - limit // 2, limit // 2)
    start = max(starts, key=lambda at: _value(sentence[at : at + limit], query))
    return ("…" if start else "") + clip(sentence[start:], limit)


def _value(sentence: str, query: Query) -> float:
    found = set(terms.of(sentence))
    matched: float = sum([query.weights.get(query.stands_for.get(term, term), 0) for term in found]) ** 0.7
    concluding = min(len(found & cues.CONCLUDING) + len(found & cues.CHANGING), 2)
    exact = 3 if any(mark in sentence for mark in "_=`(") else 1.5 * any(digit in sentence for digit in "0123456789")
    return matched + 1.5 * concluding + exact
