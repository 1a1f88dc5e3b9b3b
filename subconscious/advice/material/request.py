"""The text of a request, and the labelled sources in it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from subconscious.index.passage import Passage
from subconscious.records import clip

Hit = Sequence[Passage]
"""A passage, and what later changed it. They must not be parted."""

_TOOL_CHARS = 200


class Source(NamedTuple):
    item: Passage
    said: str  # what the request tells of it

    def line(self, label: str) -> str:
        item = self.item
        kind = {"turn": "past session", "note": f"note file {item.title}", "memory": item.type}[item.kind]
        return " ".join(f"[{label}] ({item.date}, {kind}) {self.said}".split())

    @property
    def size(self) -> int:
        return len(self.line("99")) + 1


class Request:
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}  # by the label that the model cites
        self._sections: list[str] = []

    def text(self) -> str:
        return "\n\n".join(self._sections)

    def add(self, heading: str, body: str) -> None:
        self._sections.append(f"{heading}:\n{body or '(none)'}")

    def add_sources(self, heading: str, sources: Iterable[Source], series: str = "") -> None:
        """Each series is numbered from 1, across sections."""
        used = sum(label.rstrip("0123456789") == series for label in self.sources)
        labelled = {f"{series}{number}": source for number, source in enumerate(sources, used + 1)}
        self.sources |= labelled
        self.add(heading, "\n".join(source.line(label) for label, source in labelled.items()))

    def choose(self, hits: Iterable[Hit], chars: int, words: Sequence[str] = ()) -> list[Source]:
        """As many of `hits` as fit whole, without what the request already says."""
        chosen: list[Source] = []
        known = {(source.item.id, source.said) for source in self.sources.values()}
        for hit in hits:
            sources = [Source(item, whole(item, words)) for item in hit]
            new = [source for source in sources if source.said and (source.item.id, source.said) not in known]
            needed = sum(source.size for source in new)
            if needed <= chars:
                chosen += new
                known.update((source.item.id, source.said) for source in new)
                chars -= needed
        return chosen


def whole(item: Passage, words: Sequence[str] = ()) -> str:
    """All that was said. Of what was run, only the lines that hold one of `words`, and the errors."""
    if item.kind != "turn":
        return f"{item.asked}: {item.text}" if item.asked else item.with_reason
    clues = item.clues.split("\n")
    wanted = [clue for clue in clues if any(word.casefold() in clue.casefold() for word in words)]
    tools = " ".join(dict.fromkeys(wanted + [clue for clue in clues if not clue.startswith("$ ")]))
    parts = (("user", item.asked), ("tools", clip(tools, _TOOL_CHARS)), (item.speaker, item.text))
    return " ".join(f"{who}: {text}" for who, text in parts if text)
