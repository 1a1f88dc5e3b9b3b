"""Commands, patches and questions in a Codex rollout.

A call opens with a `response_item`, and is closed by its event or else by its output, whichever comes first. What
the model runs from a script of its own, and what the user runs with `!`, has only the event. A thread with
legacy history keeps no such events, so there those are read from the script and from a message.
"""

from __future__ import annotations

import os

from subconscious.hosts.rows import Memo, RawTurn, blocks, dialog, parse, string, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.codex.scripts import Call
    from subconscious.hosts.rows import Row

PATCH = "apply_patch"
HAS_EVENTS = "has events"  # a note of the memo
_SHELLS = ("exec_command", "shell", "shell_command", "container.exec")
_FILE_MARKS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_STATUS_MARKS = ("Process exited with code ", "Exit code: ")
_RUNNING = "Process running with session ID "
_USERS_COMMAND = "<user_shell_command>\n<command>\n"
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
    if name == "exec" and HAS_EVENTS not in memo.notes:
        memo.waiting[call] = {"script": string(item, "input")}
        return []
    return _called(call, name, _parsed(string(item, "arguments")) or {"input": string(item, "input")}, memo)


def _called(call: str, name: str, given: Row, memo: Memo) -> list[RawTurn]:
    if name == PATCH:
        return _action(call, f"{PATCH}\n{string(given, 'input')}", "", memo)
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
    memo.notes[HAS_EVENTS] = "yes"
    if item.get("status") == "declined":
        outcome = _turn(call, "refused", "shell" if item["type"] == "CommandExecution" else PATCH)
    else:
        outcome = _outcome(call, status, string(item, "aggregated_output"))
    return [outcome] if call in memo.waiting else [*action, outcome]


def of_the_user(key: str, message: str, memo: Memo) -> list[RawTurn]:
    """Read the message in which Codex tells its model of a command that the user ran with `!`."""
    command, mark, result = message.partition("\n</command>\n<result>\n")
    if HAS_EVENTS in memo.notes or not (mark and command.startswith(_USERS_COMMAND)):
        return []
    call = key or "!"
    action = _action(call, command.removeprefix(_USERS_COMMAND), "", memo)
    return action + _result(call, result.rpartition("\n</result>")[0], memo)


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
    texts, asked = [string(block, "text") for block in blocks(output)], memo.waiting[call]
    text = "\n".join(texts)
    if "script" in asked:
        source = memo.waiting.pop(call)["script"]
        return [] if HAS_EVENTS in memo.notes else _of_script(call, source, texts, memo)
    if "questions" in asked:
        return _answers(call, blocks(memo.waiting.pop(call)["questions"]), table(_parsed(text), "answers"))
    call = _awaited(call, memo)
    return _result(call, text, memo) if call else []


def _awaited(call: str, memo: Memo) -> str:
    """Return the call that an output is about. For a poll, that is the command that it waited for, if we know it."""
    if "polls" not in memo.waiting.get(call, {}):
        return call
    process = memo.waiting.pop(call)["polls"]
    return next((other for other, known in memo.waiting.items() if known.get("process") == process), "")


def _of_script(key: str, source: str, texts: list[str], memo: Memo) -> list[RawTurn]:
    """Give the calls that a script is known to have made, each with its result if the script printed that."""
    from subconscious.hosts.codex import scripts

    script, (head, *printed) = scripts.read(source), texts or [""]
    has_ended = head.startswith("Script completed")
    error = printed.pop().partition("\n")[2] if printed and printed[-1].startswith("Script error:") else ""
    results: dict[int, Row] = {}
    if len(printed) >= len(script.printed) or not has_ended:  # Otherwise Codex has joined blocks to shorten them.
        for (numbers, is_bare), text in zip(script.printed, printed, strict=False):
            results |= {n: one for n, one in _printed(numbers, text, is_bare) if "exit_code" not in results.get(n, {})}
    if len(script.calls) == 1 and error.startswith((*_STATUS_MARKS, *_REFUSALS)):
        results[0] = {"text": error}
    ran_on = has_ended or (head.startswith("Script running") and len(script.calls) == 1)
    made = [(n, one) for n, one in enumerate(script.calls) if n in results or (ran_on and one.is_certain)]
    return [turn for n, one in made for turn in _script_call(f"{key}/{n}", one, results.get(n, {}), memo)]


def _printed(numbers: list[int], text: str, is_bare: bool) -> list[tuple[int, Row]]:
    """Pair calls with the results in one block of a script's output. Some tools give a text, and some an object."""
    if is_bare:
        return [(number, {"output": text}) for number in numbers[:1]]
    value = _parsed(f'{{"value": {text}}}').get("value", text)
    values = value if isinstance(value, list) else [value]
    results = [one if isinstance(one, dict) else {"text": one} for one in values]
    return list(zip(numbers, results, strict=True)) if len(numbers) == len(results) else []


def _script_call(call: str, made: Call, result: Row, memo: Memo) -> list[RawTurn]:
    is_known = made.given and made.tool in (*_SHELLS, PATCH, "write_stdin")
    action = _called(call, made.tool, made.given, memo) if is_known else []
    if not (action or call in memo.waiting) or not (call := _awaited(call, memo)):
        return []
    if string(result, "text").startswith((*_STATUS_MARKS, *_REFUSALS)):
        return action + _result(call, result["text"], memo)
    if "session_id" in result and result.get("exit_code") is None:
        memo.waiting[call] = {"process": str(result["session_id"])}
        return action
    return [*action, _outcome(call, result.get("exit_code"), string(result, "output"))]


def _result(call: str, text: str, memo: Memo) -> list[RawTurn]:
    wrapped = _parsed(text)
    if "exit_code" in (ending := table(wrapped, "metadata") or wrapped):
        return [_outcome(call, ending["exit_code"], string(wrapped, "output"))]
    if text.startswith(_DENIALS):
        return [_turn(call, "denied", "")]
    head, mark, printed = text.partition("\nOutput:\n")
    if not mark:
        if text.startswith(_REFUSALS):
            return [_turn(call, "refused", "shell")]
        return [_turn(call, "unfinished" if "aborted" in text[:60] else "failed", text)]
    facts = head.split("\n")
    if running := [line.removeprefix(_RUNNING) for line in facts if line.startswith(_RUNNING)]:
        memo.waiting[call] = {"process": running[0]}
        return []
    statuses = [line.rpartition(" ")[2] for line in facts if line.startswith(_STATUS_MARKS)]
    return [_outcome(call, statuses[0] if statuses else None, printed)]


def _outcome(call: str, status: object, printed: str) -> RawTurn:
    if status is None:
        return _turn(call, "unfinished", printed)
    if status in (0, "0"):
        return _turn(call, "output", printed)
    return _turn(call, "failed", f"Exit code {status}\n{printed}")


def _answers(call: str, questions: list[Row], answers: Row) -> list[RawTurn]:
    found = []
    for asked in questions:
        chosen = table(answers, string(asked, "id")).get("answers")
        said = [part for part in chosen if isinstance(part, str)] if isinstance(chosen, list) else []
        answer = "\n".join([part.removeprefix("user_note: ") for part in said]).strip()
        found.append((string(asked, "question"), answer))
    return [_turn(call, *part) for part in dialog(found)]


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
