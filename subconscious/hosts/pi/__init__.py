"""pi: the payloads of our extension, and session files."""

from __future__ import annotations

import os

from subconscious.hosts.pi import conversation
from subconscious.hosts.rows import in_folder_named_like, parse, required, string, table
from subconscious.records import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Owner, Row

NAME = "pi"
BRIEFS_WITH_PROMPT = True
COMPACTION_MARK = b'"firstKeptEntryId"'
SHARES_A_SERVER = False
turns, link = conversation.turns, conversation.link
related_transcripts = in_folder_named_like


def event(payload: Row) -> Event:
    found = Event(NAME, required(payload, "session"), required(payload, "cwd"), string(payload, "transcript"))
    found.prompt = conversation.typed(string(payload, "prompt"))
    found.source = string(payload, "source")
    found.kept_from = string(payload, "keptFrom")
    found.headless = bool(payload.get("headless"))
    found.flag_shown = bool(payload.get("flagShown"))
    found.only_archive = bool(payload.get("onlyArchive"))
    found.sent_back = bool(payload.get("sentBack"))
    found.name = string(payload, "event")
    found.tool = string(payload, "tool")
    found.command = string(table(payload, "input"), "command")
    found.paths = [path] if (path := string(table(payload, "input"), "path")) else []
    found.output = string(payload, "output")
    found.failed = bool(payload.get("failed"))
    return found


def render(event: Event, answer: Answer) -> Row:
    output = {"context": answer.context, "lines": answer.lines, "flagFile": answer.flag_file, "denial": answer.denial}
    return {key: value for key, value in output.items() if value}


def waiting(seconds: float) -> Row:
    return {"status": "subconscious: remembering…", "waitMs": seconds * 1000}


def terminals(event: Event) -> list[dict[str, str]]:
    return []


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"))


def transcripts_folders() -> list[str]:
    """A relative `sessionDir` lies in each project, where only the extension's events lead us."""
    try:
        with open(config_folder() + "/settings.json", "rb") as file:
            chosen = os.path.expanduser(string(parse(file.read()) or {}, "sessionDir"))
    except OSError:
        chosen = ""
    moved = os.environ.get("PI_CODING_AGENT_SESSION_DIR")
    usual = os.path.abspath(os.path.expanduser(moved)) if moved else config_folder() + "/sessions"
    return [usual, os.path.normpath(chosen)] if os.path.isabs(chosen) and "\0" not in chosen else [usual]


def memory_folder(project: str) -> str:
    return ""  # It keeps no memory of its own.


def header(row: Row, path: str) -> Owner | None:
    if row.get("type") != "session" or not (string(row, "id") and string(row, "cwd")):
        return None
    parent = _parent_session(path)
    agent = row["id"] if parent else ""
    return {"session": parent or row["id"], "alias": row["id"], "folder": row["cwd"], "agent": agent, "headless": False}


def _parent_session(path: str) -> str:
    """Extensions keep a subagent's session somewhere in a folder that is named like its parent's file."""
    found, folder = "", os.path.dirname(path)
    while folder != os.path.dirname(folder):
        above, name = os.path.split(folder)
        if os.path.isfile(folder + ".jsonl"):
            with open(folder + ".jsonl", "rb") as file:
                first = parse(file.readline(100_000)) or {}
            found = string(first, "id") if first.get("type") == "session" else found
        elif os.path.basename(above).startswith("--") and above.endswith("--"):  # The parent's file is gone.
            found = name.partition("_")[2] or name
        folder = above
    return found


def is_compaction(row: Row) -> bool:
    return False  # pi keeps recent turns, and only the extension's event says from when.
