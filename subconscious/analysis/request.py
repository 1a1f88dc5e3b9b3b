"""What the model is sent with each chunk, within the room that its window leaves."""

import dataclasses

from subconscious.analysis import chunks
from subconscious.index.passage import Passage
from subconscious.records import Turn, clip
from subconscious.store import scope

_HEADINGS_BYTES = 120
_MOST_LIST_BYTES = 60_000
_MOST_SUMMARY_BYTES = 6000


@dataclasses.dataclass
class Room:
    """UTF-8 bytes for each part of a request."""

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


def fits(chunk: list[Turn], room: Room) -> bool:
    return _bytes(chunks.render(chunk)) <= room.session


def split_to_fit(chunk: list[Turn], room: Room) -> list[list[Turn]]:
    """Just the chunk, if it fits. In mixed scripts a part may still be too long, and is split in its turn."""
    body = chunks.render(chunk)
    if fits(chunk, room):
        return [chunk]
    return list(chunks.split(chunk, len(body) * room.session // _bytes(body)))


def fitting(memories: list[Passage], room: Room) -> list[Passage]:
    """As many of the first as there is room for."""
    used = 0
    for position, memory in enumerate(memories):
        used += _bytes(_line(memory))
        if used > room.memories:
            return memories[:position]
    return memories


def render(shown: list[Passage], summary: str, chunk: list[Turn], room: Room) -> str:
    """What changes least comes first, so that the provider's cache holds it."""
    listed = "".join(map(_line, shown)) or "(none)\n"
    summary = summary.encode()[: room.summary].decode(errors="ignore")
    before = f"Summary of the session before this part:\n{summary}\n\n" if summary else ""
    return f"Stored memories:\n{listed}\n{before}Date: {chunk[-1].time[:10]}\nSession:\n{chunks.render(chunk)}"


def _line(memory: Passage) -> str:
    kind = f"{memory.type}, global" if scope.EVERYWHERE in memory.keys else memory.type
    return f"- id {memory.id} ({kind}, {memory.date}): {clip(memory.with_reason, 300)}\n"


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
