"""The unit that is indexed, ranked and shown."""

from __future__ import annotations

from subconscious import files
from subconscious.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Kind = Literal["turn", "note", "memory", "retired"]

HEADLESS = "headless"


class Passage(Record):
    """A passage is part of an exchange, a section of a note, or a memory, which may be `retired`."""

    def __init__(
        self, id: str = "", kind: Kind = "turn", time: str = "", *, speaker: str = "", type: str = "", text: str = ""
    ) -> None:
        self.id = id
        self.kind = kind
        self.time = time
        self.speaker = speaker  # of a turn's `text`
        self.type = type  # of a memory
        self.title = ""  # the name of a note's file
        self.text = text
        self.why = ""  # a memory's reason
        self.asked = ""  # the prompt that it answers, or a note's headings
        self.opens = False  # whether `asked` was said here, rather than repeated for context
        self.attached = ""  # tagged blocks around the prompt, which are searched but never volunteered
        self.when: list[str] = []  # a memory's triggers
        self.before: list[str] = []  # the commands that a memory holds back
        self.told = 1  # how often the user has said a memory
        self.brief = True  # False if a memory waits for its trigger or a search
        self.promoted = False  # whether a memory was copied into the repository's instructions
        self.clues = ""  # commands, files and errors, or a memory's cues
        self.turns: list[str] = []  # ids of the turns that it holds or came from
        self.session = ""
        self.run = ""  # if its session has just one prompt, and a long one: HEADLESS, or a checksum of how that begins
        self.branch = ""
        self.source = ""  # the file that it came from
        self.position = 0  # in that file
        self.stamp = ""  # of a note's or memory's file when it was read
        self.keys: list[str] = []
        self.places: list[str] = []
        self.outdated = ""  # a retired memory's quote and text

    def encode(self) -> bytes:
        return files.to_json({name: value for name, value in vars(self).items() if value != _DEFAULTS[name]}).encode()

    def is_among(self, ids: set[str]) -> bool:
        """Tell whether the ids name this passage, or a turn that it quotes. A memory stands by itself."""
        return self.id in ids or (self.kind == "turn" and not ids.isdisjoint(self.turns))

    @property
    def with_reason(self) -> str:
        return f"{self.text}\nWhy: {self.why}" if self.why else self.text

    @property
    def searchable(self) -> str:
        return "\n".join(filter(None, (self.asked, self.attached, self.clues, self.with_reason)))

    @property
    def typed(self) -> str:
        """The user's own words in a turn's passage."""
        return self.asked if self.opens else self.text if self.speaker == "user" else ""

    @property
    def date(self) -> str:
        from subconscious import days  # Most prompts show no passage.

        return days.local(self.time)


_DEFAULTS = vars(Passage())


def decode(data: bytes) -> Passage:
    return Passage.of(files.parse_json(data))
