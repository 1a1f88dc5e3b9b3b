"""The records that every layer shares.

These, and all that the prompt hook imports, avoid dataclasses, typing and pathlib, which together cost more than
the hook's own work.
"""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

TAG = "fff_subconscious"
SPEAKERS = ("user", "assistant", "subagent", "document", "task", "plan", "question")


class Problem(Exception):
    """An expected failure. The message names the thing, the cause and the next step."""


class Turn:
    """One message or action. Besides the speakers, roles are `ran`, `file`, `error`, `refused` and `attached`,
    which is a tagged block that another tool put around a prompt.

    Readers also yield an action's raw result with the same `call`, which is never stored: `output` if it ended with
    status 0, `failed`, or `unfinished` if it goes on in the background or how it ended is unknown.
    """

    __slots__ = ("branch", "call", "id", "passed", "role", "text", "time")

    def __init__(
        self, id: str, time: str, role: str, text: str, branch: str = "", call: str = "", passed: bool = False
    ) -> None:
        self.id = id
        self.time = time
        self.role = role
        self.text = text
        self.branch = branch
        self.call = call
        self.passed = passed  # of a command: it was seen to succeed

    @property
    def edited(self) -> str:
        """The path of the file that this turn changed, if it changed one."""
        if self.role != "file":
            return ""
        tool, _, path = self.text.partition(" ")
        return path if is_editing_tool(tool) else ""

    @property
    def one_line(self) -> str:
        """Its text on one line. A command's line ends stay visible, so that two commands don't read as one."""
        return ("⏎" if self.role == "ran" else " ").join(self.text.splitlines())

    def __reduce__(self) -> tuple[type[Turn], tuple[object, ...]]:
        """Capture's workers send these back by the hundred thousand, and the default way to pickle slots is slow."""
        return Turn, (self.id, self.time, self.role, self.text, self.branch, self.call, self.passed)


def is_editing_tool(tool: str) -> bool:
    return any(word in tool.lower() for word in ("edit", "write", "patch"))


def exchanges(turns: list[Turn]) -> list[list[Turn]]:
    """Group each prompt with all that came of it, including what the user said in a refusal or an answer."""
    found: list[list[Turn]] = []
    for turn in turns:
        if not found or opens_exchange(turn, found[-1][-1]):
            found.append([])
        found[-1].append(turn)
    return found


def opens_exchange(turn: Turn, previous: Turn | None) -> bool:
    if turn.role == "user":
        return not previous or previous.role not in ("refused", "question")
    return turn.role in ("task", "document")


class Record:
    """A record that is kept as a JSON object. A subclass sets each field, with its type and default, in `__init__`."""

    @classmethod
    def of(cls, saved: dict[str, Any]) -> Self:
        """Fields that were not saved keep their defaults, and those that this release doesn't know are left out."""
        record = cls()
        for name, default in vars(record).items():
            if name in saved:
                setattr(record, name, default.of(saved[name]) if isinstance(default, Record) else saved[name])
        return record


class Event(Record):
    """A hook call, in no host's format. `cwd` is the session's start folder."""

    def __init__(self, host: str = "", session: str = "", cwd: str = "", transcript: str = "") -> None:
        self.host = host
        self.session = session
        self.cwd = cwd
        self.transcript = transcript
        self.name = ""  # the host's own name for it
        self.folder = ""  # where the agent is now, if the host says
        self.prompt = ""  # only what the user typed
        self.plan = ""  # an approved plan that the host sends as a prompt
        self.reply = ""
        self.number = 0  # of the prompt, or the one replied to, as `Prompts` counts them
        self.source = ""  # of a start: startup, resume, fork, clear or compact
        self.kept_from = ""  # of a compaction: the time of the oldest turn still in context
        self.machine_made = False
        self.headless = False
        self.flag_shown = False
        self.pid = 0
        self.agent = ""  # the id of the subagent that it is about, if any
        self.turn = ""  # the host's id for the turn, if it gives one
        self.is_aside = False  # it is from a job of the host's own, which is no part of any talk with the user
        self.is_scheduled = False  # a timer began the session
        self.only_archive = False  # of a reply: no model is called for it, as when the host's own model has failed
        self.sent_back = False  # of a reply: a hook has already made this turn go on
        self.tool = ""  # of a tool's call or result, as are the rest
        self.command = ""
        self.paths: list[str] = []
        self.output = ""
        self.failed = False
        self.has_status = True  # whether the host knows how the command ended


class Answer:
    """What a hook tells the agent (`context`) and the user (`lines`). A `denial` is the reason to hold a call."""

    def __init__(self) -> None:
        self.context = ""
        self.lines: list[str] = []
        self.flag_file = ""
        self.denial = ""


def timestamp(seconds: float | None = None) -> str:
    """Give UTC to the millisecond, as the hosts write it, so that times sort as text."""
    seconds = time.time() if seconds is None else seconds
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03}Z"


def within(then: float, seconds: float) -> bool:
    """Tell whether `then` is that close to now, either way: a clock that jumped back must not stretch a wait."""
    return abs(time.time() - then) < seconds


def clip(text: str, limit: int) -> str:
    """Cut a text to one line of at most `limit` characters."""
    line = " ".join(text[: limit * 4 + 4].split())
    if len(line) <= limit:
        return line
    cut = line.rfind(" ", limit * 3 // 4, limit)
    return line[: cut if cut > 0 else max(limit - 1, 0)] + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
