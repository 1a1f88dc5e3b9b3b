"""Follow a hit to what came after it: the next words, and the later passage that changed it."""

from __future__ import annotations

import math

from subconscious.index import layout
from subconscious.index.reader import Reader
from subconscious.recall import ranking, vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

_BEHIND = 2.5


def beside(hit: Hit, step: int, query: Query, reader: Reader) -> Hit | None:
    """What was said just before (-1) or next (1). The fix for a diagnosis often comes next."""
    tags = [layout.position_tag(hit.item.source, hit.item.position + step)] if hit.item.kind == "turn" else []
    found = reader.tagged(tags, limit=1)
    return ranking.Hit(found[0], query) if found else None


def later(hit: Hit, hits: list[Hit], query: Query) -> Hit | None:
    """The later passage that most likely changed what `hit` says."""
    # A note's date is its file's, which says nothing about when one paragraph was written.
    newer = [other for other in hits if other.item.time > hit.item.time and other.item.kind != "note"]
    likelihood = {other: _change(hit, other, query) for other in newer}
    return max((other for other in newer if likelihood[other] > 0), key=likelihood.__getitem__, default=None)


def _change(hit: Hit, other: Hit, query: Query) -> float:
    """A linear score: words shared for the two lengths, words of change, and how much of the hit's match it has."""
    common = hit.strengths.keys() & other.strengths.keys()
    if not common - vocabulary.COMMON:
        return 0
    if other.item.source == hit.item.source and other.score < hit.score - _BEHIND:
        return 0  # Within one session, work goes back and forth all the time.
    shared = len((hit.vocabulary & other.vocabulary) - vocabulary.COMMON)
    cues = min(other.changing + (other.item.kind == "memory"), 3)
    share = sum([query.weights[term] for term in common]) / sum([query.weights[term] for term in hit.strengths])
    old, new = (math.log(min(max(len(one.terms), 20), 110)) for one in (hit, other))
    return 4.5 * math.log1p(shared) - 4 * old - 3.4 * new + 1.5 * cues + 4.8 * share + 14.4
