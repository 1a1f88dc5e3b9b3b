"""The conversation in a Codex rollout. What was said is read from `response_item` rows only: events repeat it."""

from __future__ import annotations

from subconscious.hosts.codex import calls, prompts, rollouts
from subconscious.hosts.rows import Link, Memo, RawTurn, blocks, string, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

_CITATION = "oai-mem-citation"
_PLAN_TAGS = ("<proposed_plan>", "</proposed_plan>")
_PROPOSED = "proposed plan"  # waits in the memo for the user's next message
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
        turn.time, turn.branch = turn.time or string(row, "timestamp"), memo.notes.get("branch", "")
    return found


def link(row: Row, memo: Memo) -> Link | None:
    """Older releases go back within the file, by a number of prompts. Rows have no ids, so we number them."""
    item = table(row, "payload")
    undone = item.get("num_turns") if item.get("type") == "thread_rolled_back" else None
    is_prompt = row.get("type") == "response_item" and item.get("role") == "user" and _is_prompt(item)
    if not (is_prompt or isinstance(undone, int)):
        return None
    number = memo.notes["links"] = str(int(memo.notes.get("links", 0)) + 1)
    standing = memo.notes.get("prompts", "").split()
    standing = standing[: max(0, len(standing) - undone)] if isinstance(undone, int) else [*standing, number]
    memo.notes["prompts"] = " ".join(standing)
    return Link(number, None if is_prompt else "".join(standing[-1:]), True)


def prompt(text: str) -> tuple[str, str]:
    """Return `user` and all that the user wrote of a hook's prompt, or else the role and the words that it has."""
    found = prompts.parts(text)
    typed = [said for role, said in found if role == "user"]
    return ("user", "\n".join(typed)) if typed else found[0] if found else ("", "")


def reply(text: str) -> str:
    """Return a reply without the tags of a plan, or Codex's citations of its memory. A sentence about a tag stays."""
    first, *rest = "\n".join([line for line in text.split("\n") if line.strip() not in _PLAN_TAGS]).split(
        f"<{_CITATION}>"
    )
    kept = [
        piece.partition(f"</{_CITATION}>")[2] if piece.lstrip()[:1] in ("<", "") else f"<{_CITATION}>{piece}"
        for piece in rest
    ]
    return "".join([first, *kept])


def _begin(row: Row, began: Row, memo: Memo) -> None:
    notes = memo.notes
    if "thread" in notes:  # A fork or a subagent begins with a copy of its parent, header and all.
        if string(began, "id") != notes["thread"]:
            notes["copied at"] = string(row, "timestamp")
        return
    notes["thread"], notes["cwd"] = string(began, "id"), string(began, "cwd")
    notes["branch"] = string(table(began, "git"), "branch")
    if began.get("history_mode") == "paginated":
        notes[calls.HAS_EVENTS] = "yes"
    if rollouts.is_scheduled(began):
        notes["awaits its task"] = "yes"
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
    key, texts = string(item, "id"), _texts(item)
    if item.get("role") == "assistant" and not table(row, "metadata").get("compaction_output"):
        turn = _reply_turn(row, "assistant")
        if _PLAN_TAGS[0] in (turn.whole or "").split("\n"):
            memo.waiting[_PROPOSED] = row
        return [turn]
    if item.get("role") != "user":
        return []
    found = _prompt_turns(key, _typed(item))
    is_approval = "".join(texts).strip() == prompts.APPROVAL
    if (found or is_approval) and (proposed := memo.waiting.pop(_PROPOSED, None)) and is_approval:
        return [_reply_turn(proposed, "plan")]
    if found and memo.notes.pop("awaits its task", ""):
        found[0].role = "task"
    for turn in found:
        turn.folder = memo.notes.get("cwd", "")
    return found or calls.of_the_user(key, "".join(texts), memo)


def _texts(item: Row) -> list[str]:
    return [string(block, "text") for block in blocks(item.get("content"))]


def _reply_turn(row: Row, role: str) -> RawTurn:
    """A reply whose plan is approved comes again as a `plan` with the same id, and so replaces itself."""
    item = table(row, "payload")
    text = "\n".join(filter(None, map(reply, _texts(item))))
    turn = RawTurn(string(item, "id"), string(row, "timestamp"), role, text)
    turn.whole, turn.named_as = "\n".join(filter(None, _texts(item))), "assistant"
    return turn


def _prompt_turns(key: str, texts: list[str]) -> list[RawTurn]:
    """A message's first words of the user's have the id of the whole message, however many turns it is split into."""
    found: list[RawTurn] = []
    for role, text in [part for block in texts for part in prompts.parts(block)]:
        if found and found[-1].role == role:
            found[-1].text += "\n" + text
        else:
            found.append(RawTurn(f"{key}/{len(found)}", "", role, text))
    if first := next((turn for turn in found if turn.role != "question"), None):
        first.id, first.whole = key, "\n".join(filter(None, map(prompts.naming, texts))) or None
    return found


def _is_prompt(item: Row) -> bool:
    return any(prompts.naming(text) or prompts.parts(text) for text in _typed(item))


def _typed(item: Row) -> list[str]:
    """The host speaks in the user's role too. Newer releases label each block, and older ones only tag the text."""
    content = blocks(item.get("content"))
    labels = table(item, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    if isinstance(labels, list) and len(labels) == len(content):
        content = [block for block, label in zip(content, labels, strict=True) if label in ("user.text", "unknown")]
    return [string(block, "text") for block in content]
