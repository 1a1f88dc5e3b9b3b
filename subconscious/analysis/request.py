"""What the model is sent with each chunk, within the room that its window leaves.

It is shown related memories, so that it can supersede them and won't repeat them.
"""

import dataclasses
import itertools

from subconscious.analysis import chunks, proposals
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.index.splitting import pieces
from subconscious.recall import query
from subconscious.records import Turn, clip
from subconscious.store import memories, scope, staging, workspaces
from subconscious.store.memories import Memory
from subconscious.text import cues, terms

_HEADINGS_BYTES = 120
_MOST_LIST_BYTES = 60_000
_MOST_SUMMARY_BYTES = 6000


_MOST_NEWEST = 40
_MOST_FITTING = 30
_MOST_STAGED = 15
_MOST_EARLIER = 40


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
    def session(self) -> int:
        return self.total - self.memories - self.summary - _HEADINGS_BYTES


def render(shown: list[Passage], summary: str, chunk: list[Turn], room: Room) -> str:
    """Write the request. What changes least comes first, so that the provider's cache holds it."""
    listed = "".join(map(_line, shown)) or "(none)\n"
    summary = summary.encode()[: room.summary].decode(errors="ignore")
    before = f"Summary of the session before this part:\n{summary}\n\n" if summary else ""
    return f"Stored memories:\n{listed}\n{before}Date: {chunk[-1].time[:10]}\nSession:\n{chunks.render(chunk)}"


def fits(chunk: list[Turn], room: Room) -> bool:
    return _bytes(chunks.render(chunk)) <= room.session


def split_to_fit(chunk: list[Turn], room: Room) -> list[list[Turn]]:
    """Split a chunk that is too long. In mixed scripts a part may still be, and is split in its turn."""
    body = chunks.render(chunk)
    if fits(chunk, room):
        return [chunk]
    return list(chunks.split(chunk, len(body) * room.session // _bytes(body)))


def related_memories(body: str, reader: Reader, earlier: list[Memory], room: Room) -> list[Passage]:
    """Choose the memories to show. The newest stored ones lead, since they are the same for every chunk."""
    newest = reader.tagged(*own_memories(reader), limit=_MOST_NEWEST, newest=True)
    own = [_as_passage(memory) for memory in proposals.distinct(earlier)[::-1][:_MOST_EARLIER]]
    staged = [_as_passage(memory) for memory in _staged(body, reader.scope)]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(own, _matching(body, reader), staged))
    by_need = {memory.id: memory for memory in [*filter(None, in_turn), *newest]}
    steady = {memory.id for memory in newest}
    return sorted(_within_room(list(by_need.values()), room), key=lambda m: (m.id not in steady, m.time, m.id))


def own_memories(reader: Reader) -> list[list[str]]:
    """Give the tags of this project's memories and the global ones, however wide recall's scope is set."""
    return [["kind:memory"], ["key:" + key for key in (*reader.scope.project.keys, scope.EVERYWHERE)]]


def _matching(body: str, reader: Reader) -> list[Passage]:
    """Find the stored memories that match each stretch of the text best."""
    own = own_memories(reader)
    stretches = [
        reader.best(query.build(reader, piece, []).weights, 5, having=own, postings=10**9)
        for piece in pieces(body, max(1500, len(body) // 30))
    ]
    ranked = [found[position] for position in range(5) for found in stretches if position < len(found)]
    return list({memory.id: memory for memory in ranked}.values())[:_MOST_FITTING]


def _staged(body: str, visible: scope.Scope) -> list[Memory]:
    """Find the closest proposals, since a decision may be reversed before anyone has merged it."""
    found = [
        memory
        for other in map(workspaces.load, staging.latest_ready(visible.project.keys))
        if other and other.status == "ready" and visible.allows(other.keys, other.places)
        for memory in memories.load_all(lambda problem: None, other.proposal_paths())
        if not other.was_edited(memory)  # An edit is not redacted until the merge, or it marks it as superseded.
    ]
    said = set(terms.of(body)) - cues.STOP if found else set()
    return sorted(found, key=lambda memory: -len(said.intersection(terms.of(memory.all_text))))[:_MOST_STAGED]


def _as_passage(memory: Memory) -> Passage:
    item = Passage(memory.id, "memory", memory.date, type=memory.type, text=memory.text)
    item.keys, item.session = memory.keys, memory.session
    return item


def _within_room(memories: list[Passage], room: Room) -> list[Passage]:
    """Keep as many of the first memories as there is room for."""
    used = 0
    for position, memory in enumerate(memories):
        used += _bytes(_line(memory))
        if used > room.memories:
            return memories[:position]
    return memories


def _line(memory: Passage) -> str:
    kind = f"{memory.type}, global" if scope.EVERYWHERE in memory.keys else memory.type
    return f"- id {memory.id} ({kind}, {memory.date}): {clip(memory.with_reason, 300)}\n"


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
