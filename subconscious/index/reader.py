"""Read the tantivy index. Queries are built from terms; user text never reaches its query parser."""

from __future__ import annotations

import os

import tantivy
from tantivy import Occur, Query

from subconscious import files
from subconscious.index import damage, passage
from subconscious.index.layout import folder, ordinal, tag_term
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from subconscious.index.passage import Passage
    from subconscious.settings import Settings
    from subconscious.store.scope import Scope

POSTINGS = 3000
"""About how many passages one search looks at. This is what keeps its time flat as history grows."""
_SCORED = 15  # Times as many postings may add to those passages' scores.
_MOST_HIDDEN = 200


class Reader:
    """Every passage that it returns is one that `scope` allows."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        path = folder(settings)
        if not os.path.exists(path):
            raise damage.Missing("the index is missing")
        with damage.Watch():
            index = tantivy.Index.open(path)
            self._searcher, self._schema = index.searcher(), index.schema
        self.size = self._searcher.num_docs
        self.scope = scope
        self.stale = False
        self.before = ""  # For a replay: leave out all from this time on.
        self._frequencies: dict[str, int] = {}

    def frequency(self, term: str) -> int:
        if term not in self._frequencies:
            self._frequencies[term] = self._count("body", term)
        return self._frequencies[term]

    def starting_with(self, prefix: str) -> list[str]:
        return self._starting("body", prefix, 40)

    def tags_from(self, prefix: str) -> list[str]:
        """The one tag that starts like this, if there is one."""
        found = self._starting("tag", tag_term(prefix), 5)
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
        skip: Callable[[Passage], bool] = lambda item: False,
    ) -> list[Passage]:
        """By BM25, among passages that hold one of the rarer terms and a tag of each `having`.

        `without` is a session and the time from which its turns are left out.
        """
        rare: list[tuple[Occur, Query]] = []
        common: list[tuple[Occur, Query]] = []
        walked = 0
        for term in sorted(filter(self.frequency, weights), key=self.frequency):
            query = Query.boost_query(Query.term_query(self._schema, "body", term, "freq"), weights[term])
            finds = walked < 10 * limit or (walked < postings and self.frequency(term) < 2 * postings)
            if (walked := walked + self.frequency(term)) > _SCORED * postings and rare:
                break  # Ranking still counts these, on the candidates' text.
            (rare if finds else common).append((Occur.Should, query))
        if not rare:
            return []
        clauses = [(Occur.Must, Query.boolean_query(rare)), *common, *self._filters(having)]
        if without[0]:
            own = self._any(["session:" + without[0]])
            clauses.append((Occur.MustNot, own.and_must_match(self._from(without[1], 1)) if without[1] else own))
        if after:
            clauses.append((Occur.Must, self._from(after)))
        return self._search(Query.boolean_query(clauses), limit, None, skip)

    def tagged(self, *having: Sequence[str], limit: int, newest: bool = False) -> list[Passage]:
        """Passages with a tag from each of `having`."""
        if not all(having):
            return []
        return self._search(
            Query.boolean_query(self._filters(having)), limit, "time" if newest else None, lambda item: False
        )

    def derived_from(self, turns: list[str]) -> list[Passage]:
        """The memories, current or retired, that quote these turns."""
        if not any(self._count("tag", "kind:" + kind) for kind in ("memory", "retired")):
            return []
        return self.tagged(["from:" + turn for turn in turns], limit=20)

    def _from(self, time: str, margin: int = 0) -> Query:
        later = Query.range_query(self._schema, "time", tantivy.FieldType.Integer, ordinal(time) + margin, 10**18)
        return Query.const_score_query(later, 0)

    def _filters(self, having: Sequence[Sequence[str]]) -> list[tuple[Occur, Query]]:
        groups = [*having, *([["key:" + key for key in self.scope.keys]] if self.scope.keys else [])]
        clauses = [(Occur.Must, Query.const_score_query(self._any(tags), 0)) for tags in groups]
        return clauses + ([(Occur.MustNot, self._from(self.before))] if self.before else [])

    def _any(self, tags: Iterable[str]) -> Query:
        """A union is slow to skip through, so it gets only the tags that exist, which is usually one."""
        known = [term for term in map(tag_term, tags) if self._count("tag", term)]
        queries = [Query.term_query(self._schema, "tag", term, "basic") for term in known]
        return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])

    def _starting(self, field: str, prefix: str, limit: int) -> list[str]:
        with damage.Watch():
            return [term for term, _ in self._searcher.terms_with_prefix(field, prefix, None, limit)]

    def _count(self, field: str, term: str) -> int:
        with damage.Watch():
            return self._searcher.doc_freq(field, term)

    def _search(self, query: Query, limit: int, order: str | None, skip: Callable[[Passage], bool]) -> list[Passage]:
        """Looks further down the list if hidden or repeated passages crowd its top."""
        found: dict[str, Passage] = {}
        offset, page = 0, max(1, min(limit, self.size))
        with damage.Watch():
            while len(found) < limit and offset < limit + _MOST_HIDDEN:
                hits = self._searcher.search(query, page, False, order, offset).hits
                for _, address in hits:
                    item = passage.decode(self._searcher.doc(address)["data"][0])
                    if not skip(item) and self.scope.allows(item.keys, item.places) and self._is_current(item):
                        found.setdefault(item.id, item)
                    if len(found) == limit:
                        break
                if len(hits) < page:
                    break
                offset, page = offset + page, page * 4
        return list(found.values())

    def _is_current(self, item: Passage) -> bool:
        """A note or memory that was edited or deleted a moment ago must not be quoted as it was."""
        changed = bool(item.stamp) and files.stamp(item.source) != item.stamp
        self.stale |= changed
        return not changed
