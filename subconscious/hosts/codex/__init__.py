"""Codex: hook payloads and rollout files. Its hooks answer in Claude Code's form."""

from __future__ import annotations

import os

from subconscious.hosts import claude
from subconscious.hosts.codex import calls, conversation, rollouts
from subconscious.hosts.rows import required, string, table
from subconscious.records import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Owner, Row

NAME = "codex"
BRIEFS_WITH_PROMPT = False
COMPACTION_MARK = b'"compacted"'
SHARES_A_SERVER = True
turns, link = conversation.turns, conversation.link
waiting = claude.waiting
related_transcripts = rollouts.related


def event(payload: Row) -> Event:
    """Read a hook's payload. Its `cwd` follows a command's folder, and only the rollout says how the session began."""
    transcript = string(payload, "transcript_path")
    began = rollouts.opening(transcript)
    found = Event(NAME, required(payload, "session_id"), string(began, "cwd") or required(payload, "cwd"), transcript)
    found.name = string(payload, "hook_event_name")
    found.folder = string(payload, "cwd")
    found.reply = string(payload, "last_assistant_message")
    found.source = string(payload, "source")
    found.headless = _is_headless(began)
    found.agent = string(payload, "agent_id")
    found.turn = string(payload, "turn_id")
    found.sent_back = bool(payload.get("stop_hook_active"))
    _add_tool_result(found, payload)
    _add_prompt(found, string(payload, "prompt"))
    return found


def _add_prompt(found: Event, text: str) -> None:
    role, said = ("task", "") if found.agent else conversation.prompt(text)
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
        has_run = found.name != "PreToolUse"
        found.failed = has_run and rollouts.has_failed(found.transcript, string(payload, "tool_use_id"))


def render(event: Event, answer: Answer) -> Row:
    """Codex takes no context at a reply. Only a block gives the agent one more turn."""
    output = claude.render(event, answer)
    if event.name == "Stop" and output.pop("hookSpecificOutput", None):
        output |= {"decision": "block", "reason": answer.context}
    return output


def _is_headless(began: Row) -> bool:
    return began.get("source") in ("exec", "mcp") or began.get("originator") == "codex_exec"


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


def header(row: Row, path: str) -> Owner | None:
    began = table(row, "payload")
    thread, folder = string(began, "id"), string(began, "cwd")
    if row.get("type") != "session_meta" or not (thread and folder):
        return None
    session = rollouts.session_of(began)
    agent = thread if session != thread or "subagent" in table(began, "source") else ""
    owner: Owner = {"session": session, "folder": folder, "agent": agent, "headless": _is_headless(began)}
    return owner | {"alias": session, "forked_from": string(began, "forked_from_id")}


def is_compaction(row: Row) -> bool:
    return row.get("type") == "compacted"
