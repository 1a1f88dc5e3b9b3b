"""The few lines of a command's output that say what went wrong."""

import re

from subconscious.redaction import cleaning
from subconscious.redaction.patterns import lazy
from subconscious.shell import commandline, signatures

_TELLING = lazy(
    r"""
      \w(?:Error|Exception)(?:\ \(\w+\))?:\s                                    # KeyError: 'id'
    | ^(?:[a-z_]\w*\.){2,8}[A-Z][a-z]\w+:\s                                     # sqlalchemy.exc.MissingGreenlet: ...
    | ^\W{0,3}(?:[\w./-]{1,80}:\ )?(?i:error|fatal|panic|failed)\b(?![(=,_.]|\ =)   # fatal: not a git repository
    | ^[A-Z]\w+\ [Ee]rror:\ | ^[×✖✗]\                                           # Volta error: ...
    | [\d):\]]\ (?i:error|fatal)(?:\[\w+\]|\ \w+\d)?:                           # main.c:3:1: error: ...
    | \b(?:ERROR|FATAL|FAILED|FAIL|FAILURE|PANIC)(?:[:\]]|\ [^=])               # logs and test runners
    | \bERR[_!] | ^npm\ error\  | ^E\ {3} | ^CONFLICT\ \( | ^!\ \[(?:remote\ )?rejected\] | ^curl:\ \(\d+\)
    | \bE(?:CONN\w{1,9}|NOENT|ACCES|ADDRINUSE|TIMEDOUT|PERM|NOSPC|MFILE|PIPE):
    | panicked\ at | Caused\ by: | Segmentation\ fault | undefined\ reference
    | :\ (?i:failed\b|permission\ denied|command\ not\ found|no\ such\ file|no\ space\ left
           |connection\ (?:refused|timed\ out))
    """,
    re.X,
)
_CROSSES = ("×", "✖", "✗")
_STARTS = ("E  ", "Error", "error", "Fa", "fa", "Segm", "! [", "[Error", "thread ", "PANIC", "npm error", *_CROSSES)
_SUSPECT = lazy(
    r"(?i)\b(?:errors?|fail(?:s|ed|ures?)?|can ?not|can't|could not|couldn't|unable|invalid|unknown|missing|expected"
    r"|denied|not found|timed out|timing out|(?:oom)?killed|not match)\b|[✖✗×]"
)
_ALL_CLEAR = lazy(r"(?i)\b(?:0|no) (?:errors?|fail|remaining)|\b(?:errors?|fail\w*)[:=] ?0\b|^\S*$|\bwarning:")
_PASSED = lazy(r"(?i)\b(?:pass(?:ed)?|ok|skipp(?:ed|ing))\b|^[✓✔]")
_PASSED_TEST = lazy(r"[✓✔] |\(pass\) ")
_ASIDE = lazy(r"Exit code|Command (?:exited|aborted)|The user doesn't want to|\[Request interrupted|hint:|[$>] ")
_FAULT_IN_CODE = lazy(
    r"\.\w{1,5}(?::\d+:|:\d+$|\(\d+,\d+\))|(?i:assert|\bexpect)|^\W*(?:FAIL|FAILED|\(fail\)|not ok)|\d+ failed"
    r"|\berror(?:\[E| TS)\d+|(?:Type|Syntax|Name|Attribute|Reference|Key|Value|Index)Error|^CONFLICT|^panic:",
    re.M,
)
_KEYWORDS = ("raise ", "except ", "def ", "class ", "return ", "if ", "throw ", "catch")
_CODE_STARTS = (*_KEYWORDS, "//", ">>>", "$ ", *"#|\"'*")
_CODE_ENDS = (";", "{", ",", "(")
_REHEARSALS = ("--dry", "--help", "--collect-only", "--just-print")
_ENDS_IF_FAILED, _ENDS_IF_PASSED = 20_000, 1500
_SHORT_OUTPUT_LINES = 8
_BRIEF_LINES, _BRIEF_CHARS = 3, 400
_MOST_COMPARED = 40
MOST_LINES = 4


def own_errors(command: str, output: str, failed: bool) -> list[str]:
    """The error lines of a command. What it only read or fetched, without failing, is not about it.

    A log is the exception, as its errors are the project's: pasted later, they find the talk in which it was read.
    """
    is_own = failed or commandline.work(command) or any(map(_reads_a_log, commandline.calls(command)))
    return error_lines(output, failed) if is_own else []


def _reads_a_log(call: commandline.Call) -> bool:
    is_file = any(word.endswith(".log") or word.startswith("/var/log/") for word in call.operands)
    return call.program != "curl" and (is_file or call.program == "journalctl" or "logs" in call.operands[:2])


