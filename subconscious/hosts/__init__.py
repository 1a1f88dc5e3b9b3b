"""The only package that knows a host's formats.

A new host is a module with the members of `Host`, and a `*_setup` module with those of `registration.Setup`.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    from subconscious.records import Answer, Event, Turn

    Row = dict[str, Any]

    class Host(Protocol):
        NAME: str
        BRIEFS_WITH_PROMPT: bool
        COMPACTION_MARK: bytes

        def event(self, payload: Row) -> Event: ...
        def render(self, hook: str, answer: Answer) -> Row: ...
        def waiting(self, seconds: float) -> Row: ...
        def config_folder(self) -> str: ...
        def transcripts_folder(self) -> str: ...
        def header(self, row: Row, path: str) -> Row | None: ...
        def turns(self, row: Row) -> list[Turn]: ...
        def link(self, row: Row) -> tuple[str, str] | None: ...
        def is_compaction(self, row: Row) -> bool: ...


NAMES = ("claude", "pi")
HOOKS = ("start", "inject", "generate", "critic", "analyze")


def get(name: str) -> Host:
    __import__(f"{__name__}.{name}")
    return sys.modules[f"{__name__}.{name}"]


def every() -> list[Host]:
    return [get(name) for name in NAMES]
