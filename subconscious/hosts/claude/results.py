"""What a tool's result in Claude Code says. The user speaks there too, and a tool's output must not pass for that."""

from __future__ import annotations

from subconscious.hosts.rows import blocks, choices, dialog, string, table, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts.rows import Part, Row

_REFUSED = (
    "The user doesn't want to proceed with this tool use.",
    "The user doesn't want to take this action right now.",
    "Permission for this tool use was denied.",
    "The agent proposed a plan that was rejected by the user.",
)
_NOT_RUN = ("Permission to use ", "Permission for this action ", "[Tool call skipped", "This tool call was refused")
_INTERRUPTED = "[Request interrupted by user for tool use]"
_CLARIFY = "The user wants to clarify these questions."
_ENOUGH_ANSWERS = "The user has indicated they have provided enough answers"
_HOSTS_ADVICE = "\n\nNote: The user's next message may contain"
_SHELLS = ("Bash", "PowerShell")
_NO_STATUS_0 = ("backgroundTaskId", "backgroundedByUser", "interrupted", "timedOutAfterMs", "returnCodeInterpretation")
_IN_BACKGROUND = ("Command running in background", "Command was manually backgrounded", "Command did not complete")
_STOPPED = ("Command timed out", "Command was aborted", "<error>Command was aborted", "Interrupted by user")
_MARKS_REFUSALS_SINCE = (2, 1, 358)


def parts(row: Row, result: Row, call: Row) -> list[Part]:
    """`call` is the block that asked for this result. `RawTurn` lists the roles of a result."""
    tool, text = string(call, "name"), text_of(result.get("content"))
    if result.get("is_error"):
        if _is_denied_by_hook(row, tool, text):
            return [("denied", "")]
        if text.startswith(_REFUSED) and _may_be_refusal(row, tool):
            return [("refused", tool or "tool"), *_words_of_refusal(row, text)]
        if _never_ran(row, text, call):
            return [("refused", tool or "tool")]
        was_stopped = text.startswith(_STOPPED) or table(row, "toolUseResult").get("interrupted")
        return [("unfinished" if was_stopped else "failed", text)]
    if tool == "AskUserQuestion":
        return _answers(table(row, "toolUseResult"), table(call, "input"), text)
    if tool == "ExitPlanMode" and text.startswith("User has approved"):
        shown = text.partition("\n## Approved Plan")[2].partition("\n")[2]
        return [("plan", string(table(row, "toolUseResult"), "plan") or shown or string(table(call, "input"), "plan"))]
    return [("output" if _ended_with_status_0(row, call, text) else "unfinished", text)]


def _ended_with_status_0(row: Row, call: Row, text: str) -> bool:
    """A result that is no error may only say that the command goes on, or be grep's status 1 for "no match"."""
    if call.get("name") not in _SHELLS or table(call, "input").get("run_in_background"):
        return False
    record = table(row, "toolUseResult")  # A subagent's rows have none, so the text counts too.
    return not (any(map(record.get, _NO_STATUS_0)) or text.startswith(_IN_BACKGROUND))


def _is_denied_by_hook(row: Row, tool: str, text: str) -> bool:
    """A hook may also have allowed the call, or passed the question on to the user."""
    decision = table(row, "permissionDecision")
    if (decision.get("source"), decision.get("decision")) == ("hook", "reject"):
        return True
    return text.startswith((f"PreToolUse:{tool} hook ", f"Hook PreToolUse:{tool} denied"))


def _may_be_refusal(row: Row, tool: str) -> bool:
    """A tool can fail with any words at all. Where the host marks its own refusals, the mark decides."""
    import re

    if row.get("toolDenialKind") or row.get("userFeedback"):
        return True
    if table(row, "toolUseResult"):
        return False  # Only a tool that ran has a record of its result.
    version = tuple(map(int, re.findall(r"[0-9]{1,6}", string(row, "version"))))
    return not (tool.startswith("mcp__") and version >= _MARKS_REFUSALS_SINCE)


def _never_ran(row: Row, text: str, call: Row) -> bool:
    if text.startswith("Exit code "):
        return False
    if text.startswith("<tool_use_error>"):
        return "command" in table(call, "input")
    return bool(row.get("toolDenialKind")) or text.startswith(_NOT_RUN) or text.strip() == _INTERRUPTED


def _words_of_refusal(row: Row, text: str) -> list[Part]:
    import re

    first_line, _, rest = text.partition("\n")
    quoted = re.search(r"[Tt]he user said:(.*)", first_line)
    words = string(row, "userFeedback") or (f"{quoted[1]}\n{rest}" if quoted else "")
    words = words.partition(_HOSTS_ADVICE)[0].strip()
    if words.startswith((_CLARIFY, _ENOUGH_ANSWERS)):  # The host's words, around any answers given so far.
        return dialog(re.findall(r'^- "(.*)"\n +Answer: (.*)', words, re.M))
    return [("user", words)]


def _answers(result: Row, given: Row, text: str) -> list[Part]:
    answers = table(result, "answers") or _quoted_answers(given, text)
    pairs = []
    for question, answer in answers.items():
        notes = string(table(table(result, "annotations"), question), "notes")
        said = choices(answer)
        pairs.append((question, said if notes == said else f"{said}\n{notes}"))
    return dialog([*pairs, ("", string(result, "response"))])


def _quoted_answers(given: Row, text: str) -> Row:
    """A subagent's rows have no record of the result, only `"question"="answer", ...` in its text."""
    found = {}
    for asked in reversed(blocks(given.get("questions"))):
        question = string(asked, "question")
        before, mark, rest = text.rpartition(f'"{question}"="')
        if mark:
            found[question], text = rest.rpartition('"')[0], before
    return dict(reversed(found.items()))
