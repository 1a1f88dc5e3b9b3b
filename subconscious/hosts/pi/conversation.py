"""The conversation in pi's session rows."""

from __future__ import annotations

from subconscious.hosts.rows import Link, Memo, RawTurn, blocks, choices, dialog, string, table, text_of
from subconscious.records import TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Part, Row

_REFUSED = ("Blocked by user", "Skipped due to queued user message")
_SHELLS = ("bash", "powershell")
_BLOCKED = "Tool execution was blocked"
_EXITED = "Command exited with code"
_STOPPED = ("Command aborted", "Command timed out", "Command terminated without an exit code", "Operation aborted")
_NESTED_ERROR_CHARS = 450  # pi cuts at 500, and counts an emoji twice.
_ASKING_TOOL = r"(?i)question(naire)?s?|ask([_-]?user)?([_-]?questions?)?"
_PASTED = r'(?s)\s*<(file|skill) name="[^"\n]*"[^>\n]*>.*?</\1>'


def turns(row: Row, memo: Memo) -> list[RawTurn]:
    if row.get("type") != "message":
        return []
    message, time = table(row, "message"), string(row, "timestamp")
    role = message.get("role")
    key = f"{row['id']}/{time}" if string(row, "id") else ""  # Ids are short, and forks keep both.

    def turn(number: int | str, role: str, text: str, call: str = "") -> RawTurn:
        return RawTurn(key and f"{key}/{number}", time, role, text, call=call)

    if role == "toolResult":
        call = string(message, "toolCallId") or "unknown"
        nested = [
            turn(f"nested/{number}", *part, f"{call}/{number}")
            for number, made in enumerate(blocks(table(message, "nestedCalls").get("calls")))
            for part in _nested_call(made)
        ]
        return nested + [turn(number, *part, call) for number, part in enumerate(_result(message))]
    if role == "bashExecution" and not message.get("excludeFromContext"):
        return [turn(0, "ran", string(message, "command"), "!"), turn(1, *_result_of_users_command(message), "!")]
    found = []
    for number, block in enumerate(blocks(message.get("content")) if role in ("user", "assistant") else []):
        text = string(block, "text")
        if block.get("type") == "text" and role == "user":
            found.append(turn(number, "user", typed(text)))
            found[-1].whole = None if text.startswith("<skill ") else text
        elif block.get("type") == "text":
            found.append(turn(number, "assistant", text))
        elif action := _action(block):
            found.append(turn(number, *action, string(block, "id")))
    return found


def link(row: Row, memo: Memo) -> Link | None:
    """Rows form a tree, and only the last row's branch is live."""
    return Link(row["id"], string(row, "parentId"), True) if "parentId" in row and string(row, "id") else None


def typed(text: str) -> str:
    """Return a prompt without the files and skills that `@file` and `/skill:name` paste before its words."""
    if "<" not in text:
        return text
    import re

    while text.lstrip().startswith(("<file ", "<skill ")) and (pasted := re.match(_PASTED, text)):
        text = text[pasted.end() :]
    return text


def _action(call: Row) -> Part | None:
    given = table(call, "arguments")
    if command := string(given, "command"):
        return "ran", command
    return ("file", f"{string(call, 'name')} {path}") if (path := string(given, "path")) else None


def _nested_call(call: Row) -> list[Part]:
    """Of a call that a codemode script made, pi keeps the status and the start of an error, but no other output."""
    if not (action := _action(call)):
        return []
    tool, error = string(call, "name"), string(call, "error")
    if call.get("status") != "error":
        has_passed = call.get("status") == "ok" and tool in _SHELLS and "|" not in action[1]  # A pipe hides failure.
        return [action, ("output" if has_passed else "unfinished", "")]
    role = "denied" if error.startswith(f"<{TAG}>") else _kind_of_error({}, error)
    if role == "failed" and tool in _SHELLS and _EXITED not in error and len(error) < _NESTED_ERROR_CHARS:
        role = "denied"  # The text is whole, and doesn't say how the command ended.
    return [action, (role, tool if role == "refused" else error)]


def _result(message: Row) -> list[Part]:
    import re

    tool = string(message, "toolName")
    content = [block for block in blocks(message.get("content")) if not string(block, "text").startswith(f"<{TAG}>")]
    text = text_of(content)
    if message.get("isError"):
        is_held = not content and blocks(message.get("content"))  # Our block is all that it says.
        role = "denied" if is_held else _kind_of_error(message, text)
        return [(role, tool or "tool" if role == "refused" else text)]
    if re.fullmatch(_ASKING_TOOL, tool):
        return _answers(table(message, "details"))
    return [("output" if tool in _SHELLS else "unfinished", text)]  # An extension's tool may only have started it.


def _kind_of_error(message: Row, text: str) -> str:
    """A command that ran ends its text with how it ended. One that an extension blocked has only the reason."""
    if _EXITED in text:
        return "failed"
    if text.startswith(_REFUSED):
        return "refused"
    if text.rstrip().rpartition("\n")[2].startswith(_STOPPED):
        return "unfinished"
    never_began = message.get("toolName") in _SHELLS and message.get("details") == {} and "durationMs" not in message
    return "denied" if never_began or text == _BLOCKED else "failed"


def _result_of_users_command(message: Row) -> Part:
    status, output = message.get("exitCode"), string(message, "output")
    if message.get("cancelled") or not isinstance(status, int):
        return "unfinished", output
    return ("failed", f"{output}\n\n{_EXITED} {status}") if status else ("output", output)


def _answers(details: Row) -> list[Part]:
    """pi has no tool for questions. Extensions that add one keep the answers in `details`, one or a list."""
    asked = {string(one, "id"): one for one in blocks(details.get("questions"))}
    several = [{"question": question, "answer": answer} for question, answer in table(details, "answers").items()]
    found = []
    for given in [] if details.get("cancelled") else several or blocks(details.get("answers")) or [details]:
        source = given if "question" in given else asked.get(string(given, "id"), {})
        answer = _said(given.get("answer") or given.get("response") or given.get("label") or given.get("value"))
        found.append((string(source, "question") or string(source, "prompt"), answer))
    return dialog(found)


def _said(answer: object) -> str:
    if isinstance(answer, dict):
        chosen = answer.get("selections")
        answer = [*(chosen if isinstance(chosen, list) else []), answer.get("text"), answer.get("comment")]
    return choices(answer)
