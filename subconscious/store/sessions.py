"""What the hooks remember about a session. Each record has one writer, so the prompt path never waits."""

from __future__ import annotations

import os
import sys
import time

from subconscious import files, locks, state
from subconscious.records import Record, timestamp, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self

KEEP_S = 90 * 86400
_CLAIM_S = 30
_MOST_GIVEN = 3000
_MOST_TURNS = 200


class SessionRecord(Record):
    FILE: state.SessionEntry

    @classmethod
    def read(cls, session: str) -> Self:
        return cls.of(files.read_json(cls.FILE.path(session)))

    def save(self, session: str) -> None:
        files.write_json(self.FILE.path(session), self)


class Seen(SessionRecord):
    """Where the session runs."""

    FILE = state.SEEN

    def __init__(self) -> None:
        self.host = ""
        self.cwd = ""
        self.transcript = ""
        self.pid = 0
        self.headless = False
        self.since: str | None = None  # Turns after this time may be analysed unasked. None if no turn may.
        self.model = ""  # the identity of the one model that may analyse them


class Trace(Record):
    """What a prompt got and why, for `why`."""

    def __init__(self) -> None:
        self.time = ""
        self.keys: list[str] = []
        self.transcript = ""  # its stamp
        self.outcome = ""
        self.reason = ""
        self.ids: list[str] = []
        self.candidates: list[tuple[str, float]] = []


class Prompts(SessionRecord):
    """What the agent has had from us."""

    FILE = state.PROMPTS

    def __init__(self) -> None:
        self.count = 0
        self.shown: list[str] = []  # ids, since the last compaction
        self.briefed_ids: list[str] = []  # those of them that only the briefing gave
        self.rules_left: list[str] = []  # ids of the preferences for which the briefing had no room
        self.recalled = False  # whether any prompt was eligible for recall
        self.compacted = ""  # the time of the oldest turn that is still in context
        self.boundary = ""  # the time of the last compaction row in the transcript
        self.expect_boundary = False  # the start hook has dealt with the next such row
        self.forked = False
        self.briefed = 0  # characters of a briefing that comes with the next prompt
        self.mailbox = ""
        self.last = Trace()
        self.given: dict[str, str] = {}  # when each id was first injected; never reset, for `forget`

    @classmethod
    def read(cls, session: str) -> Self:
        """Read the record, and add what came with tool results, which the tool hook records apart."""
        prompts, at_work = super().read(session), AtWork.read(session)
        is_in_context = at_work.compacted == prompts.compacted
        told = at_work.shown.get("", []) if is_in_context else []
        if is_in_context and at_work.gave_rules:
            prompts.rules_left = []
        prompts.shown += [name for name in told if name not in prompts.shown]
        prompts.briefed_ids = [name for name in prompts.briefed_ids if name not in told]
        prompts.given = at_work.given | prompts.given
        return prompts

    def save(self, session: str) -> None:
        self.given = _with_new(self.given, [*self.shown, *self.briefed_ids])
        with files.IfWritable(), open(files.open_private(self.FILE.path(session), os.O_WRONLY), "wb") as file:
            _overwrite(file.fileno(), self)  # With a full disk, recall may repeat itself, but it answers.


class AtWork(SessionRecord):
    """What came with tool calls. They run in parallel, so a writer holds the file's lock from before it reads."""

    FILE = state.TOLD_AT_WORK

    def __init__(self) -> None:
        self.compacted = ""  # as in `Prompts`, when the main agent was last told something
        self.shown: dict[str, list[str]] = {}  # ids, by subagent; the main agent's are under ""
        self.gave_rules = False  # whether those in `Prompts.rules_left` have come
        self.given: dict[str, str] = {}
        self.held: dict[str, list[str]] = {}  # the memories that have held a command, by turn or by subagent

    def add_held(self, ids: list[str], turn: str) -> None:
        self.held[turn] = self.held.pop(turn, []) + ids
        self.held = dict(list(self.held.items())[-_MOST_TURNS:])

    def add(self, ids: list[str], agent: str, compacted: str) -> None:
        if not agent and compacted != self.compacted:
            self.compacted, self.shown[""], self.gave_rules = compacted, [], False
        self.shown[agent] = self.shown.get(agent, []) + ids
        self.given = _with_new(self.given, ids)

    def overwrite(self, descriptor: int) -> None:
        _overwrite(descriptor, self)


def _with_new(given: dict[str, str], ids: list[str]) -> dict[str, str]:
    now = timestamp()
    return dict(list((given | {name: now for name in ids if name not in given}).items())[-_MOST_GIVEN:])


class Summary(SessionRecord):
    """A summary from the session's analysis, which covered the turns up to the time `until`."""

    FILE = state.SUMMARY

    def __init__(self, text: str = "", until: str = "") -> None:
        self.text = text
        self.until = until


def inherited(session: str) -> dict[str, str]:
    """The sessions whose turns this fork copied, each with the time of the last such turn."""
    return files.read_json(state.INHERITED.path(session))


def inherit(session: str, parents: dict[str, str]) -> None:
    files.write_json(state.INHERITED.path(session), inherited(session) | parents)


def known() -> list[str]:
    return files.names(state.SESSIONS.path())


def end(session: str) -> None:
    files.write(state.ENDED.path(session), "")


def has_ended(session: str) -> bool:
    return os.path.exists(state.ENDED.path(session))


def skip(session: str) -> None:
    """Never read this session, whatever the settings are later."""
    mark = skip_mark(files.safe_name(session))
    if not os.path.exists(mark):
        files.write(mark, "", durable=True)


def is_skipped(session: str) -> bool:
    """A hook may run before capture.upgrade has moved the marks in state/, so those count too."""
    name = files.safe_name(session)
    return os.path.exists(skip_mark(name)) or os.path.exists(state.SKIPPED.path(name))


def skip_mark(name: str) -> str:
    """Beside the forget list, because it must outlast state/ and reach other machines."""
    return files.home("forgotten", "off", name)


def watch_file(session: str) -> str:
    """This file exists while a session that the hooks saw with a model configured still has turns to analyse."""
    return state.WATCHED.path(files.safe_name(session))


def claim(session: str, hook: str, event: str) -> bool:
    """False if another installation has just taken this very event."""
    mine, this_event = files.checksum(sys.executable + files.ROOT), files.checksum(event)
    path = state.CLAIMS.path(session)
    descriptor = locks.wait_for(path)
    try:
        claims = files.read_json(path)
        owner, taken, when = claims.get(hook, (mine, "", 0))
        if owner != mine and taken == this_event and within(when, _CLAIM_S):
            return False
        _overwrite(descriptor, claims | {hook: (mine, this_event, int(time.time()))})
        return True
    finally:
        os.close(descriptor)


def prune() -> None:
    for session in known():
        folder = state.SESSIONS.path(session)
        used = max(files.stamp(f"{folder}/{name}").modified for name in ["", *files.names(folder)])
        if time.time() - used > KEEP_S:
            files.remove(folder)


def _overwrite(descriptor: int, value: object) -> None:
    """Write in place and in one call, padded over the old text: renaming over a file makes ext4 flush it first."""
    data = files.to_json(value).encode().ljust(os.fstat(descriptor).st_size)
    while data:  # A disk that fills up takes a part, and fails only on the rest.
        data = data[os.write(descriptor, data) :]
