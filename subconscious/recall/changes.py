"""Follow a hit to what came after it: the next words, and the later passage that changed it."""

from __future__ import annotations

from subconscious.recall import index, ranking, vocabulary
from subconscious.recall import query as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

_LEAST = 1.5
_BEHIND = 2.5


def beside(hit: Hit, step: int, query: Query, reader: index.Reader) -> Hit | None:
    """What was said just before (-1) or next (1). The fix for a diagnosis often comes next."""
    tags = [index.position(hit.item.source, hit.item.place + step)] if hit.item.kind == "turn" else []
    found = reader.tagged(tags, limit=1)
    return ranking.Hit(found[0], query) if found else None


def later(hit: Hit, hits: list[Hit], query: Query, reader: index.Reader) -> Hit | None:
    """The later passage that most likely changed what `hit` says."""
    # A note's date is its file's, which says nothing about when one paragraph was written.
    newer = [other for other in hits if other.item.time > hit.item.time and other.item.kind != "note"]
    likely = {other: value for other in newer if (value := _change(hit, other, query, reader)) > _LEAST * query.chance}
    return max(likely, key=likely.__getitem__, default=None)


def _change(hit: Hit, other: Hit, query: Query, reader: index.Reader) -> float:
    """It must speak of the same things as both the hit and the prompt, and of a change unless it is as good a fit."""
    weights, common = query.weights, hit.strengths.keys() & other.strengths.keys()
    share = sum([weights[term] for term in common]) / max(sum([weights[term] for term in hit.strengths]), 0.1)
    as_good = share >= 0.75 and other.score >= hit.score - _BEHIND
    old, new = set(hit.item.text.split()), set(other.item.text.split())
    restates = len(old & new) >= 0.6 * len(old | new) > 0
    cues = len(other.vocabulary & vocabulary.CHANGING) + (other.item.kind == "memory") or as_good or restates
    if not cues or share < 0.25 or not common - vocabulary.COMMON:
        return 0
    if other.item.source == hit.item.source and other.score < hit.score - _BEHIND:
        return 0  # Within one session, work goes back and forth all the time.
    shared = sorted(sorted((hit.vocabulary & other.vocabulary) - vocabulary.COMMON - common), key=len)[-6:]
    value = sum([weights[term] * (other.strengths[term] if term in common else 0.3) for term in other.strengths])
    value += 0.5 * sum(sorted([queries.information(reader, term) for term in shared])[-4:])
    # Long passages share words, and hold words of change, by chance.
    return value * (0.6 + 0.4 * min(cues, 3)) * min(1, 50 / len(other.terms)) * min(1, 60 / len(hit.terms))
