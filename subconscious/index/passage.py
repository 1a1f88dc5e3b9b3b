"""The unit that is indexed, ranked and shown."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Passage:
    """Part of an exchange, a section of a note, or a memory. Fields that are left out cost nothing to store."""

    id: str
    kind: str  # turn, note, memory, or a `retired` memory
    time: str
    source: str  # the file that it came from
    keys: list[str]
    places: list[str]
    who = ""  # the speaker of `text`, a memory's type, or a note's name
    text = ""
    asked = ""  # the prompt that it answers, or a note's headings
    clues = ""  # commands, files and errors, or a memory's cues
    session = ""
    branch = ""
    turns = ""  # ids of the turns that it holds or came from
    position = 0  # in the source
    stamp = ""  # of a note's or memory's file when it was read
    opens = False  # whether `asked` was said here, rather than repeated for context
    ends = ""  # the worktree, if this is where a real session in it left off

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = fields

    def encode(self) -> bytes:
        return json.dumps(self.__dict__).encode()

    @property
    def searchable(self) -> str:
        return "\n".join(filter(None, (self.asked, self.clues, self.text)))

    @property
    def date(self) -> str:
        return self.time[:10]


def decode(data: bytes) -> Passage:
    return Passage(**json.loads(data.decode()))
