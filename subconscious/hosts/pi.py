"""pi: the payloads of our extension, and session files."""

from __future__ import annotations

import os

from subconscious.hosts import pi_rows
from subconscious.hosts.rows import required, string, table
from subconscious.records import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Owner, Row

NAME = "pi"
BRIEFS_WITH_PROMPT = True
COMPACTION_MARK = b'"firstKeptEntryId"'
turns, link = pi_rows.turns, pi_rows.link


def event(payload: Row) -> Event:
    found = Event(NAME, required(payload, "session"), required(payload, "cwd"), string(payload, "transcript"))
    found.prompt = pi_rows.typed(string(payload, "prompt"))
    found.source = string(payload, "source")
    found.kept_from = string(payload, "keptFrom")
    found.headless = bool(payload.get("headless"))
    found.flag_shown = bool(payload.get("flagShown"))
    found.name = string(payload, "event")
    found.tool = string(payload, "tool")
    found.command = string(table(payload, "input"), "command")
    found.path = string(table(payload, "input"), "path")
    found.output = string(payload, "output")
    found.failed = bool(payload.get("failed"))
    return found


def render(event: Event, answer: Answer) -> Row:
    output = {"context": answer.context, "lines": answer.lines, "flagFile": answer.flag_file}
    return {key: value for key, value in output.items() if value}


def waiting(seconds: float) -> Row:
    return {"status": "subconscious: remembering…", "waitMs": seconds * 1000}


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"))


def transcripts_folder() -> str:
    moved = os.environ.get("PI_CODING_AGENT_SESSION_DIR")
    return os.path.abspath(os.path.expanduser(moved)) if moved else config_folder() + "/sessions"


def memory_folder(project: str) -> str:
    return ""  # It keeps no memory of its own.


def instruction_files(folders: list[str]) -> list[str]:
    """In each folder it loads AGENTS.md, or failing that, CLAUDE.md."""
    choices = [(f"{folder}/AGENTS.md", f"{folder}/CLAUDE.md") for folder in (config_folder(), *folders)]
    return [first if os.path.exists(first) else second for first, second in choices]


def header(row: Row, path: str) -> Owner | None:
    if row.get("type") != "session" or not (string(row, "id") and string(row, "cwd")):
        return None
    return {"session": row["id"], "folder": row["cwd"], "agent": "", "headless": False}


def is_compaction(row: Row) -> bool:
    return False  # pi keeps recent turns, and only the extension's event says from when.
