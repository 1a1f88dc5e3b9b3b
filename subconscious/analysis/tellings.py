"""How often the user has said a rule: their earlier messages that resemble a session's, and the count itself.

A telling is one message of the user's. A memory keeps their ids, so each counts once, however often it is analysed.
"""

import itertools
import math
from dataclasses import dataclass

from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall import query
from subconscious.records import Turn, clip
from subconscious.store import retired
from subconscious.store.memories import Memory
from subconscious.text import cues, sentences, terms, wrappers

_MOST_SOUGHT = 40  # sentences of one chunk
_MOST_HITS = 8  # for each of them
_MOST_EARLIER = 14
_MESSAGE_CHARS = 1500  # Beyond this it is mostly pasted.
_SHOWN_CHARS = 200
_LEAST_LIKENESS = 0.4
_MOST_IDS = 100  # Front matter is bounded.


@dataclass
class Telling:
    """The user said a memory again in a turn. `start` and `end` are the times of that turn's exchange."""

    memory: str
    turn: str
    start: str = ""
    end: str = ""


def earlier_messages(chunk: list[Turn], session: str, reader: Reader) -> list[Turn]:
    """Find what the user said in the project's earlier sessions that is most like what they say here, best first."""
    by_message = [_sentences(wrappers.strip(turn.text)) for turn in chunk if turn.role == "user"]
    in_turn = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*by_message)))
    own = [["kind:turn"], ["key:" + key for key in reader.scope.project.keys]]
    unwanted, found = retired.ids(), list[tuple[float, Turn]]()

    def is_no_message(item: Passage) -> bool:
        return not item.typed or item.is_among(unwanted) or reader.is_from_a_tool(item)

    reader.rewind(chunk[-1].time)
    for sentence in list(dict.fromkeys(in_turn))[:_MOST_SOUGHT]:
        said = _weights(sentence, reader)
        hits = reader.best(dict.fromkeys(said, 1.0), _MOST_HITS, having=own, without=(session, ""), skip=is_no_message)
        alike = [
            (_likeness(said, _weights(other, reader)), Turn(hit.turns[0], hit.time, "user", clip(other, _SHOWN_CHARS)))
            for hit in hits
            for other in _sentences(hit.typed)
        ]
        # Each further message like the same sentence says less, and a greeting has hundreds.
        best = sorted((pair for pair in alike if pair[0] >= _LEAST_LIKENESS), key=lambda pair: -pair[0])[:3]
        found += [(likeness * math.log1p(len(said)) / rank, turn) for rank, (likeness, turn) in enumerate(best, 1)]
    reader.rewind("")
    distinct = {(turn.id, turn.text): turn for _, turn in sorted(found, key=lambda pair: -pair[0])}
    return list(distinct.values())[:_MOST_EARLIER]


def _sentences(message: str) -> list[str]:
    return list(filter(sentences.is_prose, sentences.split(message[:_MESSAGE_CHARS])))


def _weights(sentence: str, reader: Reader) -> dict[str, float]:
    return {term: query.information(reader, term) for term in set(terms.of(sentence[:400])) - cues.STOP}


def _likeness(one: dict[str, float], other: dict[str, float]) -> float:
    """Measure what two sentences share, from 0 to 1. A terse rule is often a part of a longer request."""
    shared = [one[term] for term in one.keys() & other.keys()]
    if len(shared) < min(2, max(len(one), len(other))) or not shared:
        return 0
    shorter, longer = sorted((sum(one.values()), sum(other.values())))
    return sum(shared) / (0.75 * shorter + 0.25 * longer)


def count(memory: Memory, telling: Telling) -> bool:
    """Add a telling to a memory, unless it has it. The agent may have stored it with `remember` at that very turn."""
    if telling.turn in _known(memory) or (not memory.session and telling.start <= memory.date <= telling.end):
        return False
    memory.told, memory.told_in = memory.told + 1, [*memory.told_in, telling.turn][-_MOST_IDS:]
    memory.brief |= bool(memory.session)  # A model took it for a detail, yet the user had to say it again.
    return True


def pool(memory: Memory, among: list[Memory]) -> None:
    """Give a memory the tellings of all these together."""
    known = list(dict.fromkeys(turn for one in among for turn in _known(one)))
    memory.told = max(1, len(known) + sum(max(one.told - len(_known(one)), 0) for one in among))
    memory.told_in = [turn for turn in known if turn not in memory.turns][-_MOST_IDS:]


def _known(memory: Memory) -> list[str]:
    return list(dict.fromkeys(memory.turns + memory.told_in))
