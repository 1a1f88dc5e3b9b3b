"""Reading JSON-lines transcripts, whichever host wrote them. Any field of any row may be missing or mistyped."""

from __future__ import annotations

import os

from subconscious import files
from subconscious.records import Problem, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO, NotRequired, TypedDict

    Row = dict[str, Any]

    class Owner(TypedDict):
        """Whose transcript it is."""

        session: str
        folder: str  # where the session began
        agent: str  # a subagent's id
        headless: bool
        alias: NotRequired[str]  # the session that the rows name, which may be another
        forked_from: NotRequired[str]  # a session whose turns it holds with no copy of them
        remote: NotRequired[str]  # the URL of its repository's origin
        host: NotRequired[str]


Part = tuple[str, str]
"""A role and its text."""

COMPRESSED = ".zst"
SUFFIXES = (".jsonl", ".jsonl" + COMPRESSED)


class RawTurn(Turn):
    """A turn as a host's row has it. `id` is any text that tells it from the transcript's other turns.

    What a call brought about has that `call`: a refusal, the words of a dialog, or its result. A result is `output`
    if the command was seen to end with status 0, `failed`, `unfinished` if it goes on or how it ended is unknown, or
    `denied` if a hook kept the call from running.
    """

    __slots__ = ("delegated", "folder", "named_as", "whole")

    def __init__(self, id: str, time: str, role: str, text: str, branch: str = "", call: str = "") -> None:
        self.id, self.time, self.role, self.text, self.branch, self.call = id, time, role, text, branch, call
        self.passed = False
        self.folder = ""  # where the agent was, if the row says
        self.delegated = False  # whether the row says that it is a subagent's
        self.whole: str | None = None  # the text that this was cut from, which names the turn however it is cut
        self.named_as = ""  # the role that names it, if a later row has changed its role


class Memo:
    """What a host's reader carries from row to row."""

    def __init__(self, notes: dict[str, str] | None = None, path: str = "") -> None:
        self.path = path  # of the transcript, unless only its end is read
        self.notes = dict(notes or {})  # Saved between reads, so never anything that was said.
        self.waiting: dict[str, Row] = {}  # Never saved: if some is left, the next read starts over.


class Link:
    """A row's place in the tree. Its `parent` is "" at the root, and None if it just carries on."""

    def __init__(self, id: str, parent: str | None, may_branch: bool) -> None:
        self.id, self.parent, self.may_branch = id, parent, may_branch


def opened(path: str, buffer: int = -1) -> BinaryIO:
    """Open a transcript. A compressed one reads forward only, and is no live session's, so no hook meets it."""
    if not is_compressed(path):
        return open(path, "rb", buffer)
    from subconscious.hosts import compressed

    return compressed.opened(path)


def is_compressed(path: str) -> bool:
    return path.lower().endswith(COMPRESSED)


def parse(line: bytes) -> Row | None:
    try:
        row = files.parse_json(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def string(row: Row, key: str) -> str:
    value = row.get(key)
    return value if isinstance(value, str) else ""


def table(row: Row, key: str) -> Row:
    value = row.get(key)
    return value if isinstance(value, dict) else {}


def blocks(content: object) -> list[Row]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def text_of(content: object) -> str:
    return "\n".join([string(block, "text") for block in blocks(content) if block.get("type") == "text"])


def choices(answer: object) -> str:
    """Put into words an answer that may be one text or a list of them."""
    return ", ".join([part for part in (answer if isinstance(answer, list) else [answer]) if isinstance(part, str)])


def dialog(pairs: list[tuple[str, str]]) -> list[Part]:
    """Give each question that was answered, and then its answer."""
    return [part for asked, answer in pairs if answer.strip() for part in (("question", asked), ("user", answer))]


def last_row_with(mark: bytes, data: bytes) -> Row:
    """Parse only the last line that holds these bytes."""
    at = data.rfind(mark)
    return (at >= 0 and parse(data[data.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0])) or {}


def required(payload: Row, key: str) -> str:
    if not (value := string(payload, key)):
        raise Problem(f"the hook's input has no {key}")
    return value


def in_folder_named_like(transcript: str) -> list[str]:
    """Where Claude Code and pi keep the transcripts of a session's subagents."""
    return list(files.walk(os.path.splitext(transcript)[0], (".jsonl",)))
