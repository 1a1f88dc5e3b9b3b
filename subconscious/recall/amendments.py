"""Find the later passage that changed what a hit says, by a small fitted model."""

from __future__ import annotations

import itertools
import math

from subconscious import weights
from subconscious.recall import query as queries
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.reader import Reader
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

_MOST_NAMES = 5
_NEAR = 1.0


def search_terms(hit: Hit, reader: Reader) -> dict[str, float]:
    """Choose terms for finding a change, which is often told in the old statement's words, not the prompt's."""
    matched = {term: 1.0 for term in hit.strengths if term not in cues.COMMON}
    rest = [term for term in dict.fromkeys(hit.terms) if term not in matched and term not in cues.COMMON]
    names = _names(hit)
    rest = sorted(rest, key=lambda term: (-hit.terms.count(term), term not in names, -len(term)))[: 2 * _MOST_NAMES]
    recurring = sorted([term for term in rest if reader.frequency(term) > 1], key=reader.frequency)
    return matched | dict.fromkeys(recurring[:_MOST_NAMES], 0.7)


def later(hit: Hit, hits: list[Hit], query: Query, reader: Reader) -> Hit | None:
    """Pick the later passage that most likely changed what `hit` says."""
    newer = successors(hit, hits)
    likelihood = {other: weights.score(weights.CHANGE, signals(hit, other, query, reader)) for other in newer}
    likely = [other for other in newer if likelihood[other] > (-_NEAR if _nearly_matches(other) else 0)]
    likely = likely or _retiring(hit, newer, query)
    return max(likely, key=likelihood.__getitem__, default=None)


def successors(hit: Hit, hits: list[Hit]) -> list[Hit]:
    # A note's date is its file's, which says nothing about when one paragraph was written.
    return [other for other in hits if other.item.time > hit.item.time and other.item.kind != "note"]


def signals(hit: Hit, other: Hit, query: Query, reader: Reader) -> dict[str, float]:
    shared = (hit.vocabulary & other.vocabulary) - cues.COMMON
    matched = sum([query.weights[term] for term in hit.strengths]) or 1
    changed = _changed_terms(other) & shared
    names = changed and changed & _names(hit)
    return {
        "shared": math.log1p(len(shared)),
        "lengths": sum([math.log(min(max(len(one.terms), 20), 110) / 20) for one in (hit, other)]),
        "cues": min(len(cues.CHANGING.intersection(other.said)) + (other.item.kind == "memory"), 3),
        "match": sum([query.weights[term] for term in hit.strengths.keys() & other.strengths.keys()]) / matched,
        "changed": math.log1p(sum([queries.information(reader, term) for term in changed]) / query.chance),
        "named": max([queries.information(reader, term) for term in names], default=0) / query.chance,
        "same_session": other.item.source == hit.item.source,
        "base": 1,
    }


def _nearly_matches(hit: Hit) -> bool:
    """Tell a hit that the prompt itself found, and nearly well enough. It needs less to count as a change."""
    return bool(hit.signals) and hit.score >= -_NEAR


def _names(hit: Hit) -> set[str]:
    """Collect the terms that a hit writes as names: of a tool, a service or an identifier."""
    words = [word for sentence in sentences.split(hit.item.text) for word in sentence.split()[1:]]
    return set(terms.of(" ".join([word for word in words if not word.islower() or "_" in word or "`" in word])))


def _changed_terms(hit: Hit) -> set[str]:
    """Collect the terms of a hit's sentences that tell of a change."""
    if cues.CHANGING.isdisjoint(hit.said):
        return set()
    parts = [set(terms.of(text)) for text in sentences.split(f"{hit.item.asked}\n{hit.item.text}")]
    return {term for found in parts if not cues.CHANGING.isdisjoint(found) for term in found}


def _retiring(hit: Hit, newer: list[Hit], query: Query) -> list[Hit]:
    """Keep those that end a thing which the hit names, as "removed Celery" does. They may share no other word."""
    newer = [other for other in newer if not cues.RETIRING.isdisjoint(other.stated)]
    answers = _names(hit) - query.weights.keys() if newer else set()
    return [other for other in newer if not answers.isdisjoint(_beside_retiring(other))]


def _beside_retiring(hit: Hit) -> set[str]:
    said = [term for term in hit.stated if term in cues.RETIRING or not (term in cues.STOP or term in cues.COMMON)]
    return {
        term for pair in itertools.pairwise(said) if not cues.RETIRING.isdisjoint(pair) for term in pair
    } - cues.RETIRING
