"""Read the shards that a scope reaches, as one index. User text never reaches tantivy's query parser."""

from __future__ import annotations

import math
import os

import tantivy
from tantivy import Occur, Query

from subconscious import files
from subconscious.index import layout, passage
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from subconscious.index.passage import Passage
    from subconscious.settings import Settings
    from subconscious.store.scope import Scope

    Clauses = list[tuple[Occur, Query]]


POSTINGS = 3000
"""About how many passages one search looks at. This is what keeps its time flat as history grows."""
_SCORED = 15  # Times as many postings may add to those passages' scores.
_MOST_HIDDEN = 200
_MANY_RUNS = 3


def idf(holders: int, size: int) -> float:
    """Give BM25's inverse document frequency, as tantivy computes it."""
    return math.log(1 + (max(size - holders, 0) + 0.5) / (holders + 0.5))


class Reader:
    """A reader returns only passages that `scope` allows. `stale` tells that it met a source that has changed."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        self.scope = scope
        self.stale = False
        try:
            self._open(settings)
        except layout.Unusable:  # A rebuilt shard may have taken the old one's place just now.
            self._open(settings)
        self.rewind("")

    def _open(self, settings: Settings) -> None:
        self.shards = layout.shards(settings, self.scope.keys)
        self._parts = [_ShardReader(shard, self.scope.keys) for shard in self.shards]

    def rewind(self, before: str) -> None:
        """Leave out all from this time on, also when counting words, as a replay must."""
        self.before = before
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

    def holders(self, tag: str) -> int:
        """Count the passages with this tag exactly. `count` is faster, but includes replaced and later ones."""
        return sum([part.holders(tag) for part in self._parts])

    def is_from_a_tool(self, item: Passage) -> bool:
        """Tell a passage of another tool's one-prompt run, which is no talk with the user."""
        return item.run == passage.HEADLESS or (bool(item.run) and self.holders("run:" + item.run) >= _MANY_RUNS)

    def starting_with(self, prefix: str) -> list[str]:
        return self._starting("body", prefix, 40)

    def tags_from(self, prefix: str) -> list[str]:
        """Find the one tag that starts like this, if there is one."""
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
        """Find the best passages by BM25, among those with one of the rarer terms and a tag of each `having`.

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
        """Find passages with a tag from each of `having`."""
        found = []
        for part in self._parts:
            filters = part.filters(having)
            if filters is not None:
                found += self._visible(part.search(filters, limit, "time" if newest else None), limit, None)
        return _first(found, limit)

    def derived_from(self, turns: list[str]) -> list[Passage]:
        """Find the memories, current or retired, that quote these turns."""
        if not (self.has("kind:memory") or self.has("kind:retired")):
            return []
        return self.tagged(["from:" + turn for turn in turns], limit=20)

    def _by_rarity(self, terms: Iterable[str], limit: int, postings: int) -> tuple[list[str], list[str]]:
        """Part the terms that find candidates from those that only add to their scores."""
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

    def _weighted(self, part: _ShardReader, terms: list[str], weights: dict[str, float]) -> Clauses:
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


class _ShardReader:
    """One shard's part of a reader sees only passages with one of `keys`, and from before `before` if that is set."""

    def __init__(self, shard: layout.Shard, keys: list[str] | None) -> None:
        with layout.Watch():
            index = _open_index(layout.search_folder(shard.folder))
            self._searcher, self._schema = index.searcher(), index.schema
        self.total = self._searcher.num_docs
        self.before = ""
        is_mixed = keys is not None and not set(shard.keys) <= set(keys)
        self._key_tags = [["key:" + key for key in keys]] if keys and is_mixed else []
        self._counts: dict[tuple[str, str], int] = {}

    def size(self) -> int:
        return self._count(Query.all_query()) if self.before else self.total

    def frequency(self, term: str) -> int:
        holders = self.count("body", term)
        return self._count(self.word(term)) if self.before and holders else holders

    def count(self, field: str, term: str) -> int:
        """Count the passages of any time that hold the term, even replaced ones that tantivy has not yet dropped."""
        if (field, term) not in self._counts:
            with layout.Watch():
                self._counts[field, term] = self._searcher.doc_freq(field, term)
        return self._counts[field, term]

    def holders(self, tag: str) -> int:
        query = self._any([tag])
        return 0 if query is None else self._count(query)

    def starting(self, field: str, prefix: str, limit: int) -> list[str]:
        with layout.Watch():
            return [term for term, _ in self._searcher.terms_with_prefix(field, prefix, None, limit)]

    def word(self, term: str) -> Query:
        return Query.term_query(self._schema, "body", term, "freq")

    def since(self, time: str, margin: int = 0) -> Query:
        start = layout.ordinal(time) + margin
        later = Query.range_query(self._schema, "time", tantivy.FieldType.Integer, start, 10**18)
        return Query.const_score_query(later, 0)

    def filters(self, having: Sequence[Sequence[str]]) -> Clauses | None:
        """Make clauses for passages with a tag of each group, or None if there can be none."""
        clauses = []
        for tags in [*having, *self._key_tags]:
            query = self._any(tags)
            if query is None:
                return None
            clauses.append((Occur.Must, Query.const_score_query(query, 0)))
        return clauses + ([(Occur.MustNot, self.since(self.before))] if self.before else [])

    def without(self, session: str, since: str) -> Clauses:
        own = self._any(["session:" + session])
        if own is None:
            return []
        return [(Occur.MustNot, own.and_must_match(self.since(since, 1)) if since else own)]

    def search(self, clauses: Clauses, limit: int, order: str | None) -> Iterator[tuple[float, Passage]]:
        """Yield the best first. The search goes on past `limit`, in case hidden or repeated passages crowd the top."""
        query, offset, page = Query.boolean_query(clauses), 0, max(1, min(limit, self.total))
        with layout.Watch():
            while offset < limit + _MOST_HIDDEN:
                hits = self._searcher.search(query, page, False, order, offset).hits
                for score, address in hits:
                    yield score, passage.decode(self._searcher.doc(address)["data"][0])
                if len(hits) < page:
                    return
                offset, page = offset + page, page * 4

    def _any(self, tags: Iterable[str]) -> Query | None:
        """A union is slow to skip through, so it gets only the tags that exist, which is usually one."""
        known = [term for term in map(layout.tag_term, tags) if self.count("tag", term)]
        queries = [Query.term_query(self._schema, "tag", term, "basic") for term in known]
        if len(queries) > 1:
            return Query.boolean_query([(Occur.Should, query) for query in queries])
        return queries[0] if queries else None

    def _count(self, query: Query) -> int:
        if self.before:
            query = Query.boolean_query([(Occur.Must, query), (Occur.MustNot, self.since(self.before))])
        with layout.Watch():
            return int(self._searcher.search(query, 1, True).count)  # type: ignore[attr-defined]  # Its stub lacks it.


def _first(scored: list[tuple[float, Passage]], limit: int) -> list[Passage]:
    found: dict[str, Passage] = {}
    for _, item in sorted(scored, key=lambda pair: -pair[0]):
        found.setdefault(item.id, item)
    return list(found.values())[:limit]


def _open_index(folder: str) -> tantivy.Index:
    """Even a reader writes a lock file, so a read-only folder is opened through links to its files."""
    try:
        return tantivy.Index.open(folder)
    except ValueError as error:
        if "Lockfile" not in str(error):
            raise
    import tempfile

    with tempfile.TemporaryDirectory() as links:  # The index keeps its files open.
        for name in os.listdir(folder):
            if not name.endswith(".lock"):
                os.symlink(f"{folder}/{name}", f"{links}/{name}")
        index = tantivy.Index.open(links)
        index.config_reader("manual")
        return index
