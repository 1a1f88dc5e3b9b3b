"""Hits for a model to weigh: ungated, the most promising first, each with the passage that later changed it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from subconscious import files, log, state
from subconscious.advice import request
from subconscious.advice.conversation import Conversation
from subconscious.advice.request import Hit
from subconscious.index import layout
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall import amendments, excerpts, ranking, selection
from subconscious.recall.context import Context
from subconscious.recall.query import Query
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.text import terms

_CERTAIN = 2
_MOST = 20
_FOLLOWED_SESSIONS = 3  # More crowd out better hits in real histories. See benchmarks/model_passes.py.
_REACH = 4
_SHORT_CHARS = 300


_GREP_SECONDS = 3
_MOST_GREPPED = 3


@dataclass(frozen=True)
class Match:
    """A hit, its query, and all that this query found, best first."""

    hit: ranking.Hit
    query: Query
    rivals: list[ranking.Hit]


def search(reader: Reader, query: Query, context: Context, pool: int) -> list[Match]:
    ranked = selection.candidates(reader, query, context, pool)
    return [Match(hit, query, ranked) for hit in ranked]


def promising(matches: list[Match], talk: Conversation) -> list[Hit]:
    """Order `matches`, which are best first, and the passages near them. Only their ranks count, not their scores."""
    reader, context = talk.reader, talk.context
    firsts = {match.hit.item.id: match for match in reversed(matches)}
    distinct = [match for match in matches if firsts[match.hit.item.id] is match][:_MOST]
    found = [_with_change(match, reader, context, rank < _CERTAIN) for rank, match in enumerate(distinct)]
    weighed = [(_promise(hit[0]) / rank, hit) for rank, hit in enumerate(found, 1)]
    weighed += _nearby([hit[0] for hit in found], reader, context)
    changed = {hit[0].id: hit for hit in found}
    ordered = [changed.get(hit[0].id, hit) for _, hit in sorted(weighed, key=lambda pair: -pair[0])]
    return [hit for hit in map(talk.not_stale, found[:_CERTAIN] + ordered) if hit]


def unindexed(words: list[str], talk: Conversation) -> list[str]:
    """Pick the words that the index has nothing for. The others would cost a process and find the same again."""
    reader, own = talk.reader, (talk.session, talk.context.since)
    return [
        word
        for word in words
        if reader.stale or not all(reader.best({term: 1}, 1, without=own) for term in terms.of(word))
    ]


def grep(words: list[str], talk: Conversation, settings: Settings, deadline: float) -> list[Hit]:
    """Find with fff what the index can't: part of a word, or a note that was saved a moment ago."""
    if not words:
        return []
    from subconscious.recall import fff  # Many prompts have no such word.

    told, own = state.TOLD.path("fff-unavailable"), "" if talk.context.since else talk.session
    seconds = min(_GREP_SECONDS, (deadline - time.monotonic()) / 3)
    try:
        found = fff.grep(
            words[: settings.fff.max_terms],
            settings,
            talk.reader.scope,
            seconds,
            _MOST_GREPPED,
            own,
            before=talk.reader.before,
        )
    except fff.Unavailable as problem:
        if not files.stamp(told):
            files.write(told, "")
            log.write("generate", f"going on with the index alone: {problem}")
        return []
    except Problem as problem:
        log.write("generate", f"going on with the index alone: {problem}")
        return []
    files.remove(told)
    new = [item for item in talk.not_stale(found) if not talk.context.holds(item)]
    return [[item] for item in new[:_MOST_GREPPED]]


def _with_change(match: Match, reader: Reader, context: Context, search_further: bool) -> Hit:
    hit, query, others = match.hit, match.query, match.rivals
    if search_further:
        others = others + selection.since(hit, others, query, reader, context)
    newer = amendments.later(hit, others, query, reader)
    return [hit.item, newer.item] if newer else [hit.item]


def _nearby(ranked: list[Passage], reader: Reader, context: Context) -> Iterator[tuple[float, Hit]]:
    """Weigh the neighbours of hits. A talk is often found by its question, while its lesson is a few turns away."""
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
    """Weigh a passage by the room that it takes."""
    return 1 / max(len(request.whole(item)), _SHORT_CHARS)
