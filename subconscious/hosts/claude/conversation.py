"""The conversation in Claude Code's transcript rows."""

from __future__ import annotations

from subconscious.hosts.claude import prompts, results
from subconscious.hosts.rows import Link, Memo, RawTurn, blocks, string, table, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

_QUEUED, _TAKEN = "queued ", "taken "
_HOUSEKEEPERS = ("acompact", "aprompt_suggestion")  # Subagents that the host runs for itself.
_PLACEHOLDER = "No response requested."  # The host puts it in the agent's mouth when a session is resumed.
_OTHER_AGENTS = ("peer", "teammate", "coordinator", "agent")


def turns(row: Row, memo: Memo) -> list[RawTurn]:
    kind = row.get("type")
    if kind == "queue-operation":
        _follow_queue(row, memo)
        return []
    if row.get("isCompactSummary") or string(row, "agentId").startswith(_HOUSEKEEPERS):
        return []
    if kind == "assistant":
        return _taken_from_queue(memo) + _of_agent(row, memo)
    if kind == "user":
        return _of_user(row, table(row, "message").get("content"), row, memo)
    attached = table(row, "attachment") if kind == "attachment" else {}
    if attached.get("type") == "queued_command" and attached.get("commandMode", "prompt") == "prompt":
        return _of_user(row, attached.get("prompt"), attached, memo)  # Typed while a tool ran.
    return []


def link(row: Row, memo: Memo) -> Link | None:
    """Only a prompt starts a branch: parallel tool calls fork `parentUuid` too, and are no rewind."""
    if "parentUuid" not in row or not string(row, "uuid") or row.get("isSidechain"):
        return None
    parent, is_prompt = string(row, "parentUuid"), _is_prompt(row)
    begins_with_prompt = memo.notes.setdefault("first row", "prompt" if is_prompt else "other") == "prompt"
    if parent:
        memo.notes["linked"] = "yes"
    # No parent means a compaction, or else a rewind to the very first prompt.
    starts_over = is_prompt and begins_with_prompt and "linked" in memo.notes
    return Link(row["uuid"], parent if parent or starts_over else None, is_prompt)


def _is_prompt(row: Row) -> bool:
    if row.get("type") != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return False
    content = blocks(table(row, "message").get("content"))
    if not content or content[0].get("type") == "tool_result":
        return False
    text = text_of(content)
    return not prompts.is_host_text(text) or bool(prompts.parts(text))


def _turn(row: Row, place: object, role: str, text: str, call: str = "") -> RawTurn:
    key = string(row, "uuid")
    branch = "" if row.get("gitBranch") == "HEAD" else string(row, "gitBranch")
    turn = RawTurn(key and f"{key}/{place}", string(row, "timestamp"), role, text, branch, call)
    turn.folder, turn.delegated = string(row, "cwd"), bool(row.get("isSidechain"))
    return turn


def _of_agent(row: Row, memo: Memo) -> list[RawTurn]:
    message, found = table(row, "message"), []
    if row.get("isMeta") or row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return []
    for number, block in enumerate(blocks(message.get("content"))):
        if block.get("type") == "text" and block.get("text") != _PLACEHOLDER:
            found.append(_turn(row, number, "assistant", string(block, "text")))
        elif block.get("type") == "tool_use":
            given, call = table(block, "input"), string(block, "id")
            memo.waiting[call] = block
            if command := string(given, "command"):
                found.append(_turn(row, number, "ran", command, call))
            elif path := string(given, "file_path") or string(given, "notebook_path"):
                found.append(_turn(row, number, "file", f"{string(block, 'name')} {path}", call))
    return found


def _of_user(row: Row, content: object, sender: Row, memo: Memo) -> list[RawTurn]:
    """`sender` is the row, or the attachment, that says where the content came from."""
    found = []
    for number, block in enumerate(blocks(content)):
        if block.get("type") == "text":
            _leave_queue(string(block, "text"), memo)
            found += _of_prompt(row, number, string(block, "text"), sender)
        elif block.get("type") == "tool_result":
            call = string(block, "tool_use_id")
            for order, (role, text) in enumerate(results.parts(row, block, memo.waiting.pop(call, {}))):
                found.append(_turn(row, f"{number}.{order}" if order else number, role, text, call or "unknown"))
    return found


def _of_prompt(row: Row, number: int, text: str, sender: Row) -> list[RawTurn]:
    origin = table(sender, "origin").get("kind", "human")
    is_typed = origin == "human" and not sender.get("isMeta") and sender.get("promptSource") != "system"
    found = []
    for order, (role, part) in enumerate(prompts.parts(text, string(row, "planContent"))):
        if origin in _OTHER_AGENTS:
            role = "task"
        elif not (is_typed or role == "task" or text.lstrip().startswith("<channel ")):
            continue
        turn = _turn(row, f"{number}.{order}" if order else number, role, part)
        if role == "plan" or (order and role == "user"):
            turn.call = f"plan {number}"
        elif "This is a side question from the user" in text[:100]:
            turn.call = "side question"
        if role != "ran" and not order and not text.startswith("<command-"):
            turn.whole = text
        found.append(turn)
    return found


def _follow_queue(row: Row, memo: Memo) -> None:
    """Older versions record a prompt that the agent took in mid-turn only here. Newer ones repeat it in a row."""
    operation, text = row.get("operation"), text_of(row.get("content"))
    if operation == "enqueue":
        memo.waiting[f"{_QUEUED}{string(row, 'timestamp')} {len(memo.waiting)} {hash(text)}"] = row
        return
    leaving = _waiting(_QUEUED, memo)
    if operation != "popAll":  # That takes them all back, to be edited.
        leaving = [key for key in leaving if text in ("", text_of(memo.waiting[key].get("content")))][:1]
    for key in leaving:
        entry = memo.waiting.pop(key)
        if operation == "remove" and "isRepeated" not in entry:
            memo.waiting[_TAKEN + key] = entry


def _leave_queue(text: str, memo: Memo) -> None:
    """This text has a row of its own."""
    for key in _waiting(_TAKEN, memo):
        if text.strip() and text.strip() in text_of(memo.waiting[key].get("content")):
            del memo.waiting[key]
            return
    for key in _waiting(_QUEUED, memo):
        if text == text_of(memo.waiting[key].get("content")):
            memo.waiting[key] |= {"isRepeated": True}  # It keeps its place, since a removal may name no text.
            return


def _taken_from_queue(memo: Memo) -> list[RawTurn]:
    found = []
    for key in _waiting(_TAKEN, memo):
        row = memo.waiting.pop(key)
        found += _of_prompt({**row, "uuid": "queue"}, 0, text_of(row.get("content")), row)
    return found


def _waiting(stage: str, memo: Memo) -> list[str]:
    return [key for key in memo.waiting if key.startswith(stage)]
