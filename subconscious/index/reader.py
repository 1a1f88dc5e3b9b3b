"""Read the shards that a scope reaches, as one index. User text never reaches tantivy's query parser."""

from __future__ import annotations

import math

from tantivy import Occur, Query

from subconscious import files
from subconscious.index import damage, layout
from subconscious.index.shard_search import ShardSearch
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from subconscious.index.passage import Passage
    from subconscious.index.shard_search import Clauses
    from subconscious.settings import Settings
    from subconscious.store.scope import Scope


POSTINGS = 3000
"""About how many passages one search looks at. This is what keeps its time flat as history grows."""
_SCORED = 15  # Times as many postings may add to those passages' scores.


def idf(holders: int, size: int) -> float:
    """BM25's, as tantivy computes it."""
    return math.log(1 + (max(size - holders, 0) + 0.5) / (holders + 0.5))


class Reader:
    """Every passage that it returns is one that `scope` allows."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        self.scope = scope
        self.stale = False
        try:
            self._open(settings)
        except damage.Unusable:  # A rebuilt shard may have taken the old one's place just now.
            self._open(settings)
        self.rewind("")

    def _open(self, settings: Settings) -> None:
        self.shards = layout.shards(settings, self.scope.keys)
        self._parts = [ShardSearch(shard, self.scope.keys) for shard in self.shards]

    def rewind(self, before: str) -> None:
        """For a replay: leave out all from this time on, also when counting words."""
        self._frequencies: dict[str, int] = {}
        for part in self._parts:
            part.before = before
        self.size = sum([part.size() for part in self._parts])

    def frequency(self, term: str) -> int:
        if term not in self._frequencies:
            self._frequencies[term] = sum([part.frequency(term) for part in self._parts])
        return self._frequencies[term]

    def has(self, tag: str) -> bool:
        return self.count(tag) > 0

    def count(self, tag: str) -> int:
        return sum([part.count("tag", layout.tag_term(tag)) for part in self._parts])

    def starting_with(self, prefix: str) -> list[str]:
        return self._starting("body", prefix, 40)

    def tags_from(self, prefix: str) -> list[str]:
        """The one tag that starts like this, if there is one."""
        found = self._starting("tag", layout.tag_term(prefix), 5)
        if len(found) > 1 and prefix not in found:
            raise Problem(f"Several ids start with {prefix.partition(':')[2]!r}. Give more of it.")
        return [prefix] if prefix in found else found

    def best(
        self,
        weights: dict[str, float],
        limit: int,
        *,
        having: Sequence[Sequence[str]] = (),
        without: tuple[str, str] = ("", ""),
        after: str = "",
        postings: int = POSTINGS,
        skip: Callable[[Passage], bool] | None = None,
    ) -> list[Passage]:
        """By BM25, among passages that hold one of the rarer terms and a tag of each `having`.

        `without` is a session and the time from which its turns are left out.
        """
        rare, common = self._by_rarity(weights, limit, postings)
        found = []
        for part in self._parts:
            filters = part.filters(having)
            finders = self._weighted(part, rare, weights) if filters is not None else []
            if filters is None or not finders:
                continue
            clauses = [(Occur.Must, Query.boolean_query(finders)), *self._weighted(part, common, weights), *filters]
            clauses += part.without(*without)
            if after:
                clauses.append((Occur.Must, part.since(after)))
            found += self._visible(part.search(clauses, limit, None), limit, skip)
        return _first(found, limit)

    def tagged(self, *having: Sequence[str], limit: int, newest: bool = False) -> list[Passage]:
        """Passages with a tag from each of `having`."""
        found = []
        for part in self._parts:
            filters = part.filters(having)
            if filters is not None:
                found += self._visible(part.search(filters, limit, "time" if newest else None), limit, None)
        return _first(found, limit)

    def derived_from(self, turns: list[str]) -> list[Passage]:
        """The memories, current or retired, that quote these turns."""
        if not (self.has("kind:memory") or self.has("kind:retired")):
            return []
        return self.tagged(["from:" + turn for turn in turns], limit=20)

    def _by_rarity(self, terms: Iterable[str], limit: int, postings: int) -> tuple[list[str], list[str]]:
        """The terms that find candidates, and those that only add to their scores."""
        rare: list[str] = []
        common: list[str] = []
        walked = 0
        for term in sorted(filter(self.frequency, terms), key=self.frequency):
            finds = walked < 10 * limit or (walked < postings and self.frequency(term) < 2 * postings)
            walked += self.frequency(term)
            if rare and walked > _SCORED * postings:
                break  # Ranking still counts these, on the candidates' text.
            (rare if finds else common).append(term)
        return rare, common

    def _weighted(self, part: ShardSearch, terms: list[str], weights: dict[str, float]) -> Clauses:
        """Each shard's own idf is exchanged for the whole's, so that their scores can be compared."""
        clauses = []
        for term in terms:
            if holders := part.count("body", term):
                exchange = idf(self.frequency(term), self.size) / idf(holders, part.total)
                clauses.append((Occur.Should, Query.boost_query(part.word(term), weights[term] * exchange)))
        return clauses

    def _starting(self, field: str, prefix: str, limit: int) -> list[str]:
        return sorted({term for part in self._parts for term in part.starting(field, prefix, limit)})

    def _visible(
        self, hits: Iterator[tuple[float, Passage]], limit: int, skip: Callable[[Passage], bool] | None
    ) -> list[tuple[float, Passage]]:
        found: dict[str, tuple[float, Passage]] = {}
        for score, item in hits:
            if not (skip and skip(item)) and self.scope.allows(item.keys, item.places) and self._is_current(item):
                found.setdefault(item.id, (score, item))
            if len(found) == limit:
                break
        return list(found.values())

    def _is_current(self, item: Passage) -> bool:
        """A note or memory that was edited or deleted a moment ago must not be quoted as it was."""
        now = files.stamp(item.source) if item.stamp else ""
        changed = now != item.stamp and not (item.kind == "note" and self._has_only_grown(item, now))
        self.stale |= changed
        return not changed

    def _has_only_grown(self, item: Passage, stamp: str) -> bool:
        grown = (files.read_json(layout.grown_file(shard.folder)) for shard in self.shards)
        return any(notes.get(item.source) == [item.stamp, stamp] for notes in grown)


def _first(scored: list[tuple[float, Passage]], limit: int) -> list[Passage]:
    found: dict[str, Passage] = {}
    for _, item in sorted(scored, key=lambda pair: -pair[0]):
        found.setdefault(item.id, item)
    return list(found.values())[:limit]
