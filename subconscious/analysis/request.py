"""What the model is sent with each chunk, within the room that its window leaves.

It is shown related memories, so that it can supersede them and won't repeat them, and the user's earlier messages that
resemble this session's, so that it can see a habit.
"""

import dataclasses
import itertools
from collections.abc import Callable
from typing import TypeVar

from subconscious.analysis import chunks, proposals, tellings
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.index.splitting import pieces
from subconscious.recall import query
from subconscious.records import Turn, clip
from subconscious.store import memories, scope, staging, workspaces
from subconscious.store.memories import Memory
from subconscious.text import cues, terms

_HEADINGS_BYTES = 200
_MOST_LIST_BYTES = 60_000
_MOST_SUMMARY_BYTES = 6000
_MOST_MESSAGES_BYTES = 1500
_STORED_BYTES = 3500

_MOST_NEWEST = 30
_MOST_RULES = 60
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
        return min(self.total // 4, _MOST_LIST_BYTES)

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
    """Write the request. What changes least comes first, so that the provider's cache holds it."""
    listed = "".join(map(_line, shown)) or "(none)\n"
    summary = summary.encode()[: room.summary].decode(errors="ignore")
    before = f"Summary of the session before this part:\n{summary}\n\n" if summary else ""
    if messages:
        numbered = "".join(f"{number}. {_message(turn)}" for number, turn in enumerate(messages, 1))
        before = f"The user's earlier messages, from other sessions (not to be quoted):\n{numbered}\n{before}"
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


def related_memories(body: str, reader: Reader, earlier: list[Memory], room: Room) -> list[Passage]:
    """Choose the memories to show. The rules and the newest stored ones lead, as they are alike for every chunk.

    A short session gets few of those that are stored. Waiting ones are all shown, since they are in no index.
    """
    rules = reader.tagged(*own_memories(reader), ["type:preference"], limit=_MOST_RULES, newest=True)
    newest = reader.tagged(*own_memories(reader), limit=_MOST_NEWEST, newest=True)
    said = set(terms.of(body)) - cues.STOP

    def closest(found: list[Passage]) -> list[Passage]:
        return sorted(found, key=lambda memory: -len(said.intersection(terms.of(memory.searchable))))

    stored = within(_in_turn(_matching(body, reader), closest(rules), newest), _line, _STORED_BYTES + _bytes(body) // 4)
    own = [_as_passage(memory) for memory in proposals.distinct(earlier)[::-1][:_MOST_EARLIER]]
    staged = closest([_as_passage(memory) for memory in waiting(reader.scope)])[:_MOST_STAGED]
    steady = {memory.id for memory in rules + newest}
    shown = within(_in_turn(own, stored, staged), _line, room.memories)
    return sorted(shown, key=lambda memory: (memory.id not in steady, memory.time, memory.id))


def _in_turn(*ranked: list[Passage]) -> list[Passage]:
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
    return _in_turn(*stretches)[:_MOST_FITTING]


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


def _as_passage(memory: Memory) -> Passage:
    item = Passage(memory.id, "memory", memory.date, type=memory.type, text=memory.text)
    item.keys, item.session = memory.keys, memory.session
    item.why, item.clues = memory.why, " ".join(memory.cues)
    return item


def within(items: list[Item], line: Callable[[Item], str], room: int) -> list[Item]:
    """Keep as many of the first items as have room for their lines."""
    totals = itertools.accumulate(_bytes(line(item)) for item in items)
    return [item for item, total in zip(items, totals, strict=True) if total <= room]


def _message(turn: Turn) -> str:
    return f"({turn.time[:10]}) {turn.one_line}\n"


def _line(memory: Passage) -> str:
    kind = f"{memory.type}, global" if scope.EVERYWHERE in memory.keys else memory.type
    return f"- id {memory.id} ({kind}, {memory.date}): {clip(memory.text, 180)}\n"


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
