"""Hits for a model to weigh: ungated, each with the passage that changed it and, for the best, their neighbours."""

from typing import NamedTuple

from subconscious.index import layout, terms
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall import changes, selection, vocabulary
from subconscious.recall.context import Context
from subconscious.recall.query import Query

_POOL = 40
_FOLLOWED = 3
_REACH = 4


class Group(NamedTuple):
    """`items` are a hit and what changed it, which must not be parted."""

    score: float
    query: Query
    items: list[Passage]
    neighbours: list[Passage]


def around(reader: Reader, query: Query, context: Context, limit: int) -> list[Group]:
    hits = selection.candidates(reader, query, context, _POOL)
    groups = []
    for position, hit in enumerate(hits[:limit]):
        newer = changes.later(hit, hits, query, reader)
        near = [changes.beside(hit, step, query, reader) for step in (1, -1) if position < _FOLLOWED]
        items = [other.item for other in (newer, hit) if other]
        beside = selection.current([other.item for other in near if other], reader, context)
        groups.append(Group(hit.score, query, items, beside))
    return groups


def conclusions(reader: Reader, hits: list[Passage], context: Context, most: int) -> list[list[Passage]]:
    """For each of the first sessions among `hits`, the passages near its best hit, those that conclude most first.

    A talk is often found by its question, while its lesson is in other words a few turns on.
    """
    best = {item.source: item for item in reversed(hits) if item.kind == "turn"}
    found = []
    for hit in [item for item in dict.fromkeys(hits) if best.get(item.source) is item][:most]:
        tags = [layout.position_tag(hit.source, hit.position + step) for step in range(-_REACH, _REACH + 1) if step]
        near = selection.current(reader.tagged(tags, limit=len(tags)), reader, context)
        found.append(sorted(near, key=lambda item: (-_conclusiveness(item), abs(item.position - hit.position))))
    return found


def _conclusiveness(item: Passage) -> int:
    return len(vocabulary.CONCLUDING.intersection(terms.of(f"{item.asked} {item.text}")))
