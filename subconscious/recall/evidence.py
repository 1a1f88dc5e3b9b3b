"""Hits for a model to weigh: ungated, each with the passage that changed it and the one that follows it."""

from subconscious.recall import changes, ranking, selection
from subconscious.recall.index import Reader
from subconscious.recall.passage import Passage
from subconscious.recall.query import Query

_POOL = 40
_FOLLOWED = 3


def around(reader: Reader, query: Query, context: selection.Context, limit: int) -> list[list[Passage]]:
    hits = ranking.without_sources_of_memories(selection.candidates(reader, query, context, _POOL, 8))
    groups = []
    for place, hit in enumerate(hits[:limit]):
        related = (changes.later(hit, hits, query, reader), hit, hit.after if place < _FOLLOWED else None)
        groups.append([other.item for other in related if other and not context.holds(other.item)])
    return groups
