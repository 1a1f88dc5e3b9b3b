"""A request to the model: its labelled sources, the lists that it starts with, and the citations in the reply.

While all the memories fit, their list does not depend on the talk, so that a provider's prefix cache can hold it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from subconscious import files
from subconscious.advice import claims
from subconscious.advice.conversation import Conversation
from subconscious.briefing.materials import Outline
from subconscious.index.passage import Passage
from subconscious.model import reply
from subconscious.records import clip
from subconscious.store import scope

Hit = Sequence[Passage]
"""A passage, and what later changed it. They must not be parted."""

_TOOL_CHARS = 200
_REASON_CHARS = 300
_FEW_CHARS = 4200
_MOST_READ = 500
_FEW_TERMS = 10

_LABEL = re.compile(r"[\[#]?(S?\d{1,6})(?:\.0)?\]?", re.I)
_MARK = r"\[S?\d{1,3}(?:, ?S?\d{1,3})*\]"
_MARKS = rf"(?:\b(?:see|hits?|sources?):? )*{_MARK}(?:(?:,? |,| and )?{_MARK})*"
_CODE_OR_MARKS = re.compile(rf"`[^`]*`| ?\({_MARKS}\)|\b(?:according to|per) {_MARKS}[,:] | ?{_MARKS}", re.I)


@dataclass(frozen=True)
class Source:
    """A passage, and what a request tells of it."""

    item: Passage
    said: str

    def line(self, label: str) -> str:
        item = self.item
        kind = {"turn": "past session", "note": f"note file {item.title}", "memory": item.type}[item.kind]
        about = "rule" if item.type == "preference" else f"{item.date}, {kind}"  # A rule holds whatever its age.
        return " ".join(f"[{label}] ({about}) {self.said}".split())

    @property
    def gist(self) -> str:
        """What two sources have in common if one repeats the other. A memory is the same with or without its reason."""
        return self.item.id if self.item.kind == "memory" else self.said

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
        """Add a section of sources. Each series is numbered from 1, across sections."""
        used = sum(label.rstrip("0123456789") == series for label in self.sources)
        labelled = {f"{series}{number}": source for number, source in enumerate(sources, used + 1)}
        self.sources |= labelled
        self.add(heading, "\n".join(source.line(label) for label, source in labelled.items()))

    def reasons(self, items: Iterable[Passage]) -> str:
        """Give the reasons for those of `items` that are listed memories, under the labels that they have."""
        wanted = {item.id for item in items if item.why}
        listed = ((label, source.item) for label, source in self.sources.items())
        return "\n".join(f"[{label}] {clip(item.why, _REASON_CHARS)}" for label, item in listed if item.id in wanted)

    def choose(self, hits: Iterable[Hit], chars: int, words: Sequence[str] = ()) -> list[Source]:
        """Take as many of `hits` as fit whole, without what the request already says."""
        chosen: list[Source] = []
        known = {source.gist for source in self.sources.values()}
        for hit in hits:
            sources = [Source(item, whole(item, words)) for item in hit]
            new = [source for source in sources if source.said and source.gist not in known]
            needed = sum(source.size for source in new)
            if needed <= chars:
                chosen += new
                known.update(source.gist for source in new)
                chars -= needed
        return chosen


def whole(item: Passage, words: Sequence[str] = ()) -> str:
    """Give all that was said in a passage. Of what was run, give only errors and lines that hold one of `words`."""
    if item.kind != "turn":
        return f"{item.asked}: {item.text}" if item.asked else item.with_reason
    clues = item.clues.split("\n")
    wanted = [clue for clue in clues if any(word.casefold() in clue.casefold() for word in words)]
    tools = " ".join(dict.fromkeys(wanted + [clue for clue in clues if not clue.startswith("$ ")]))
    parts = (("user", item.asked), ("tools", clip(tools, _TOOL_CHARS)), (item.speaker, item.text))
    return " ".join(f"{who}: {text}" for who, text in parts if text)


def saved_memories(talk: Conversation) -> list[Passage]:
    """List the project's and the global memories in the order of saving, so that a new one comes last."""
    reader, context = talk.reader, talk.context
    ours = ["key:" + key for key in (*reader.scope.project.keys, scope.EVERYWHERE)]
    found = {
        item.id: item
        for tags in (["kind:memory"], ["type:preference"])
        for item in reader.tagged(tags, ours, limit=_MOST_READ, newest=True)
        if item.kind == "memory" and not context.holds(item)
    }
    return sorted(
        talk.not_stale(list(found.values())), key=lambda item: (files.Stamp(item.stamp).modified, item.time, item.id)
    )


