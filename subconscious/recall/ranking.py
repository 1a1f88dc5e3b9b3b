"""Order passages for a query: tantivy finds candidates, and they are then scored with their neighbours."""

from __future__ import annotations

from subconscious.recall import index, terms, vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.passage import Passage
    from subconscious.recall.query import Query

P = dict(near=0.5, pair=0.3, k1=0.6, b=0.4, length=55, concl=0.04, mem=1.3, pool=20, nb=3, chat=0.6)


class Hit:
    """`strengths` holds how strongly each of the query's terms is present, around 1 for a plain mention."""

    def __init__(self, item: Passage, query: Query) -> None:
        self.item = item
        self.terms = [term for term in terms.of(item.searchable) if term not in vocabulary.STOP]
        self.vocabulary = set(self.terms)
        self.strengths: dict[str, float] = {}
        damping = P["k1"] * (1 - P["b"] + P["b"] * len(self.terms) / P["length"])
        for term in self.vocabulary.intersection(query.weights) | self.vocabulary.intersection(query.stands_for):
            times, typed = self.terms.count(term), query.stands_for.get(term, term)
            self.strengths[typed] = max(self.strengths.get(typed, 0), times * (P["k1"] + 1) / (times + damping))
        self.pairs = (
            query.pairs.intersection(zip(self.terms, self.terms[1:], strict=False))
            if len(self.strengths) > 1
            else set()
        )
        self.own = sum(query.weights[term] * strength for term, strength in self.strengths.items())
        self.own += P["pair"] * sum(min(query.weights.get(a, 0), query.weights.get(b, 0)) for a, b in self.pairs)
        self.nearby: set[str] = set()
        self.before: Hit | None = None
        self.after: Hit | None = None
        self.score = self.own


def rank(reader: index.Reader, query: Query, passages: list[Passage], with_neighbours: int = 0) -> list[Hit]:
    """Best first. The neighbours of the best few are fetched; the rest count those that are candidates anyway."""
    hits = sorted((Hit(item, query) for item in {item.id: item for item in passages}.values()), key=lambda h: -h.own)
    known = {(hit.item.source, hit.item.place): hit for hit in hits}
    wanted = [
        index.position(hit.item.source, hit.item.place + step)
        for hit in hits[:with_neighbours]
        for step in (-1, 1)
        if hit.item.kind == "turn" and (hit.item.source, hit.item.place + step) not in known
    ]
    known |= {(item.source, item.place): Hit(item, query) for item in reader.tagged(wanted, limit=len(wanted))}
    for hit in known.values():
        if hit.item.kind == "turn":
            hit.before, hit.after = (known.get((hit.item.source, hit.item.place + step)) for step in (-1, 1))
            hit.nearby = {term for other in (hit.before, hit.after) if other for term in other.strengths}
            hit.nearby -= hit.strengths.keys()
        hit.score = (hit.own + P["near"] * sum(query.weights[term] for term in hit.nearby)) * _worth(hit)
    return sorted(hits, key=lambda hit: (round(hit.score, 6), hit.item.time), reverse=True)


def search(reader: index.Reader, query: Query, limit: int, tags: list[str], since: str) -> list[Hit]:
    """Ungated, and with no bound on the work."""
    found = reader.best(query.boosts(), max(2 * limit, 50), having=[tags] if tags else [], after=since, postings=10**9)
    return without_sources_of_memories(rank(reader, query, found, 10), keep=True)[:limit]


def without_sources_of_memories(hits: list[Hit], *, keep: bool = False) -> list[Hit]:
    """A memory takes the place of the turns that it came from, or with `keep`, goes above them."""
    for memory in [hit for hit in hits if hit.item.kind == "memory" and hit.item.turns]:
        origins = [
            h for h in hits if h.item.kind == "turn" and any(t in h.item.turns for t in memory.item.turns.split())
        ]
        memory.score = max([memory.score] + [hit.score * 1.01 for hit in origins])
        hits = hits if keep else [hit for hit in hits if hit not in origins]
    return sorted(hits, key=lambda hit: -hit.score)


def _worth(hit: Hit) -> float:
    """What was written down to last, or gives a rule or a cause, counts for more than chatter."""
    if hit.item.kind == "memory":
        return P["mem"]
    if hit.item.kind == "turn" and not hit.item.text:
        return P["chat"]
    return 1 + P["concl"] * min(len(hit.vocabulary & vocabulary.CONCLUDING), 4)
