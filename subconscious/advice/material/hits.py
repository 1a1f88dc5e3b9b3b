"""Hits for a model to weigh: ungated, the most promising first, each with the passage that later changed it."""

from collections.abc import Iterator
from typing import NamedTuple

from subconscious.advice.material import request
from subconscious.advice.material.request import Hit
from subconscious.index import layout
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall import changes, excerpts, ranking, selection
from subconscious.recall.context import Context
from subconscious.recall.query import Query
from subconscious.text import cues, terms

_CERTAIN = 2
_MOST = 20
_FOLLOWED_SESSIONS = 10
_REACH = 4
_SHORT_CHARS = 300
_PER_CONCLUSION = 1.5


class Match(NamedTuple):
    """`rivals` are all that its query found, best first."""

    hit: ranking.Hit
    query: Query
    rivals: list[ranking.Hit]


def search(reader: Reader, query: Query, context: Context, pool: int) -> list[Match]:
    ranked = selection.candidates(reader, query, context, pool)
    return [Match(hit, query, ranked) for hit in ranked]


def promising(matches: list[Match], reader: Reader, context: Context) -> list[Hit]:
    """Of `matches`, which are best first, and the passages near them. Only their order counts, not their scores."""
    firsts = {match.hit.item.id: match for match in reversed(matches)}
    distinct = [match for match in matches if firsts[match.hit.item.id] is match][:_MOST]
    found = [_with_change(match, reader, context, rank < _CERTAIN) for rank, match in enumerate(distinct)]
    weighed = [(_promise(hit[0]) / rank, hit) for rank, hit in enumerate(found, 1)]
    weighed += _nearby([hit[0] for hit in found], reader, context)
    changed = {hit[0].id: hit for hit in found}
    ordered = [changed.get(hit[0].id, hit) for _, hit in sorted(weighed, key=lambda pair: -pair[0])]
    return found[:_CERTAIN] + ordered


def _with_change(match: Match, reader: Reader, context: Context, search_further: bool) -> Hit:
    hit, query, others = match
    if search_further:
        others = others + selection.since(hit, others, query, reader, context)
    newer = changes.later(hit, others, query, reader)
    return [hit.item, newer.item] if newer else [hit.item]


def _nearby(ranked: list[Passage], reader: Reader, context: Context) -> Iterator[tuple[float, Hit]]:
    """A talk is often found by its question, while its lesson is in other words a few turns away."""
    best: dict[str, tuple[int, Passage]] = {}
    for rank, item in enumerate(ranked, 1):
        if item.kind == "turn":
            best.setdefault(item.source, (rank, item))
    for rank, item in list(best.values())[:_FOLLOWED_SESSIONS]:
        tags = [layout.position_tag(item.source, item.position + step) for step in range(-_REACH, _REACH + 1) if step]
        for other in selection.current(reader.tagged(tags, limit=len(tags)), reader, context):
            distance = abs(other.position - item.position) if other.kind == "turn" else 1
            if other.opens or excerpts.substance(other):
                yield _promise(other) / (rank * (2 + distance)), [other]


def _promise(item: Passage) -> float:
    """For each character that it costs. Words of decision or diagnosis raise it."""
    conclusions = len(cues.CONCLUDING.intersection(terms.of(f"{item.asked} {item.text}")))
    return _PER_CONCLUSION ** min(conclusions, 3) / max(len(request.whole(item)), _SHORT_CHARS)
