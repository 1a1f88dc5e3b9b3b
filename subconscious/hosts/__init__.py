"""The only package that knows a host's formats.

A new host is a module here with the members of `Host`, and one in install/ with those of `registration.Setup`.
"""

from __future__ import annotations

from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from subconscious.hosts.rows import Link, Memo, Owner, RawTurn, Row
    from subconscious.records import Answer, Event

    class Host(Protocol):
        NAME: str
        BRIEFS_WITH_PROMPT: bool
        COMPACTION_MARK: bytes
        SHARES_A_SERVER: bool

        def event(self, payload: Row) -> Event: ...
        def terminals(self, event: Event) -> list[dict[str, str]]: ...
        def render(self, event: Event, answer: Answer) -> Row: ...
        def waiting(self, seconds: float) -> Row: ...
        def config_folder(self) -> str: ...
        def memory_folder(self, project: str) -> str: ...
        def transcripts_folders(self) -> list[str]: ...
        def related_transcripts(self, path: str) -> list[str]: ...
        def header(self, row: Row, path: str) -> Owner | None: ...
        def turns(self, row: Row, memo: Memo) -> list[RawTurn]: ...
        def link(self, row: Row, memo: Memo) -> Link | None: ...
        def is_compaction(self, row: Row) -> bool: ...


NAMES = ("claude", "pi", "codex")
TIMED_PROMPTS = ("Automation: ", "<heartbeat", "<scheduled-task")
"""How a `task` begins that a timer sent, also into a session of the user's."""


def get(name: str) -> Host:
    """A hook loads only its own host."""
    if name == "claude":
        from subconscious.hosts import claude

        return claude
    if name == "pi":
        from subconscious.hosts import pi

        return pi
    if name == "codex":
        from subconscious.hosts import codex

        return codex
    raise Problem(f"{name!r} is no known host ({', '.join(NAMES)})")


def is_foreign(name: str, payload: Row) -> bool:
    """Whether another program sent this payload to a host's hook. Only Claude Code's hooks are run by others."""
    if name != "claude":
        return False
    from subconscious.hosts import claude

    return not claude.is_own(payload)


def every() -> list[Host]:
    return [get(name) for name in NAMES]
