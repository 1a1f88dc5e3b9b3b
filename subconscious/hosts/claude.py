"""Claude Code: hook payloads and transcripts."""

from __future__ import annotations

import os

from subconscious.hosts.rows import blocks, required, string, table, text_of
from subconscious.records import Answer, Event, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

NAME = "claude"
BRIEFS_WITH_PROMPT = False
COMPACTION_MARK = b'"compact_boundary"'
NOT_THE_USER = (
    "<task-notification>", "<command-name>", "<command-message>", "<local-command-", "[Request interrupted",
    "<bash-stdout>", "<bash-stderr>", "<user-prompt-submit-hook>", "<ide_", "Stop hook feedback:",
    "This session is being continued from a previous conversation",
)  # fmt: skip


def event(payload: Row) -> Event:
    cwd = os.environ.get("CLAUDE_PROJECT_DIR") or required(payload, "cwd")
    found = Event(NAME, required(payload, "session_id"), cwd, string(payload, "transcript_path"))
    found.name = string(payload, "hook_event_name")
    found.prompt = string(payload, "prompt")
    found.reply = string(payload, "last_assistant_message")
    found.source = string(payload, "source")
    found.headless = _is_headless(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))
    found.machine_made = found.prompt.lstrip().startswith(NOT_THE_USER)
    found.agent = string(payload, "agent_id")
    _add_tool_result(found, payload)
    return found


def _add_tool_result(found: Event, payload: Row) -> None:
    given, response = table(payload, "tool_input"), table(payload, "tool_response")
    found.tool = string(payload, "tool_name")
    found.command = string(given, "command")
    found.path = string(given, "file_path") or string(given, "notebook_path")
    found.failed = found.name == "PostToolUseFailure" and not payload.get("is_interrupt")
    streams = (string(payload, "error"), string(response, "stdout"), string(response, "stderr"))
    found.output = "\n".join(filter(None, streams))


def _is_headless(entrypoint: str) -> bool:
    return entrypoint.startswith("sdk")  # `claude -p` is "sdk-cli".


def render(event: Event, answer: Answer) -> Row:
    output: Row = {}
    if answer.context:
        output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.context}
    if answer.lines:
        output["systemMessage"] = "\n".join(answer.lines)
    return output


def waiting(seconds: float) -> Row:
    return {}  # It takes one answer, and shows its own spinner meanwhile.


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def transcripts_folder() -> str:
    return config_folder() + "/projects"


def memory_folder(project: str) -> str:
    """Where Claude Code keeps its own memory files for the project in this folder."""
    return f"{transcripts_folder()}/{_slug(project)}/memory"


def instruction_files(folders: list[str]) -> list[str]:
    """What it loads by itself, when it works in or below these folders."""
    names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
    found = [config_folder() + "/CLAUDE.md", *[f"{folder}/{name}" for folder in folders for name in names]]
    return found + [memory_folder(folder) + "/MEMORY.md" for folder in folders]


def _slug(folder: str) -> str:
    return "".join([c if c.isascii() and c.isalnum() else "-" for c in folder])


def header(row: Row, path: str) -> Row | None:
    """Who the transcript belongs to, if this row says."""
    if not (string(row, "sessionId") and string(row, "cwd")):
        return None
    return {
        "session": row["sessionId"],
        "folder": _start_folder(row["cwd"], path),
        "agent": string(row, "agentId") if row.get("isSidechain") else "",
        "headless": _is_headless(string(row, "entrypoint")),
    }


def _start_folder(cwd: str, path: str) -> str:
    """A row's `cwd` follows the agent's `cd`, but the transcript's folder is named for where the session began."""
    folder = cwd
    while folder != os.path.dirname(folder):
        if _slug(folder) in path.split("/"):
            return folder
        folder = os.path.dirname(folder)
    return cwd


def turns(row: Row) -> list[Turn]:
    kind = row.get("type")
    if kind == "attachment":
        queued = table(row, "attachment")  # A prompt typed while a tool runs.
        if queued.get("type") != "queued_command" or queued.get("commandMode", "prompt") != "prompt":
            return []
        kind, content, origin = "user", queued.get("prompt"), table(queued, "origin")
    elif kind in ("user", "assistant"):
        content, origin = table(row, "message").get("content"), table(row, "origin")
    else:
        return []
    if row.get("isMeta") or row.get("isCompactSummary") or row.get("isApiErrorMessage"):
        return []
    found, key, time = [], string(row, "uuid"), string(row, "timestamp")
    branch = "" if row.get("gitBranch") == "HEAD" else string(row, "gitBranch")
    for number, block in enumerate(blocks(content)):
        form, name = block.get("type"), f"{key}/{number}" if key else ""
        if form == "text":
            text = string(block, "text")
            role = "subagent" if row.get("isSidechain") else str(kind)
            if kind == "user" and text.startswith("<bash-input>"):
                role, text = "ran", text.removeprefix("<bash-input>").removesuffix("</bash-input>")
            elif kind == "user":
                text = _typed(text) if origin.get("kind", "human") == "human" else ""
            if text:
                found.append(Turn(name, time, role, text, branch))
        elif form == "tool_use":
            given, call = table(block, "input"), string(block, "id")
            if command := string(given, "command"):
                found.append(Turn(name, time, "ran", command, branch, call))
            elif path := string(given, "file_path") or string(given, "notebook_path"):
                found.append(Turn(name, time, "file", f"{string(block, 'name')} {path}", branch, call))
        elif form == "tool_result":
            role = "failed" if block.get("is_error") else "output"
            found.append(Turn(name, time, role, text_of(block.get("content")), branch, string(block, "tool_use_id")))
    return found


def _typed(text: str) -> str:
    """The part of a user row that the user typed."""
    if not text.lstrip().startswith(NOT_THE_USER):
        return text
    name, arguments = (text.partition(f"<command-{part}>")[2].partition("</command-")[0] for part in ("name", "args"))
    return f"{name} {arguments}" if name and len(arguments.split()) > 2 and text.startswith("<command-") else ""


def link(row: Row) -> tuple[str, str] | None:
    return None  # Parallel tool calls fork `parentUuid` too, so the file's order is the conversation's.


def is_compaction(row: Row) -> bool:
    return row.get("type") == "system" and row.get("subtype") == "compact_boundary"
