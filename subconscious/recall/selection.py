"""Decide whether anything is worth saying, and what. Most prompts get nothing."""

from __future__ import annotations

import math

from subconscious.recall import changes, excerpts, ranking, terms, vocabulary
from subconscious.recall import query as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from subconscious.recall.index import Reader
    from subconscious.recall.passage import Passage
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit
    from subconscious.records import Turn

P = dict(gate=0.9, second=0.75, budget=800, first=400, rest=300)


class Context:
    """What the agent already has: this session's turns since the last compaction, a fork's copies, earlier notes."""

    def __init__(self, session: str = "", since: str = "", shown: list[str] | None = None) -> None:
        self.session, self.since, self.shown = session, since, set(shown or ())
        self.inherited: dict[str, str] = {}
        self.turns: set[str] = set()
        self.no_turns = False

    def holds(self, item: Passage) -> bool:
        if item.kind != "turn":
            return False
        if self.no_turns or (self.turns and not self.turns.isdisjoint(item.turns.split())):
            return True
        return item.time >= self.since and (
            item.session == self.session or item.time <= self.inherited.get(item.session, "")
        )

    def was_shown(self, item: Passage) -> bool:
        """Itself, or as the memory that came from it."""
        return item.id in self.shown or (item.kind == "turn" and any(t[:10] in self.shown for t in item.turns.split()))


class Selection:
    """`candidates` are (id, confidence), for `why`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.items: list[tuple[Passage, str]] = []
        self.candidates: list[tuple[str, float]] = []


def candidates(reader: Reader, query: Query, context: Context, pool: int, neighbours: int) -> list[Hit]:
    found = reader.best(query.boosts(), pool, without=(context.session, context.since))
    return ranking.rank(reader, query, [item for item in found if not context.holds(item)], neighbours)


def select(reader: Reader, prompt: str, history: list[Turn], context: Context) -> Selection:
    query = queries.build(reader, prompt, history)
    hits = candidates(reader, query, context, int(ranking.P["pool"]), int(ranking.P["nb"]))
    if not hits:
        return Selection("nothing stored shares a telling word with the prompt")
    scores = {hit: confidence(hit, query, reader) for hit in hits}
    best = max(hits[:3], key=lambda hit: scores[hit])
    found = Selection(
        f"the best of {len(hits)} candidates has confidence {scores[best]:.2f}, and the gate is {P['gate']}"
    )
    found.candidates = [(hit.item.id, round(scores[hit], 2)) for hit in hits[:5]]
    if scores[best] < P["gate"]:
        return found
    chosen = _choose(hits, query, reader, context)
    room = P["budget"]
    for hit in chosen:
        if room < 120:
            break
        text = excerpts.excerpt(hit.item, query, int(min(room, P["rest" if found.items else "first"])))
        found.items.append((hit.item, text))
        room -= len(text) + 40
    if not found.items:
        found.reason = "what fits has already been shown in this session"
    return found


def confidence(hit: Hit, query: Query, reader: Reader) -> float:
    total = sum(query.weights.values())
    matched = sum(query.weights[t] for t in hit.strengths)
    return hit.score / math.log(reader.size + 150) * (matched / total) ** 0.5


def _choose(hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    hits = ranking.without_sources_of_memories(hits)
    top = hits[0]
    newer = changes.later(top, hits, query, reader)
    chosen = [newer, top] if newer else [top]
    chosen += [hit for hit in hits[1:3] if hit.score >= P["second"] * top.score]
    chosen += [top.after] if top.after else []
    return [hit for hit in dict.fromkeys(chosen) if not context.was_shown(hit.item)]


def shown_as(item: Passage) -> list[str]:
    """The ids that count as shown once this item is."""
    return [item.id, *(turn[:10] for turn in item.turns.split() if item.kind == "memory")]


def repeats(item: Passage, text: str, note: dict[str, Any]) -> bool:
    """Whether the model's note already gives this item's fact."""
    return item.id in note["ids"] or _alike(
        set(terms.of(text)) - vocabulary.STOP, set(terms.of(note["text"])) - vocabulary.STOP
    )


def _alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= 0.7 * min(len(one), len(other)) > 0
