"""Search by hand: ungated, unbounded, and ordered by relevance alone rather than by worth as a reminder."""

from collections import Counter, defaultdict

from subconscious import days
from subconscious.index import reader as readers
from subconscious.index.reader import Reader
from subconscious.recall import ranking
from subconscious.recall.query import Query
from subconscious.text import terms

_SATURATION = 5  # High, because a word that keeps coming up is what the text is about.
_MEMORY = 1.3


def run(reader: Reader, query: Query, limit: int, tags: list[str], since: str) -> list[ranking.Hit]:
    """Rank by a passage's BM25, with its question counted twice, plus that of all its session's matches."""
    after = since and min(since, days.start(since))  # A memory's date may be a bare one, with no time or zone.
    found = reader.best(query.boosts(), max(2 * limit, 50), having=[tags] if tags else [], after=after, postings=10**9)
    hits = [ranking.Hit(item, query) for item in found if item.date >= since]
    idf = {term: readers.idf(reader.frequency(term), reader.size) for term in query.boosts()}
    for term in {part for _, parts in query.names for part in parts if part in idf}:
        idf[term] /= 2
    sources = defaultdict[str, list[str]](list)
    for hit in hits:
        sources[hit.item.source] += hit.terms
    topical = dict(zip(sources, _bm25(list(sources.values()), idf), strict=True))
    for hit, own in zip(hits, _bm25([hit.terms + terms.of(hit.item.asked) for hit in hits], idf), strict=True):
        hit.score = (own + topical[hit.item.source]) * (_MEMORY if hit.item.kind == "memory" else 1)
    hits.sort(key=lambda hit: hit.item.time, reverse=True)
    return ranking.without_sources_of_memories(hits, keep=True)[:limit]


def _bm25(texts: list[list[str]], idf: dict[str, float]) -> list[float]:
    usual = max(1.0, sum(map(len, texts)) / max(1, len(texts)))
    scores = []
    for text in texts:
        times, length = Counter(text), 0.5 + 0.5 * len(text) / usual
        scores.append(sum(idf[term] * ranking.strength(times[term], length, _SATURATION) for term in idf))
    return scores
