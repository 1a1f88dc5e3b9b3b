"""What the critic gets: the memories, evidence for what is new in the talk, and the talk with what was done in it."""

from collections import defaultdict
from dataclasses import dataclass

from subconscious.advice.conversation import MESSAGES, Conversation
from subconscious.advice.material import claims, hits, script, standing
from subconscious.advice.material.request import Hit, Request
from subconscious.index.passage import Passage
from subconscious.recall import query
from subconscious.recall.context import Context
from subconscious.records import Turn

_EVIDENCE_CHARS = 4500
_NEW_CHARS = 6000
_CHECKED_CHARS = 1000
_TURN_CHARS = 1500
_MOST_CLAIMS = 100
_POOL = 12
_PER_CLAIM = 4
_FLATNESS = 5


class Case(Request):
    """A request, with the `lines` of its conversation."""

    def __init__(self, lines: list[script.Line]) -> None:
        super().__init__()
        self.lines = lines


@dataclass
class Material:
    memories: list[Passage]
    hits: list[Hit]
    checked: list[Turn]
    new: list[Turn]

    def lay_out(self, scale: float = 1) -> Case:
        case = Case(_lines(self.checked, self.new, scale))
        case.add_sources("Memories", standing.listed(self.memories, int(standing.MEMORY_CHARS * scale)))
        chosen = case.choose(self.hits, int(_EVIDENCE_CHARS * scale))
        case.add_sources("Evidence, oldest first", sorted(chosen, key=lambda source: source.item.time))
        case.add("Conversation", script.text(case.lines))
        return case


def gather(talk: Conversation, window_turns: int, last_checked: str = "") -> Material | None:
    """None if the turns since `last_checked` hold no claim."""
    starts = [position for position, turn in enumerate(talk.turns) if turn.role in MESSAGES]
    window = talk.turns[starts[-window_turns] :] if len(starts) > window_turns else talk.turns
    ids = [turn.id for turn in window]
    cut = ids.index(last_checked) + 1 if last_checked in ids else 0
    checked, new = window[:cut], window[cut:]
    shown = [line.turn for line in _lines(checked, new, 1)]
    stated = claims.find([turn for turn in shown if turn in new])[:_MOST_CLAIMS]
    if not stated:
        return None
    # What is shown is left out, so that a wrong claim can't vouch for itself. This session's earlier turns count.
    context = Context(talk.session)
    context.since, context.turns = new[0].time, {turn.id for turn in (*shown, *new)}
    each = [hits.search(talk.reader, query.build(talk.reader, claim, []), context, _POOL) for claim in stated]
    found = hits.promising(_best_first(each), talk.reader, context)
    return Material(standing.memories(talk.reader, context), found, checked, new)


def _lines(checked: list[Turn], new: list[Turn], scale: float) -> list[script.Line]:
    earlier = script.fit(checked, _TURN_CHARS, int(_CHECKED_CHARS * scale))
    return earlier + script.fit(new, _TURN_CHARS, int(_NEW_CHARS * scale))


def _best_first(each: list[list[hits.Match]]) -> list[hits.Match]:
    """Each claim's best match comes before any second best. A passage that several claims find moves up."""
    ranked = [(rank, match) for matches in each for rank, match in enumerate(matches[:_PER_CLAIM], 1)]
    ranked.sort(key=lambda pair: (pair[0], -pair[1].hit.score))
    votes = defaultdict[str, float](float)
    for place, (rank, match) in enumerate(ranked):
        votes[match.hit.item.id] += 1 / (rank * (place + _FLATNESS))
    return sorted((match for _, match in ranked), key=lambda match: -votes[match.hit.item.id])
