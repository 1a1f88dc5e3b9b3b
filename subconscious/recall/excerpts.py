"""Choose the few sentences of a passage that are quoted."""

from __future__ import annotations

from subconscious.records import clip
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.recall.query import Query

_ASKED_CHARS = 140


def substance(item: Passage) -> str:
    """Give a passage's text, without an agent's announcements of its next step."""
    if item.kind != "turn" or item.speaker == "user":
        return item.with_reason
    return "\n".join([part for part in sentences.split(item.text) if not cues.is_narration(part)])


def headline(item: Passage, shown: str) -> str:
    """Give the fact in an excerpt, rather than the old prompt that led to it."""
    asked, _, answer = shown.partition(" → ") if item.opens else ("", "", shown)
    return answer if len(answer) >= min(30, len(asked) / 2) else asked


def excerpt(item: Passage, query: Query, limit: int) -> str:
    """Quote about `limit` characters of a passage, or nothing if an agent only announces its next step."""
    if item.kind == "memory":  # Part of a rule would be another rule.
        return " ".join((item.with_reason if len(item.with_reason) <= limit else item.text).split())
    if item.kind != "turn":
        return (f"{clip(item.asked, 80)}: " if item.asked else "") + _best(sentences.split(item.text), query, limit)
    said = sentences.split(substance(item))
    if not item.opens:
        return _best(said, query, limit)
    answer = _best(said, query, limit)
    # When the reply only acknowledges, the fact is in what the user said.
    asked = _best(sentences.split(item.asked), query, max(_ASKED_CHARS, limit + 100 - len(answer)))
    return f"{asked.replace('→', '->')} → {answer}" if answer else asked


def _best(parts: list[str], query: Query, limit: int) -> str:
    """Take the sentence that matches best, and grow it by whole sentences, the better side first."""
    if sum(map(len, parts)) + len(parts) <= limit:
        return sentences.join(parts)
    values = [_matched(part, query) for part in parts]
    parts = [_window(part, query, limit) for part in parts]
    first = last = max(range(len(parts)), key=values.__getitem__)
    room = limit - len(parts[first])
    while beside := [at for at in (last + 1, first - 1) if 0 <= at < len(parts) and len(parts[at]) < room]:
        at = max(beside, key=values.__getitem__)
        first, last, room = min(first, at), max(last, at), room - len(parts[at]) - 1
    return sentences.join(parts[first : last + 1])


def _window(sentence: str, query: Query, limit: int) -> str:
    """Cut an overlong sentence to the stretch that holds the match."""
    if len(sentence) <= limit:
        return sentence
    starts = range(0, len(sentence) - limit // 2, limit // 2)
    start = max(starts, key=lambda at: _matched(sentence[at : at + limit], query))
    return ("…" if start else "") + clip(sentence[start:], limit)


def _matched(sentence: str, query: Query) -> float:
    return sum([query.weights.get(query.stands_for.get(term, term), 0) for term in set(terms.of(sentence))])
