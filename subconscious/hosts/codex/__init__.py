"""Codex: hook payloads and rollout files. Its hooks answer in Claude Code's form."""

from __future__ import annotations

import os

from subconscious.hosts import claude
from subconscious.hosts.codex import calls, conversation, rollouts
from subconscious.hosts.rows import required, string, table
from subconscious.records import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

NAME = "codex"
BRIEFS_WITH_PROMPT = False
COMPACTION_MARK = b'"compacted"'
SHARES_A_SERVER = True
turns, link = conversation.turns, conversation.link
waiting = claude.waiting
header, related_transcripts = rollouts.header, rollouts.related
MOST_BYTES = 9900  # It allows a hook 2,500 tokens, and counts four bytes as one.
_NEAR_PARENTS = 2  # A hook's are a shell and Codex.


def event(payload: Row) -> Event:
    """Read a hook's payload. Its `cwd` follows a command's folder, and only the rollout says how the session began."""
    transcript = string(payload, "transcript_path")
    began = rollouts.opening(transcript)
    found = Event(NAME, required(payload, "session_id"), string(began, "cwd") or required(payload, "cwd"), transcript)
    found.name = string(payload, "hook_event_name")
    found.folder = string(payload, "cwd")
    found.reply = conversation.reply(string(payload, "last_assistant_message"))
    found.source = string(payload, "source")
    found.is_scheduled = rollouts.is_scheduled(began)
    found.headless = rollouts.is_headless(began) or not transcript
    # `/review` and Codex's other helpers use their parent's session, and only their own rollout tells them apart.
    found.agent = string(payload, "agent_id") or rollouts.agent_of(began)
    is_helper = bool(found.agent) and not string(payload, "agent_id")
    found.is_aside = is_helper or not (transcript or _is_ephemeral_run())
    found.turn = string(payload, "turn_id")
    found.sent_back = bool(payload.get("stop_hook_active"))
    _add_tool_result(found, payload)
    _add_prompt(found, string(payload, "prompt"))
    return found


def _add_prompt(found: Event, text: str) -> None:
    """Until the agent of a scheduled run has replied, the prompt is the schedule's, however it is worded."""
    is_task = found.agent or (text and found.is_scheduled and not rollouts.has_reply(found.transcript))
    role, said = ("task", "") if is_task else conversation.prompt(text)
    found.prompt = said if role == "user" else ""
    found.plan = said if role == "plan" else ""
    found.machine_made = bool(text.strip()) and not found.prompt


def _add_tool_result(found: Event, payload: Row) -> None:
    found.tool = string(payload, "tool_name")
    given = string(table(payload, "tool_input"), "command")
    if found.tool == calls.PATCH:
        found.paths = calls.patched(given, found.folder)
    elif found.tool == "Bash":
        found.command, found.output = given, string(payload, "tool_response")
        if found.name != "PreToolUse":
            status = rollouts.exit_status(found.transcript, string(payload, "tool_use_id"))
            found.failed, found.has_status = bool(status), status is not None


def render(event: Event, answer: Answer) -> Row:
    """Codex takes no context at a reply. Only a block gives the agent one more turn."""
    answer.context, answer.denial = _fitted(answer.context), _fitted(answer.denial)
    output = claude.render(event, answer)
    if event.name == "Stop" and output.pop("hookSpecificOutput", None):
        output |= {"decision": "block", "reason": answer.context}
    return output


def _fitted(block: str) -> str:
    """Codex would cut the middle out of a longer block. The largest list loses its last items instead, whole.

    So a briefing with many rules still tells of the last session. An item is cut only if each list is down to one.
    """
    sections: list[list[str]] = []  # each a line, with the items below it
    for line in block.split("\n"):
        if sections and line.startswith("- "):
            sections[-1].append(line)
        else:
            sections.append([line])
    while (over := sum(map(_size, sections)) - MOST_BYTES) > 0:
        largest = max(sections, key=lambda lines: (len(lines) > 2, _size(lines)))
        last = largest.pop()
        if len(largest) < 2 and (kept := last.encode(errors="replace")[: -over - len("…".encode())]):
            largest.append(kept.decode(errors="ignore") + "…")
    return "\n".join([line for lines in sections for line in lines])


def _size(lines: list[str]) -> int:
    return sum([len(line.encode(errors="replace")) + 1 for line in lines])


def _is_ephemeral_run() -> bool:
    """Tell a user's `codex exec --ephemeral` from the app's own jobs. Neither has a rollout."""
    import psutil

    try:
        return any("--ephemeral" in parent.cmdline() for parent in psutil.Process().parents()[:_NEAR_PARENTS])
    except psutil.Error:
        return False


def terminals(event: Event) -> list[dict[str, str]]:
    """The environments of the terminals that may have begun this session, if the shared server runs it."""
    if event.headless or not os.path.exists(config_folder() + "/app-server-control"):
        return []
    from subconscious.hosts.codex import server

    return server.terminals(event.pid, event.cwd, string(rollouts.opening(event.transcript), "timestamp"))


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def transcripts_folders() -> list[str]:
    return [config_folder() + "/sessions", config_folder() + "/archived_sessions"]


def memory_folder(project: str) -> str:
    return ""  # Its own memory isn't kept by project.


def is_compaction(row: Row) -> bool:
    return row.get("type") == "compacted"
