"""Follow a hit to the later passage that changed it."""

from __future__ import annotations

from subconscious.recall import query as queries
from subconscious.recall import vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.index import Reader
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

P = dict(share=0.25, overlap=10)


def later(hit: Hit, hits: list[Hit], query: Query, reader: Reader) -> Hit | None:
    """The newest candidate that speaks of a change, and of the same things as both the hit and the prompt."""
    found = []
    for other in hits:
        if other.item.time <= hit.item.time or not other.vocabulary & vocabulary.CHANGING:
            continue
        common = sum(query.weights[term] for term in hit.strengths.keys() & other.strengths.keys())
        if common >= P["share"] * sum(query.weights[term] for term in hit.strengths):
            shared = (hit.vocabulary & other.vocabulary) - vocabulary.COMMON
            if sum(max(0, queries.information(reader, term) - 2) for term in shared) >= P["overlap"]:
                found.append(other)
    return max(found, key=lambda other: other.item.time, default=None)
