"""The conversation in a Codex rollout. What was said is read from `response_item` rows only: events repeat it."""

from __future__ import annotations

from subconscious.hosts.codex import calls, rollouts
from subconscious.hosts.rows import Link, Memo, RawTurn, blocks, string, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

_INJECTED_TAGS = (
    "environment_context", "user_instructions", "INSTRUCTIONS", "skill", "user_shell_command", "turn_aborted",
    "subagent_notification", "user_action", "hook_prompt", "goal_context", "heartbeat", "image", "/image",
    "recommended_plugins", "codex_internal_context", "permissions",
)  # fmt: skip
_INJECTED = (
    *[f"<{tag}{end}" for tag in _INJECTED_TAGS for end in "> "],
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Read the approved plan at /",
)
_APPROVAL = "Implement the plan."
_PLAN = "PLEASE IMPLEMENT THIS PLAN:"
_REQUEST = "## My request for Codex:"
_IMPORTED_TURN = "external-import-turn-"
_WORKING_SUBAGENTS = ("thread_spawn", "review")  # The others are the host's own, and are shown the whole talk.


def turns(row: Row, memo: Memo) -> list[RawTurn]:
    kind, item = row.get("type"), table(row, "payload")
    if kind == "session_meta":
        _begin(row, item, memo)
    elif kind == "turn_context":
        memo.notes["cwd"] = string(item, "cwd") or memo.notes.get("cwd", "")
    _follow_import(item, memo)
    if not _stands(row, item, memo):
        return []
    if kind == "response_item" and item.get("type") == "message":
        found = _message(row, item, memo)
    elif kind == "response_item":
        found = calls.from_response(item, memo)
    elif kind == "event_msg" and item.get("type") == "item_completed":
        found = calls.from_event(table(item, "item"), memo)
    else:
        return []
    for turn in found:
        turn.time, turn.branch = string(row, "timestamp"), memo.notes.get("branch", "")
    return found


def link(row: Row, memo: Memo) -> Link | None:
    """Older releases go back within the file, by a number of prompts. Rows have no ids, so we number them."""
    item = table(row, "payload")
    undone = item.get("num_turns") if item.get("type") == "thread_rolled_back" else None
    is_prompt = row.get("type") == "response_item" and item.get("role") == "user" and _said(item)
    if not (is_prompt or isinstance(undone, int)):
        return None
    number = memo.notes["links"] = str(int(memo.notes.get("links", 0)) + 1)
    standing = memo.notes.get("prompts", "").split()
    standing = standing[: max(0, len(standing) - undone)] if isinstance(undone, int) else [*standing, number]
    memo.notes["prompts"] = " ".join(standing)
    return Link(number, None if is_prompt else "".join(standing[-1:]), True)


def prompt(text: str) -> tuple[str, str]:
    """Return the role and the words of a text in the user's role. Both are empty if the host wrote it."""
    start = text.lstrip()
    if start.startswith(_INJECTED) or start.rstrip() == _APPROVAL:
        return "", ""
    if start.startswith(_PLAN):
        return "plan", start.removeprefix(_PLAN).strip()
    if start.startswith("#") and _REQUEST in start:  # An editor puts its open files and selection first.
        return "user", start.rpartition(_REQUEST)[2].strip()
    return "user", text.partition("\n\n<stdin>\n")[0]


def _begin(row: Row, began: Row, memo: Memo) -> None:
    notes = memo.notes
    if "thread" in notes:  # A fork or a subagent begins with a copy of its parent, header and all.
        if string(began, "id") != notes["thread"]:
            notes["copied at"] = string(row, "timestamp")
        return
    notes["thread"], notes["cwd"] = string(began, "id"), string(began, "cwd")
    notes["branch"] = string(table(began, "git"), "branch")
    if _is_hosts_own(table(began, "source").get("subagent")):
        notes["ends"] = "0"
    elif memo.path and (end := rollouts.undone_from(memo.path)) is not None:
        notes["ends"] = str(end)


def _is_hosts_own(job: object) -> bool:
    """A subagent's job is a name, or a table with that one key."""
    names = job if isinstance(job, dict) else [job]
    return bool(job) and not any(name in names for name in _WORKING_SUBAGENTS)


def _follow_import(item: Row, memo: Memo) -> None:
    """Codex can import another agent's session. That is read from its own transcript or not at all.

    The copy bears the date of the import, has tool output in the agent's role, and may be of a session that was
    forgotten, switched off or excluded.
    """
    turn = string(item, "turn_id")
    if turn.startswith(_IMPORTED_TURN) and item.get("type") != "task_complete":
        memo.notes["imported"] = "yes"
    elif turn:
        memo.notes.pop("imported", None)


def _stands(row: Row, item: Row, memo: Memo) -> bool:
    """A row stands unless it was imported, was copied from a parent, or the user went back over it."""
    notes, ordinal = memo.notes, row.get("ordinal")
    if "ends" in notes and (not isinstance(ordinal, int) or ordinal >= int(notes["ends"])):
        return False
    if "copied at" in notes and _ends_copy(row, item, notes):
        del notes["copied at"]
    return "copied at" not in notes and "imported" not in notes


def _ends_copy(row: Row, item: Row, notes: dict[str, str]) -> bool:
    """Copies get new times, but keep their turns' ids, which sort by time. Without those, only a pause tells."""
    turn = string(item, "turn_id")
    if turn[14:15] == notes["thread"][14:15] == "7":  # the UUID's version
        notes["copied at"] = ""
        return turn > notes["thread"]
    if not notes["copied at"]:
        return False
    from datetime import datetime

    last, notes["copied at"] = notes["copied at"], string(row, "timestamp")
    try:
        return (datetime.fromisoformat(notes["copied at"]) - datetime.fromisoformat(last)).total_seconds() > 0.05
    except (ValueError, TypeError):
        return True


def _message(row: Row, item: Row, memo: Memo) -> list[RawTurn]:
    key = string(item, "id")
    if item.get("role") == "assistant" and not table(row, "metadata").get("compaction_output"):
        return [RawTurn(key, "", "assistant", string(block, "text")) for block in blocks(item.get("content"))]
    found = [RawTurn(key, "", role, text) for role, text in _said(item)] if item.get("role") == "user" else []
    for turn in found:
        turn.folder = memo.notes.get("cwd", "")
    return found


def _said(item: Row) -> list[tuple[str, str]]:
    """The host speaks in the user's role too. Newer releases label each block, and older ones only tag the text."""
    content = blocks(item.get("content"))
    labels = table(item, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    if isinstance(labels, list) and len(labels) == len(content):
        content = [block for block, label in zip(content, labels, strict=True) if label in ("user.text", "unknown")]
    return [(role, text) for role, text in (prompt(string(block, "text")) for block in content) if text]
