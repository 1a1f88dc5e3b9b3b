"""Codex's rollout files as a whole. Each subagent has its own, and going back in a session begins a new one.

They are named sessions/YYYY/MM/DD/rollout-TIME-THREAD.jsonl, and after going back, rollout-TIME-THREAD_ID.jsonl.
Codex may compress an old one, which adds .zst.
"""

from __future__ import annotations

import os

from subconscious import files
from subconscious.hosts import tail
from subconscious.hosts.rows import SUFFIXES, last_row_with, opened, parse, string, table
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Owner, Row

_LONGEST_OPENING = 1_000_000
_TAILS = (64_000, 4_000_000)  # A command's row holds its output, of up to a megabyte before escaping.
_BEFORE_THREAD = len("rollout-2026-01-01T00-00-00-")
_continuations: dict[tuple[str, str], list[str]] = {}


def opening(path: str) -> Row:
    """What the first row says of the session. Nothing for a session that isn't saved."""
    try:
        with opened(path) as file:
            row = parse(file.readline(_LONGEST_OPENING)) or {}
    except (OSError, ValueError, Problem):
        return {}
    return table(row, "payload") if row.get("type") == "session_meta" else {}


def header(row: Row, path: str) -> Owner | None:
    began = table(row, "payload")
    thread, folder = string(began, "id"), string(began, "cwd")
    if row.get("type") != "session_meta" or not (thread and folder):
        return None
    owner: Owner = {
        "session": session_of(began),
        "folder": folder,
        "agent": agent_of(began),
        "headless": is_headless(began),
    }
    owner["alias"], owner["forked_from"] = owner["session"], string(began, "forked_from_id")
    owner["remote"] = string(table(began, "git"), "repository_url")
    return owner


def agent_of(began: Row) -> str:
    """Return the thread's id if it is a subagent's, as that of `/review` is."""
    thread = string(began, "id")
    return thread if session_of(began) != thread or "subagent" in table(began, "source") else ""


def is_scheduled(began: Row) -> bool:
    return began.get("thread_source") == "automation"


def is_headless(began: Row) -> bool:
    return began.get("source") in ("exec", "mcp") or began.get("originator") == "codex_exec" or is_scheduled(began)


def session_of(began: Row) -> str:
    """A subagent's is its parent's."""
    spawn = table(table(table(began, "source"), "subagent"), "thread_spawn")
    return string(began, "session_id") or string(spawn, "parent_thread_id") or string(began, "id")


def has_reply(path: str) -> bool:
    return b'"assistant"' in tail.read(path)  # Within a text, the quotes would be escaped.


def exit_status(path: str, call: str) -> object:
    """The hook isn't told it, but by then it is in the rollout. None for an ephemeral run or legacy history."""
    try:
        for size in _TAILS:
            row = last_row_with(b'"id":"%s"' % call.encode(errors="replace"), tail.read(path, size))
            if (status := table(table(row, "payload"), "item").get("exit_code")) is not None:
                return status
    except (OSError, ValueError):
        pass
    return None


def related(path: str) -> list[str]:
    """The session's earlier rollouts, and those of the subagents that it started on its first day or today."""
    name, began = os.path.basename(path), opening(path)
    if not began:
        return []
    earlier = [other for other in _all(_root(path)) if _thread(other) == _thread(path)] if "_" in name else []
    days = dict.fromkeys((os.path.dirname(path), _last_day(_root(path))))
    later = [f"{day}/{other}" for day in days for other in files.names(day) if other > name]
    return earlier + [other for other in later if session_of(opening(other)) == session_of(began)]


def undone_from(path: str) -> int | None:
    """The ordinal of the first row that the user went back over. Only the rollouts that follow tell."""
    root, name = _root(path), os.path.basename(path)
    day = _last_day(root)
    key = (day, files.stamp(day))
    if key not in _continuations:  # Listing them for every rollout would make a first index quadratic.
        _continuations[key] = [other for other in _all(root) if "_" in os.path.basename(other)]
    later = [
        other for other in _continuations[key] if _thread(other) == _thread(path) and os.path.basename(other) > name
    ]
    starts = [table(began, "history_base").get("end_ordinal_exclusive", 0) for began in map(opening, later) if began]
    return min([start for start in starts if isinstance(start, int)], default=None)


def _thread(path: str) -> str:
    return os.path.basename(path)[_BEFORE_THREAD:].partition(".jsonl")[0].partition("_")[0]


def _root(path: str) -> str:
    """The folder above the dated ones, if it has those."""
    folder, *date = os.path.dirname(path).rsplit("/", 3)
    return folder if len(date) == 3 and "".join(date).isdecimal() else os.path.dirname(path)


def _last_day(root: str) -> str:
    for _ in ("year", "month", "day"):
        root = "/".join([root, *[name for name in files.names(root) if name.isdecimal()][-1:]])
    return root


def _all(root: str) -> list[str]:
    return list(files.walk(root, SUFFIXES))
