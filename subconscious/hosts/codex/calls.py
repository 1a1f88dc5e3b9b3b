"""Commands, patches and questions in a Codex rollout.

A call opens with a `response_item`, and is closed by its event or else by its output, whichever comes first. What
the model runs from a script of its own, and what the user runs with `!`, has only the event.
"""

from __future__ import annotations

import os

from subconscious.hosts.rows import Memo, RawTurn, blocks, parse, string, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

PATCH = "apply_patch"
_SHELLS = ("exec_command", "shell", "shell_command", "container.exec")
_FILE_MARKS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_STATUS_MARKS = ("Process exited with code ", "Exit code: ")
_RUNNING = "Process running with session ID "
_REFUSALS = ("exec command rejected by user", "patch rejected", "rejected by user")
_DENIALS = ("Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook")


def from_response(item: Row, memo: Memo) -> list[RawTurn]:
    kind, name, call = item.get("type"), string(item, "name"), string(item, "call_id") or "unknown"
    if kind in ("function_call_output", "custom_tool_call_output"):
        return _output(call, item.get("output"), memo) if call in memo.waiting else []
    if kind == "local_shell_call":
        return _action(call, _script(table(item, "action").get("command")), "", memo)
    if kind not in ("function_call", "custom_tool_call"):
        return []
    given = _parsed(string(item, "arguments"))
    if name == PATCH:
        return _action(call, f"{PATCH}\n{string(item, 'input') or string(given, 'input')}", "", memo)
    if name in _SHELLS:
        return _action(call, _script(given.get("cmd") or given.get("command")), string(given, "workdir"), memo)
    if name == "request_user_input":
        memo.waiting[call] = {"questions": given.get("questions") or []}
    elif name == "write_stdin":
        memo.waiting[call] = {"polls": str(given.get("session_id"))}
    return []


def from_event(item: Row, memo: Memo) -> list[RawTurn]:
    call, status = string(item, "id") or "unknown", item.get("exit_code")
    if item.get("type") == "CommandExecution":
        action = _action(call, _script(item.get("command")), _path(string(item, "cwd")), memo)
    elif item.get("type") == "FileChange":
        action = _edits(call, list(table(item, "changes")), memo.notes.get("cwd", ""))
    else:
        return []
    if item.get("status") == "declined":
        outcome = _turn(call, "refused", "shell" if item["type"] == "CommandExecution" else PATCH)
    else:
        outcome = _outcome(call, status, string(item, "aggregated_output"))
    return [outcome] if call in memo.waiting else [*action, outcome]


def patched(patch: str, folder: str) -> list[str]:
    """The files that a patch changes."""
    marked = [line for line in patch.split("\n") if line.startswith(_FILE_MARKS)]
    return [os.path.join(folder, line.partition(": ")[2].strip()) for line in marked]


def _action(call: str, command: str, workdir: str, memo: Memo) -> list[RawTurn]:
    cwd = memo.notes.get("cwd", "")
    folder = os.path.normpath(os.path.join(cwd, workdir)) if workdir else cwd
    if command.lstrip().startswith(PATCH) and (paths := patched(command, folder)):
        return _edits(call, paths, folder)
    return [_turn(call, "ran", command, folder)]


def _edits(call: str, paths: list[str], folder: str) -> list[RawTurn]:
    return [_turn(call, "file", f"{PATCH} {path}", folder) for path in paths]


def _output(call: str, output: object, memo: Memo) -> list[RawTurn]:
    text, asked = "\n".join([string(block, "text") for block in blocks(output)]), memo.waiting[call]
    if "questions" in asked:
        return _answers(call, blocks(memo.waiting.pop(call)["questions"]), table(_parsed(text), "answers"))
    if "polls" in asked:  # The command that it waited for may have ended.
        del memo.waiting[call]
        call = next((other for other, known in memo.waiting.items() if known.get("process") == asked["polls"]), "")
        if not call:
            return []
    wrapped = _parsed(text)
    if "exit_code" in table(wrapped, "metadata"):
        return [_outcome(call, wrapped["metadata"]["exit_code"], string(wrapped, "output"))]
    if text.startswith(_DENIALS):
        return [_turn(call, "denied", "")]
    head, mark, printed = text.partition("\nOutput:\n")
    if not mark:
        if text.startswith(_REFUSALS):
            return [_turn(call, "refused", "shell")]
        return [_turn(call, "unfinished" if "aborted" in text[:60] else "failed", text)]
    facts = head.split("\n")
    if running := [line.removeprefix(_RUNNING) for line in facts if line.startswith(_RUNNING)]:
        memo.waiting[call]["process"] = running[0]
        return []
    statuses = [line.rpartition(" ")[2] for line in facts if line.startswith(_STATUS_MARKS)]
    return [_outcome(call, statuses[0] if statuses else None, printed)]


def _outcome(call: str, status: object, printed: str) -> RawTurn:
    if status is None:
        return _turn(call, "unfinished", printed)
    if str(status) == "0":
        return _turn(call, "output", printed)
    return _turn(call, "failed", f"Exit code {status}\n{printed}")


def _answers(call: str, questions: list[Row], answers: Row) -> list[RawTurn]:
    found = []
    for asked in questions:
        chosen = table(answers, string(asked, "id")).get("answers")
        said = [part for part in chosen if isinstance(part, str)] if isinstance(chosen, list) else []
        if answer := "\n".join([part.removeprefix("user_note: ") for part in said]).strip():
            found += [_turn(call, "question", string(asked, "question")), _turn(call, "user", answer)]
    return found


def _turn(call: str, role: str, text: str, folder: str = "") -> RawTurn:
    turn = RawTurn(call, "", role, text, call=call)
    turn.folder = folder
    return turn


def _script(command: object) -> str:
    """Return a command as it would be typed, without the shell that Codex puts around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    if len(words) == 3 and words[1] in ("-lc", "-c"):
        return words[2]
    if words[:1] == [PATCH]:
        return "\n".join(words)
    import shlex

    return shlex.join(words)


def _path(folder: str) -> str:
    if not folder.startswith("file://"):
        return folder
    from urllib.parse import unquote

    return unquote(folder.removeprefix("file://"))


def _parsed(text: str) -> Row:
    return (text.startswith("{") and parse(text.encode(errors="replace"))) or {}
