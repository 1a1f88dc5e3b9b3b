"""How likely each candidate is to be worth a reminder: a small linear model over what it shares with the prompt."""

from __future__ import annotations

import itertools
import math

from subconscious.index import terms
from subconscious.recall import vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.recall.query import Query

WEIGHTS = {
    "match": 5.8, "coverage": 0.8, "prompt": -1.05, "phrases": 0.6, "name": 1.0, "session": 0.4, "length": -1.2,
    "conclusion": 0.1, "chatter": -0.5, "memory": 0.6, "unanswered": -1.5, "base": 0.35,
}  # fmt: skip
"""A score is the sum of these times `signals`. Zero is the gate."""
_SATURATION = 1.5
_USUAL_TERMS = 55


def strength(times: int, length: float, saturation: float) -> float:
    """BM25's weight for a term that occurs so many times, in a text of this length relative to the usual."""
    return times * (saturation + 1) / (times + saturation * length)


class Hit:
    """`strengths` holds how strongly each of the query's terms is present, around 1 for a plain mention."""

    def __init__(self, item: Passage, query: Query) -> None:
        self.item, self.score = item, 0.0
        said = terms.of(item.searchable)
        self.terms = [term for term in said if term not in vocabulary.STOP]
        self.changing = len(vocabulary.CHANGING.intersection(said))
        self.vocabulary = set(self.terms)
        self.strengths: dict[str, float] = {}
        length = 0.7 + 0.3 * len(self.terms) / _USUAL_TERMS
        for term in self.vocabulary.intersection([*query.weights, *query.stands_for]):
            times, typed = self.terms.count(term), query.stands_for.get(term, term)
            self.strengths[typed] = max(self.strengths.get(typed, 0), strength(times, length, _SATURATION))

    @property
    def chatter(self) -> float:
        """How much it reads like a progress report."""
        if self.item.kind != "turn":
            return 0
        narration = self.item.text.count("et me ") + self.item.text.count("Now ")
        return min(len(self.vocabulary & vocabulary.REPORTING) + max(narration - 1, 0) / 2, 3)


def signals(hit: Hit, query: Query, elsewhere: set[str]) -> dict[str, float]:
    """`elsewhere` are the query's terms that other candidates from the same session or note hold.

    Evidence is measured against the surprise of picking one passage by chance, so one gate fits any size of history.
    """
    weights, found, item = query.weights, hit.strengths, hit.item
    pairs = query.pairs.intersection(itertools.pairwise(hit.terms)) if len(found) > 1 else set()
    match = sum([weights[term] * strength for term, strength in found.items()])
    match += 0.3 * sum([min(weights.get(one, 0), weights.get(other, 0)) for one, other in pairs])
    conclusion = min(len(hit.vocabulary & vocabulary.CONCLUDING), 3)
    return {
        "match": math.log1p(match / query.chance),
        "coverage": sum([weights[term] for term in found]) / query.total,
        "prompt": math.log1p(query.total / query.chance),
        "phrases": min(len(pairs), 2),
        "name": any(joined in found or all(part in found for part in parts) for joined, parts in query.names),
        "session": math.log1p(sum([weights[term] for term in elsewhere.intersection(found)]) / query.chance),
        "length": math.log(min(max(len(hit.terms), 20), 150) + 5),
        "conclusion": conclusion,
        "chatter": hit.chatter,
        "memory": item.kind == "memory",
        "unanswered": item.kind == "turn" and not conclusion and (not item.text or item.who == "user"),
        "base": 1,
    }


def rank(query: Query, passages: list[Passage]) -> list[Hit]:
    """Best first, and the newer of two equals."""
    hits = [Hit(item, query) for item in {item.id: item for item in passages}.values()]
    for hit in hits:
        siblings = [other for other in hits if other.item.source == hit.item.source and other is not hit]
        found = signals(hit, query, {term for other in siblings for term in other.strengths})
        hit.score = sum([WEIGHTS[name] * value for name, value in found.items()])
    return sorted(hits, key=lambda hit: (round(hit.score, 6), hit.item.time), reverse=True)


def without_sources_of_memories(hits: list[Hit], *, keep: bool = False) -> list[Hit]:
    """A memory takes the place of the turns that it came from, or with `keep`, goes above them.

    Not one that shares nothing with the query: that is about something else that was said in the same turn.
    """
    for memory in [hit for hit in hits if hit.item.kind == "memory" and hit.item.turns and hit.strengths]:
        turns = memory.item.turns
        origins = [hit for hit in hits if hit.item.kind == "turn" and any(turn in hit.item.turns for turn in turns)]
        memory.score = max([memory.score] + [hit.score + 0.01 for hit in origins])
        hits = hits if keep else [hit for hit in hits if hit not in origins]
    return sorted(hits, key=lambda hit: -hit.score)
