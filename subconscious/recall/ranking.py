"""How likely each candidate is to be worth a reminder: a small linear model over what it shares with the prompt."""

from __future__ import annotations

import math

from subconscious import weights
from subconscious.recall import excerpts
from subconscious.text import cues, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.recall.query import Query

_SATURATION = 1.5
_USUAL_TERMS = 55
_GROWN = math.log(1000)  # passages


def strength(times: int, length: float, saturation: float) -> float:
    """Give BM25's weight for a term that occurs so many times, in a text of this length relative to the usual."""
    return times * (saturation + 1) / (times + saturation * length)


class Hit:
    """A hit's `strengths` say how strongly it has each of the query's terms, around 1 for a plain mention."""

    def __init__(self, item: Passage, query: Query) -> None:
        self.item, self.score = item, 0.0
        self.signals: dict[str, float] = {}
        self.asked, self.stated = terms.of(item.asked), terms.of(excerpts.substance(item))
        self.said = self.asked + terms.of(item.clues) + self.stated
        self.terms = [term for term in self.said if term not in cues.STOP or term in query.weights]
        self.vocabulary = set(self.terms)
        self.strengths: dict[str, float] = {}
        length = 0.7 + 0.3 * len(self.terms) / _USUAL_TERMS
        for term in self.vocabulary.intersection([*query.weights, *query.stands_for]):
            found, typed = strength(self.terms.count(term), length, _SATURATION), query.stands_for.get(term, term)
            self.strengths[typed] = max(self.strengths.get(typed, 0), found)


def rank(query: Query, passages: list[Passage]) -> list[Hit]:
    """Score the passages: best first, and the newer of two equals. Zero is the gate."""
    hits = [Hit(item, query) for item in {item.id: item for item in passages}.values()]
    for hit in hits:
        hit.signals = (
            _of_match(hit, query) | _of_company(hit, hits, query) | _of_prompt(query) | _of_passage(hit, query)
        )
        hit.score = weights.score(weights.PASSAGE, hit.signals)
    return sorted(hits, key=lambda hit: (round(hit.score, 6), hit.item.time), reverse=True)


def _of_match(hit: Hit, query: Query) -> dict[str, float]:
    """Evidence is measured against the surprise of picking one passage by chance, so one gate fits any history."""
    information, found, is_memory = query.weights, hit.strengths, hit.item.kind == "memory"
    match = sum([information[term] * strength for term, strength in found.items()])
    shared = sum([information[term] for term in found])
    second_rarest = sorted([0, 0, *[information[term] for term in found]])[-2]
    return {
        "match": math.log1p(match / query.chance),
        "second": second_rarest / query.chance,
        "stated": sum([information[term] for term in found.keys() & (hit.said if is_memory else hit.stated)])
        / (shared or 1),
        "memory": shared / query.total if is_memory else 0,
        "in_talk": len(hit.vocabulary & query.in_talk) / (len(hit.vocabulary) or 1),
    }


def _of_company(hit: Hit, hits: list[Hit], query: Query) -> dict[str, float]:
    """A match means little if many other sessions have it too."""
    shared = sum([query.weights[term] for term in hit.strengths])
    rivals = {
        other.item.source
        for other in hits
        if other.item.source != hit.item.source
        and sum([query.weights[term] for term in other.strengths]) >= 0.8 * shared
    }
    return {"rivals": math.log1p(len(rivals))}


def _of_prompt(query: Query) -> dict[str, float]:
    """In the middle of a talk, a prompt is mostly about what the agent has before it.

    In a young history, everyday words still look rare.
    """
    return {
        "long": math.log(max(len(query.text), 100) / 100),
        "mid_talk": bool(query.in_talk) and not query.asks_about_the_past,
        "young": max(0, _GROWN - query.chance),
        "base": 1,
    }


def _of_passage(hit: Hit, query: Query) -> dict[str, float]:
    item = hit.item
    is_turn, concludes = item.kind == "turn", not hit.vocabulary.isdisjoint(cues.CONCLUDING)
    length = math.log(min(max(len(hit.terms), 20), 150) / 20)
    return {
        "length": length,
        "long_answer": length if query.is_question and not query.in_talk else 0,
        "long_memory": length if item.kind == "memory" else 0,
        "unanswered": is_turn and not concludes and (not item.text or item.speaker == "user"),
    }


def without_sources_of_memories(hits: list[Hit], *, keep: bool = False) -> list[Hit]:
    """A memory takes the place of the turns that it came from, or with `keep`, goes above them.

    Not one that lacks most of what the turn matched: that is about something else that was said in the same turn.
    """
    for memory in [hit for hit in hits if hit.item.kind == "memory" and hit.item.turns and hit.strengths]:
        origins = [
            hit for hit in hits if hit.item.kind == "turn" and not set(memory.item.turns).isdisjoint(hit.item.turns)
        ]
        origins = [hit for hit in origins if 2 * len(memory.strengths) >= len(hit.strengths)]
        memory.score = max([memory.score] + [hit.score + 0.01 for hit in origins])
        hits = hits if keep else [hit for hit in hits if hit not in origins]
    return sorted(hits, key=lambda hit: -hit.score)
