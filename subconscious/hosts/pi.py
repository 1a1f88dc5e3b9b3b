"""pi: the payloads of our extension, and session files."""

from __future__ import annotations

import os

from subconscious.hosts.rows import blocks, required, string, table, text_of
from subconscious.records import Answer, Event, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

NAME = "pi"
BRIEFS_WITH_PROMPT = True
COMPACTION_MARK = b'"firstKeptEntryId"'


def event(payload: Row) -> Event:
    found = Event(NAME, required(payload, "session"), required(payload, "cwd"), string(payload, "transcript"))
    found.prompt = string(payload, "prompt")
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


def header(row: Row, path: str) -> Row | None:
    if row.get("type") != "session" or not (string(row, "id") and string(row, "cwd")):
        return None
    return {"session": row["id"], "folder": row["cwd"], "agent": "", "headless": False}


def turns(row: Row) -> list[Turn]:
    if row.get("type") != "message":
        return []
    message, time = table(row, "message"), string(row, "timestamp")
    role = message.get("role")
    key = f"{row['id']}/{time}" if string(row, "id") else ""  # Ids are short, and forks keep both.

    def turn(number: int, role: str, text: str, call: str = "") -> Turn:
        return Turn(key and f"{key}/{number}", time, role, text, call=call)

    if role == "toolResult":
        outcome = "failed" if message.get("isError") else "output"
        return [turn(0, outcome, text_of(message.get("content")), string(message, "toolCallId"))]
    if role == "bashExecution" and not message.get("excludeFromContext"):
        outcome = "failed" if message.get("exitCode") else "output"
        return [turn(0, "ran", string(message, "command"), "!"), turn(1, outcome, string(message, "output"), "!")]
    found = []
    for number, block in enumerate(blocks(message.get("content")) if role in ("user", "assistant") else []):
        given, call = table(block, "arguments"), string(block, "id")
        if block.get("type") == "text" and (text := string(block, "text")):
            expanded = role == "user" and text.startswith("<skill ")  # /skill:name pastes the skill's text.
            found.append(turn(number, str(role), text.rpartition("</skill>")[2] if expanded else text))
        elif command := string(given, "command"):
            found.append(turn(number, "ran", command, call))
        elif path := string(given, "path"):
            found.append(turn(number, "file", f"{string(block, 'name')} {path}", call))
    return found


def link(row: Row) -> tuple[str, str] | None:
    """The row's id and its parent's. Rows form a tree, and only the last row's branch is live."""
    return (row["id"], string(row, "parentId")) if "parentId" in row and string(row, "id") else None


def is_compaction(row: Row) -> bool:
    return False  # pi keeps recent turns, and only the extension's event says from when.