def spare(saved: list[Passage]) -> int:
    """Give the characters that a request may add from past sessions and the talk, while there are few memories."""
    return max(0, _FEW_CHARS - sum(len(item.text) for item in saved))


def by_bearing(saved: list[Passage], about: frozenset[str]) -> list[Passage]:
    """Order memories by the rare terms that they share with `about`, and by how often they were told. Ties: newest."""
    words = {item.id: claims.telling(" ".join([item.searchable, *item.when, *item.before])) for item in saved}
    counts = Counter(term for own in words.values() for term in own)

    def bearing(item: Passage) -> float:
        shared = sum(math.log(1 + len(saved) / counts[term]) for term in sorted(words[item.id] & about))
        return (1 + shared) * math.sqrt(item.told / (len(words[item.id]) + _FEW_TERMS))

    return sorted(saved, key=bearing)[::-1]


def memory_list(saved: list[Passage], ranked: Iterable[list[Source]], chars: int) -> list[Source]:
    """Take as many of `ranked` as fit, each a memory with what must go with it, and list them in the order saved."""
    taken: dict[str, list[Source]] = {}
    for group in ranked:
        if (needed := sum(source.size for source in group)) <= chars:
            taken[group[0].item.id] = group
            chars -= needed
    return list(dict.fromkeys(source for item in saved for source in taken.get(item.id, ())))


def session_list(talk: Conversation, outlines: list[Outline], chars: int) -> list[Source]:
    """List the latest sessions in brief, oldest first. What the user said lately seldom matches the prompt."""
    own, told = {talk.session, *talk.context.inherited}, []
    for outline in outlines:
        if outline.session in own or not talk.reader.scope.allows(outline.keys, outline.places):
            continue
        source = Source(Passage(outline.session, "turn", outline.last), _in_brief(outline))
        if source.said and source.size <= chars:
            told.append(source)
            chars -= source.size
    return told[::-1]


def _in_brief(outline: Outline) -> str:
    said = dict.fromkeys([outline.asked, *(text for text, _ in outline.remarks)])
    parts = [("user", text) for text in said] + [("assistant, at the end", outline.ending)]
    return " ".join(f"{who}: {text}" for who, text in parts if text)


def cited_in_field(value: object, request: Request) -> list[str]:
    """List the labels of the request's sources that a field of the reply names."""
    words = [word for item in reply.several(value) for word in str(item).replace(",", " ").split()]
    labels = [found[1].upper() for word in words if (found := _LABEL.fullmatch(word))]
    return [label for label in labels if label in request.sources]


def cited_in_text(text: str, request: Request) -> tuple[str, list[str]]:
    """Take marks such as "[2]" out of a text, and list their labels. `argv[1]` is no mark."""
    text, labels = " ".join(text.split()), list[str]()
    told = " ".join(" ".join(source.said for source in request.sources.values()).split())

    def without_marks(found: re.Match[str]) -> str:
        named = re.findall(r"S?\d+", found[0].upper())
        word_before = text[: found.start()].rpartition(" ")[2]
        is_copied = bool(word_before) and word_before + found[0] in told
        if found[0].startswith("`") or is_copied or not request.sources.keys() >= set(named):
            return found[0]
        labels.extend(named)
        return ""

    return _CODE_OR_MARKS.sub(without_marks, text).strip(), labels
