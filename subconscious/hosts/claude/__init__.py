"""Claude Code: hook payloads and transcripts."""

from __future__ import annotations

import os

from subconscious.hosts.claude import conversation, prompts
from subconscious.hosts.rows import in_folder_named_like, required, string, table
from subconscious.records import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Owner, Row

NAME = "claude"
BRIEFS_WITH_PROMPT = False
COMPACTION_MARK = b'"compact_boundary"'
SHARES_A_SERVER = False
turns, link = conversation.turns, conversation.link
related_transcripts = in_folder_named_like


def is_own(payload: Row) -> bool:
    """Whether Claude Code sent this payload. Cursor, Grok Build, VS Code and Codex run its hooks too.

    Only Claude Code keeps its transcripts in `<config folder>/projects/<folder>/`. Neither the file nor `projects`
    need exist yet, and either path may lead through a link.
    """
    transcript = string(payload, "transcript_path")
    if "cursor_version" in payload or not transcript.endswith(".jsonl") or "\0" in transcript:
        return False
    projects, folder = config_folder() + "/projects", os.path.dirname(os.path.normpath(transcript))
    while (parent := os.path.dirname(folder)) != folder:
        if parent == projects or _is_same_folder(parent, projects):
            return True
        folder = parent
    return False


def _is_same_folder(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)  # On macOS, one name has several spellings.
    except (OSError, ValueError):
        return os.path.realpath(one) == os.path.realpath(other)


def event(payload: Row) -> Event:
    cwd = os.environ.get("CLAUDE_PROJECT_DIR") or required(payload, "cwd")
    found = Event(NAME, required(payload, "session_id"), cwd, string(payload, "transcript_path"))
    found.name = string(payload, "hook_event_name")
    found.folder = string(payload, "cwd")
    found.reply = string(payload, "last_assistant_message")
    found.source = string(payload, "source")
    found.headless = _is_headless(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))
    found.agent = string(payload, "agent_id")
    found.turn = string(payload, "prompt_id")
    found.sent_back = bool(payload.get("stop_hook_active"))
    _add_tool_result(found, payload)
    _add_prompt(found, string(payload, "prompt"))
    if found.name == "StopFailure":  # Its last message is the API's error, which is no reply.
        found.only_archive, found.reply = True, ""
    return found


def _add_prompt(found: Event, text: str) -> None:
    said = dict(prompts.parts(text))
    found.prompt, found.plan = said.get("user", ""), said.get("plan", "")
    found.machine_made = bool(text.strip()) and not found.prompt


def _add_tool_result(found: Event, payload: Row) -> None:
    given, response = table(payload, "tool_input"), table(payload, "tool_response")
    found.tool = string(payload, "tool_name")
    found.command = string(given, "command")
    found.paths = list(filter(None, (string(given, "file_path"), string(given, "notebook_path"))))
    found.failed = found.name == "PostToolUseFailure" and not payload.get("is_interrupt")
    streams = (string(payload, "error"), string(response, "stdout"), string(response, "stderr"))
    found.output = "\n".join(filter(None, streams))


def _is_headless(entrypoint: str) -> bool:
    return entrypoint.startswith("sdk")  # `claude -p` is "sdk-cli".


def render(event: Event, answer: Answer) -> Row:
    output: Row = {}
    if answer.denial:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        output["hookSpecificOutput"] = {"hookEventName": event.name, **denial}
    elif answer.context:
        output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.context}
    if answer.lines:
        output["systemMessage"] = "\n".join(answer.lines)
    return output


def waiting(seconds: float) -> Row:
    return {}  # It takes one answer, and shows its own spinner meanwhile.


def terminals(event: Event) -> list[dict[str, str]]:
    return []


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def transcripts_folders() -> list[str]:
    return [config_folder() + "/projects"]


def memory_folder(project: str) -> str:
    """Where Claude Code keeps its own memory files for the project in this folder."""
    return f"{config_folder()}/projects/{_slug(project)}/memory"


def _slug(folder: str) -> str:
    return "".join([c if c.isascii() and c.isalnum() else "-" for c in folder])


def header(row: Row, path: str) -> Owner | None:
    """Who the transcript belongs to, if this row says."""
    if not (string(row, "sessionId") and string(row, "cwd")):
        return None
    name = os.path.splitext(os.path.basename(path))[0]
    is_named_for_session = [len(part) for part in name.split("-")] == [8, 4, 4, 4, 12] and not row.get("isSidechain")
    return {
        "session": name if is_named_for_session else row["sessionId"],  # A fork's first rows may name its parent.
        "alias": row["sessionId"],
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


def is_compaction(row: Row) -> bool:
    return row.get("type") == "system" and row.get("subtype") == "compact_boundary"