def shows_success(command: str, output: str) -> bool:
    """Whether a command that ended with status 0, and printed no error line, was seen to pass.

    Its status must be that of its work. Behind a pipe it isn't, and then the end of its output must show no trouble.
    """
    calls = [call for call in commandline.calls(command) if not call.step.is_inner]
    first = next((at for at, call in enumerate(calls) if _does_work(call)), 0)
    if any(call.step.in_background or call.step.is_conditional for call in calls) or _is_rehearsal(command):
        return False
    if any(call.step.joint not in ("&&", "|") for call in calls[first + 1 :]):
        return False
    filters = [call for call in calls if call.step.joint == "|" and call.only_reads]
    if filters and any(call.step.is_muted or call.step.writes for call in calls):
        return False
    is_in_sight = all(_shows_the_end(call, output) for call in filters)
    return is_in_sight and not (commandline.may_hide_failure(command) and _complaints(_ends(output, _ENDS_IF_PASSED)))


def _does_work(call: commandline.Call) -> bool:
    return not call.only_reads and call.program not in ("export", "source", ".", "set")


def _is_rehearsal(command: str) -> bool:
    return any(option.startswith(_REHEARSALS) for call in commandline.calls(command) for option in call.options)


def _shows_the_end(call: commandline.Call, output: str) -> bool:
    """Whether this filter let the last lines through, where a failure would be told."""
    if call.program == "head":
        most = next((int(word.lstrip("-n")) for word in call.words if word.lstrip("-n").isdecimal()), 10)
        return output.strip().count("\n") + 1 < most
    return call.program in ("tail", "cat")


def error_lines(output: str, failed: bool) -> list[str]:
    """Output is searched even if the command passed: a pipe hides the status, and logs hold errors."""
    brief = len(output) <= _BRIEF_CHARS and output.strip().count("\n") < _BRIEF_LINES
    if not (failed or brief or _telling(cleaning.ANSI.sub("", _ends(output, _ENDS_IF_PASSED)))):
        return []
    # Cleaned before it is cut, because a private section may open in the part that goes.
    text = _ends(cleaning.plain(output), _ENDS_IF_FAILED if failed else _ENDS_IF_PASSED)
    found = _telling(text)
    if specific := _specific(found):
        found = specific
    elif failed:
        others = _unfamiliar(text)
        found = others if _specific(others) or not found else found
    elif brief and not found:
        found = _complaints(text)
    return _first_and_last(list(dict.fromkeys(found)), MOST_LINES)


def is_in_code(error: str, from_a_check: bool = True) -> bool:
    """Whether it points at the code being written, as a failed assertion or a compiler's complaint does."""
    is_crossed = any(line.startswith(_CROSSES) for line in error.split("\n"))
    return bool(_FAULT_IN_CODE.search(error)) or (from_a_check and is_crossed)


def _first_and_last(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else lines[: most // 2] + lines[-most // 2 :]


def _specific(lines: list[str]) -> list[str]:
    """Without repeats, and without lines such as "task failed with exit code 1", which would crowd the cause out."""
    found: dict[str, str] = {}
    for line in _first_and_last(lines, _MOST_COMPARED):
        for keys in signatures.keys([line], ""):
            found.setdefault(keys[0], line)
    return list(found.values())


def _ends(text: str, size: int) -> str:
    """Whole lines only: half a secret can't be recognised."""
    if len(text) <= 2 * size:
        return text
    return text[:size].rpartition("\n")[0] + "\n" + text[-size:].partition("\n")[2]


def _telling(text: str) -> list[str]:
    """Most of a history is output, so plain tests rule out what they can before the pattern is tried."""
    lines = map(str.strip, text.split("\n"))
    likely = [line for line in lines if ": " in line or "ERR" in line or "FA" in line or line.startswith(_STARTS)]
    return [line for line in likely if not _is_code(line) and _TELLING.search(line) and not _PASSED_TEST.search(line)]


def _is_code(line: str) -> bool:
    if line.partition(" | ")[0].lstrip("> ").isdigit():  # quoted from the source, with its line number
        return True
    return line.startswith(_CODE_STARTS) or (line.endswith(_CODE_ENDS) and not line[0].isupper() and len(line) < 60)


def _complaints(text: str) -> list[str]:
    """A command that prints only a line or two, and speaks of trouble there, means it."""
    lines = map(str.strip, text.split("\n"))
    return [line for line in lines if _SUSPECT.search(line) and not _is_harmless(line)]


def _is_harmless(line: str) -> bool:
    return bool(_ALL_CLEAR.search(line) or _PASSED_TEST.search(line)) or _is_code(line)


def _unfamiliar(text: str) -> list[str]:
    """For a failure in no known form. The end of a long output is usually a banner or timings."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and not _ASIDE.match(line)]
    suspects = [line for line in lines if _SUSPECT.search(line) and not _is_harmless(line)]
    if specific := _specific(suspects):
        return specific
    rest = [line for line in lines if not _PASSED.search(line)]
    return suspects + (rest[:2] if len(rest) <= _SHORT_OUTPUT_LINES else [])
