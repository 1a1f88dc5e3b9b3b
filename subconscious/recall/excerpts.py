"""The few sentences of a passage that carry its conclusion and the reason."""

from __future__ import annotations

from subconscious.recall import terms, vocabulary
from subconscious.records import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.passage import Passage
    from subconscious.recall.query import Query

_NARRATION = ("let me", "let's", "i'll ", "now i", "now let", "i need to", "perfect", "great", "good", "excellent")


def sentences(text: str) -> list[str]:
    for mark in (". ", "? ", "! ", "。"):
        text = text.replace(mark, mark + "\n")
    return [line for raw in text.split("\n") if (line := raw.strip().replace("**", "")) and not line.startswith("```")]


def excerpt(item: Passage, query: Query, limit: int) -> str:
    if item.kind != "turn":
        return (f"{clip(item.asked, 80)}: " if item.asked else "") + _best(item.text, query, limit)
    if not item.text:
        return _best(item.asked, query, limit)
    answer = _best(item.text, query, limit)
    asked = item.asked and _best(item.asked, query, 130)
    return f"(user: {asked}) {answer}" if asked and item.opens else answer


def _best(text: str, query: Query, limit: int) -> str:
    parts = sentences(text)
    if sum(map(len, parts)) + len(parts) <= limit:
        return " ".join(parts)
    values = [_value(part, query) for part in parts]
    # The sentence after the one that matched is often the fix or the reason.
    values = [value + 0.4 * max(before, 0) for value, before in zip(values, [0.0, *values], strict=False)]
    chosen: dict[int, str] = {}
    for place in sorted(range(len(parts)), key=lambda place: -values[place]):
        if not chosen or (len(parts[place]) < limit and values[place] > 0):
            chosen[place] = _window(parts[place], query, limit)
            limit -= len(chosen[place]) + 1
    return " ".join(("… " if place and place - 1 not in chosen else "") + chosen[place] for place in sorted(chosen))


def _window(sentence: str, query: Query, limit: int) -> str:
    """Of one overlong sentence, the stretch that holds the match."""
    if len(sentence) <= limit:
        return sentence
    start = max(
        range(0, len(sentence) - limit // 2, limit // 2), key=lambda at: _value(sentence[at : at + limit], query)
    )
    return ("…" if start else "") + clip(sentence[start:], limit)


def _value(sentence: str, query: Query) -> float:
    found = set(terms.of(sentence))
    value: float = sum(query.weights.get(query.stands_for.get(term, term), 0) for term in found) ** 0.7
    value += 1.5 * min(len(found & vocabulary.CONCLUDING) + len(found & vocabulary.CHANGING), 2)
    value += 2 * any(mark in sentence for mark in "_=`(0123456789") + 0.1
    return value - 6 if sentence.lower().startswith(_NARRATION) and sentence.endswith((":", "!")) else value
