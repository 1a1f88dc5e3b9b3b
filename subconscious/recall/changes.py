"""Follow a hit to what came after it: the next words, and the later passage that changed it."""

from __future__ import annotations

from subconscious.recall import index, ranking, vocabulary
from subconscious.recall import query as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

_LEAST = 1.5
_SAME_SESSION = 2.5


def beside(hit: Hit, step: int, query: Query, reader: index.Reader) -> Hit | None:
    """What was said just before (-1) or next (1). The fix for a diagnosis often comes next."""
    tags = [index.position(hit.item.source, hit.item.place + step)] if hit.item.kind == "turn" else []
    found = reader.tagged(tags, limit=1)
    return ranking.Hit(found[0], query) if found else None


def later(hit: Hit, hits: list[Hit], query: Query, reader: index.Reader) -> Hit | None:
    """The passage that speaks of a change, and most of the same things as both the hit and the prompt."""
    best, most = None, _LEAST * query.chance
    for other in hits:
        cues = len(other.vocabulary & vocabulary.CHANGING) + (other.item.kind == "memory")
        # A note's date is its file's, which says nothing about when one paragraph was written.
        if other.item.time <= hit.item.time or not cues or other.item.kind == "note":
            continue
        # Within one session, work goes back and forth all the time.
        if other.item.source == hit.item.source and other.score < hit.score - _SAME_SESSION:
            continue
        if not (common := hit.strengths.keys() & other.strengths.keys()) - vocabulary.COMMON:
            continue
        if 4 * sum([query.weights[term] for term in common]) < sum([query.weights[term] for term in hit.strengths]):
            continue
        shared = sorted((hit.vocabulary & other.vocabulary) - vocabulary.COMMON - common, key=len)[-6:]
        value = sum(
            [query.weights[term] * (other.strengths[term] if term in common else 0.3) for term in other.strengths]
        )
        value += 0.5 * sum(sorted([queries.information(reader, term) for term in shared])[-4:])
        # Long passages share words, and hold words of change, by chance.
        value *= (0.6 + 0.4 * min(cues, 3)) * min(1, 50 / len(other.terms)) * min(1, 60 / len(hit.terms))
        if value > most:
            best, most = other, value
    return best
