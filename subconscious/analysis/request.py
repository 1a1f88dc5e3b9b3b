"""What the model is sent with each chunk, within the room that its window leaves.

It is shown related memories, so that it can supersede them and won't repeat them, and the user's earlier messages that
resemble this session's, so that it can see a habit.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from subconscious.analysis import chunks, proposals, tellings
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.index.splitting import pieces
from subconscious.recall import query
from subconscious.records import Turn, clip, exchanges
from subconscious.store import memories, scope, staging, workspaces
from subconscious.store.memories import Memory
from subconscious.text import cues, terms

_HEADINGS_BYTES = 200
_MOST_LIST_CHARS = 60_000
_MOST_SUMMARY_BYTES = 6000
_MOST_MESSAGES_BYTES = 1000
_LIST_CHARS, _LIST_CHARS_A_PROMPT = 500, 300  # The more the user says, the more they may repeat or reverse.
_LINE_CHARS = 240

_MOST_CANDIDATES = 200  # of each kind
_MOST_NEWEST = 30
_MOST_FITTING = 30
_MOST_STAGED = 120
_MOST_EARLIER = 40

Item = TypeVar("Item")


@dataclasses.dataclass
class Room:
    """How many UTF-8 bytes each part of a request may take."""

    total: int

    @property
    def memories(self) -> int:
        return min(self.total // 4, _MOST_LIST_CHARS)

    @property
    def summary(self) -> int:
        return min(self.total // 6, _MOST_SUMMARY_BYTES)

    @property
    def messages(self) -> int:
        return min(self.total // 16, _MOST_MESSAGES_BYTES)

    @property
    def session(self) -> int:
        return self.total - self.memories - self.summary - self.messages - _HEADINGS_BYTES


def render(shown: list[Passage], messages: list[Turn], summary: str, chunk: list[Turn], room: Room) -> str:
    listed = "".join(_line(memory, chunk[-1].time) for memory in shown) or "(none)\n"
    summary = summary.encode()[: room.summary].decode(errors="ignore")
    before = f"Summary of the session before this part:\n{summary}\n\n" if summary else ""
    if messages:
        numbered = "".join(f"{number}. {_message(turn)}" for number, turn in enumerate(messages, 1))
        before = f"The user's earlier messages (not to be quoted):\n{numbered}\n{before}"
    return f"Stored memories:\n{listed}\n{before}Date: {chunk[-1].time[:10]}\nSession:\n{chunks.render(chunk)}"


def earlier_messages(chunk: list[Turn], session: str, reader: Reader, room: Room) -> list[Turn]:
    found = tellings.earlier_messages(chunk, session, reader)
    return sorted(within(found, lambda turn: f"99. {_message(turn)}", room.messages), key=lambda turn: turn.time)


def fits(chunk: list[Turn], room: Room) -> bool:
    return _bytes(chunks.render(chunk)) <= room.session


def split_to_fit(chunk: list[Turn], room: Room) -> list[list[Turn]]:
    """Split a chunk that is too long. In mixed scripts a part may still be, and is split in its turn."""
    body = chunks.render(chunk)
    if fits(chunk, room):
        return [chunk]
    return list(chunks.split(chunk, len(body) * room.session // _bytes(body)))


def related_memories(
    chunk: list[Turn], reader: Reader, earlier: Sequence[Memory], room: Room, *, is_backlog: bool = False
) -> list[Passage]:
    """Choose the stored and waiting memories that the chunk most likely repeats, reverses or finishes.

    A backlog is paid for once and holds months of reversals, so it is also shown the rest of what waits.
    """
    body, own = chunks.render(chunk), own_memories(reader)
    staged = list(map(as_passage, waiting(reader.scope)))
    known = [*staged, *_matching(body, reader), *reader.tagged(*own, limit=_MOST_NEWEST, newest=True)]
    for kind in ("type:preference", "type:todo"):
        known += reader.tagged(*own, [kind], limit=_MOST_CANDIDATES, newest=True)
    prompts = [turn.text for turn in chunk if turn.role in ("user", "document")]
    rules = closest([memory for memory in known if memory.type == "preference"], prompts, reader)
    stretches = list(map(chunks.render, exchanges(chunk)))
    ranked = in_turn(rules, closest([memory for memory in known if memory.type != "preference"], stretches, reader))

    def line(memory: Passage) -> str:
        return _line(memory, chunk[-1].time)

    shown = within(ranked, line, _LIST_CHARS + _LIST_CHARS_A_PROMPT * max(len(prompts), 1), len)
    found = list(map(as_passage, proposals.distinct(earlier)[::-1][:_MOST_EARLIER]))
    rest = closest(staged, [body], reader)[:_MOST_STAGED] if is_backlog else []
    return sorted(within(in_turn(found, shown, rest), line, room.memories), key=lambda memory: memory.time)


def closest(memories: list[Passage], texts: list[str], reader: Reader) -> list[Passage]:
    """Sort memories by how much of their wording one of the texts has. What was often told will be told again."""
    said = [set(terms.of(text)) - cues.STOP for text in texts]
    weight = functools.cache(lambda term: query.information(reader, term))

    def closeness(memory: Passage) -> float:
        words = set(terms.of(f"{memory.text} {memory.clues}"))
        shared = max((sum(map(weight, words & one)) for one in said), default=0)
        return float(shared) * (1 + math.log(memory.told)) / math.sqrt(len(words) + 1)

    return sorted({memory.id: memory for memory in memories}.values(), key=closeness, reverse=True)


def in_turn(*ranked: list[Passage]) -> list[Passage]:
    """Take the first of each list, then the second of each, and so on, each memory once."""
    found = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*ranked)))
    return list({memory.id: memory for memory in found}.values())


def own_memories(reader: Reader) -> list[list[str]]:
    """Give the tags of this project's memories and the global ones, however wide recall's scope is set."""
    return [["kind:memory"], ["key:" + key for key in (*reader.scope.project.keys, scope.EVERYWHERE)]]


def _matching(body: str, reader: Reader) -> list[Passage]:
    """Find the stored memories that match each stretch of the text best."""
    own = own_memories(reader)
    stretches = [
        reader.best(query.build(reader, piece, []).weights, 8, having=own, postings=10**9)
        for piece in pieces(body, max(1500, len(body) // 30))
    ]
    return in_turn(*stretches)[:_MOST_FITTING]


def waiting(visible: scope.Scope) -> list[Memory]:
    """List what analysis has proposed for the project, without what a later proposal replaces."""
    found = [
        memory
        for other in map(workspaces.load, staging.latest_ready(visible.project.keys))
        if other and other.status == "ready" and not other.is_tidy and visible.allows(other.keys, other.places)
        for memory in memories.load_all(lambda problem: None, other.proposal_paths())
        if not other.was_edited(memory)  # An edit is not redacted until the merge, or it marks it as superseded.
    ]
    replaced = {name for memory in found for name in memory.supersedes}
    return [memory for memory in found if memory.id not in replaced]


def as_passage(memory: Memory) -> Passage:
    item = Passage(memory.id, "memory", memory.date, type=memory.type, text=memory.text)
    item.keys, item.session, item.told = memory.keys, memory.session, memory.told
    item.why, item.clues = memory.why, " ".join(memory.cues)
    return item


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def within(
    items: list[Item], line: Callable[[Item], str], room: int, size: Callable[[str], int] = _bytes
) -> list[Item]:
    """Keep as many of the first items as have room for their lines."""
    totals = itertools.accumulate(size(line(item)) for item in items)
    return [item for item, total in zip(items, totals, strict=True) if total <= room]


def _message(turn: Turn) -> str:
    return f"{turn.one_line}\n"


def _line(memory: Passage, now: str) -> str:
    marks = [memory.type] + ["global"] * (scope.EVERYWHERE in memory.keys)
    marks += ["said after this session"] * (bool(memory.session) and memory.time > now)
    return f"- id {memory.id} ({', '.join(marks)}): {clip(memory.text, _LINE_CHARS)}\n"
