"""Queries on one shard's tantivy index."""

from __future__ import annotations

import os

import tantivy
from tantivy import Occur, Query

from subconscious.index import damage, layout, passage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from subconscious.index.passage import Passage

    Clauses = list[tuple[Occur, Query]]

_MOST_HIDDEN = 200


def _open(folder: str) -> tantivy.Index:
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


class ShardSearch:
    """It sees only passages with one of `keys`, and if `before` is set, only those from before that time."""

    def __init__(self, shard: layout.Shard, keys: list[str] | None) -> None:
        with damage.Watch():
            index = _open(layout.search_folder(shard.folder))
            self._searcher, self._schema = index.searcher(), index.schema
        self.total = self._searcher.num_docs
        self.before = ""
        is_mixed = keys is not None and not set(shard.keys) <= set(keys)
        self._key_tags = [["key:" + key for key in keys]] if keys and is_mixed else []
        self._counts: dict[tuple[str, str], int] = {}

    def size(self) -> int:
        return self._count_earlier(Query.all_query()) if self.before else self.total

    def frequency(self, term: str) -> int:
        holders = self.count("body", term)
        return self._count_earlier(self.word(term)) if self.before and holders else holders

    def count(self, field: str, term: str) -> int:
        """At any time."""
        if (field, term) not in self._counts:
            with damage.Watch():
                self._counts[field, term] = self._searcher.doc_freq(field, term)
        return self._counts[field, term]

    def starting(self, field: str, prefix: str, limit: int) -> list[str]:
        with damage.Watch():
            return [term for term, _ in self._searcher.terms_with_prefix(field, prefix, None, limit)]

    def word(self, term: str) -> Query:
        return Query.term_query(self._schema, "body", term, "freq")

    def since(self, time: str, margin: int = 0) -> Query:
        start = layout.ordinal(time) + margin
        later = Query.range_query(self._schema, "time", tantivy.FieldType.Integer, start, 10**18)
        return Query.const_score_query(later, 0)

    def filters(self, having: Sequence[Sequence[str]]) -> Clauses | None:
        """For passages with a tag of each group. None if there can be none."""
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
        """Best first. It goes on past `limit`, in case hidden or repeated passages crowd the top."""
        query, offset, page = Query.boolean_query(clauses), 0, max(1, min(limit, self.total))
        with damage.Watch():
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

    def _count_earlier(self, query: Query) -> int:
        earlier = Query.boolean_query([(Occur.Must, query), (Occur.MustNot, self.since(self.before))])
        with damage.Watch():
            return int(self._searcher.search(earlier, 1, True).count)  # type: ignore[attr-defined]  # Its stub lacks it.
