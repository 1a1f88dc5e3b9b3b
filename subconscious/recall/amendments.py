"""Follow a hit to what came after it: the next words, and the later passage that changed it."""

from __future__ import annotations

import math

from subconscious import weights
from subconscious.index import layout
from subconscious.recall import query as queries
from subconscious.recall import ranking
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.reader import Reader
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

_MOST_NAMES = 5
_SHORT_REQUEST = 15  # terms
_ENDING = cues.RETIRING | cues.MOVING


def beside(hit: Hit, step: int, query: Query, reader: Reader) -> Hit | None:
    """What was said just before (-1) or next (1). The fix for a diagnosis often comes next."""
    tags = [layout.position_tag(hit.item.source, hit.item.position + step)] if hit.item.kind == "turn" else []
    found = reader.tagged(tags, limit=1)
    return ranking.Hit(found[0], query) if found else None


def search_terms(hit: Hit, reader: Reader) -> dict[str, float]:
    """For finding a change, which is often told in the old statement's words rather than the prompt's."""
    matched = {term: 1.0 for term in hit.strengths if term not in cues.COMMON}
    rest = [term for term in dict.fromkeys(hit.terms) if term not in matched and term not in cues.COMMON]
    rest = sorted(rest, key=lambda term: (-hit.terms.count(term), term not in _names(hit), -len(term)))[
        : 2 * _MOST_NAMES
    ]
    recurring = sorted([term for term in rest if reader.frequency(term) > 1], key=reader.frequency)
    return matched | dict.fromkeys(recurring[:_MOST_NAMES], 0.7)


def later(hit: Hit, hits: list[Hit], query: Query, reader: Reader) -> Hit | None:
    """The later passage that most likely changed what `hit` says."""
    newer = successors(hit, hits)
    restated = [other for other in newer if _restates(hit, other)]
    if restated:
        return max(restated, key=lambda other: other.item.time)
    likelihood = {other: weights.score(weights.CHANGE, signals(hit, other, query, reader)) for other in newer}
    likely = [other for other in newer if likelihood[other] > 0] or _ending_its_answer(hit, newer, query)
    return max(likely, key=likelihood.__getitem__, default=None)


def successors(hit: Hit, hits: list[Hit]) -> list[Hit]:
    # A note's date is its file's, which says nothing about when one paragraph was written.
    return [other for other in hits if other.item.time > hit.item.time and other.item.kind != "note"]


def signals(hit: Hit, other: Hit, query: Query, reader: Reader) -> dict[str, float]:
    shared = (hit.vocabulary & other.vocabulary) - cues.COMMON
    matched = sum([query.weights[term] for term in hit.strengths]) or 1
    changed = _changed_terms(other) & shared
    names = changed & _names(hit)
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


def _restates(hit: Hit, other: Hit) -> bool:
    """The same statement but for a word or two, as in "three times" and "five times"."""
    one, two = set(hit.stated), set(other.stated)
    return bool(one ^ two) and len(one & two) >= max(3, 1.5 * len(one ^ two))


def _names(hit: Hit) -> set[str]:
    """Terms that it writes as names: of a tool, a service or an identifier."""
    words = [word for sentence in sentences.split(hit.item.text) for word in sentence.split()[1:]]
    return set(terms.of(" ".join([word for word in words if not word.islower() or "_" in word or "`" in word])))


def _changed_terms(hit: Hit) -> set[str]:
    """Those in its sentences that tell of a change."""
    parts = [set(terms.of(text)) for text in sentences.split(f"{hit.item.asked}\n{hit.item.text}")]
    return {term for found in parts if not cues.CHANGING.isdisjoint(found) for term in found}


def _ending_its_answer(hit: Hit, newer: list[Hit], query: Query) -> list[Hit]:
    """Those that tell the end of a thing that the hit gives as its answer. They need share no word with the prompt."""
    newer = [other for other in newer if not _ENDING.isdisjoint(other.stated)]
    answer = _answer(hit, query) if newer else set()
    mentioning = [other for other in newer if not answer.isdisjoint(other.stated)]
    return [other for other in mentioning if (ended := answer & _retired_terms(other)) and ended & _things(hit, other)]


def _answer(hit: Hit, query: Query) -> set[str]:
    """What its best matching sentence adds to the prompt. Lower case keeps a name such as MongoDB in one piece."""
    parts = [set(terms.of(text.lower())) for text in sentences.split(hit.item.text)]
    best = max(parts, key=lambda found: len(found & hit.strengths.keys()), default=set())
    return best - query.weights.keys() - cues.STOP - cues.COMMON - _ENDING


def _things(hit: Hit, other: Hit) -> set[str]:
    """Proper names in either, and what the user named in the short request that led to `other`."""
    parts = sentences.split(f"{hit.item.text}\n{other.item.text}")
    words = [word.rstrip(",;:.") for sentence in parts for word in sentence.split()[1:]]
    proper = terms.of(" ".join([word.lower() for word in words if word.isalnum() and word[0].isupper()]))
    return {*proper, *(other.asked if other.item.opens and len(other.asked) <= _SHORT_REQUEST else ())}


def _retired_terms(hit: Hit) -> set[str]:
    """What it tells the end of: "dropped Celery", "Celery is gone", "moved from Celery to"."""
    found = set()
    for sentence in sentences.split(hit.item.text.lower()):
        said = terms.of(sentence)
        if "from" in said[:-1] and not cues.MOVING.isdisjoint(said):
            found.add(said[said.index("from") + 1])
        content = [term for term in said if term not in cues.STOP]
        for at, term in enumerate(content):
            if term in cues.RETIRING:
                found.update(content[max(at - 1, 0) : at + 2])
    return found
