"""The few lines of a command's output that say what went wrong."""

import re

from subconscious.redaction import cleaning

_TELLING = re.compile(
    r"""
      \w(?:Error|Exception)(?:\ \(\w+\))?:\s                                    # KeyError: 'id'
    | ^(?:[a-z_]\w*\.){2,8}[A-Z][a-z]\w+:\s                                     # sqlalchemy.exc.MissingGreenlet: ...
    | ^\W{0,3}(?:[\w./-]{1,80}:\ )?(?i:error|fatal|panic|failed)\b(?![(=,_.]|\ =)   # fatal: not a git repository
    | [\d):\]]\ (?i:error|fatal)(?:\[\w+\]|\ \w+\d)?:                           # main.c:3:1: error: ...
    | \b(?:ERROR|FATAL|FAILED|FAIL|FAILURE|PANIC)(?:[:\]]|\ [^=])               # logs and test runners
    | \bERR[_!] | ^E\ {3} | ^CONFLICT\ \( | ^!\ \[(?:remote\ )?rejected\] | ^curl:\ \(\d+\)
    | \bE(?:CONN\w{1,9}|NOENT|ACCES|ADDRINUSE|TIMEDOUT|PERM|NOSPC|MFILE|PIPE):
    | panicked\ at | Caused\ by: | Segmentation\ fault | undefined\ reference
    | :\ (?i:failed\b|permission\ denied|command\ not\ found|no\ such\ file|no\ space\ left
           |connection\ (?:refused|timed\ out))
    """,
    re.X,
)
_STARTS = ("E  ", "Error", "error", "Fa", "fa", "Segm", "! [", "[Error", "thread ", "PANIC")
_SUSPECT = re.compile(
    r"(?i)\b(?:errors?|fail(?:s|ed|ures?)?|can ?not|can't|could not|couldn't|unable|invalid|unknown|missing|expected"
    r"|denied|not found|timed out|timing out|(?:oom)?killed|not match)\b|[✖✗×]"
)
_ALL_CLEAR = re.compile(r"(?i)\b(?:0|no) (?:errors?|fail|remaining)|\b(?:errors?|fail\w*)[:=] ?0\b|^\S*$")
_STATUS = re.compile(r"(?:Exit code|Command (?:exited|aborted)|The user doesn't want to|\[Request interrupted)")
_CODE_STARTS = ("raise ", "except ", "#", "//", "def ", "class ", "return ", "if ", "throw ", "catch", *"\"'*", ">>>")
_CODE_ENDS = (";", "{", ",", "(")
_ENDS_IF_FAILED, _ENDS_IF_PASSED = 20_000, 1500
_SHORT_OUTPUT_LINES = 6
_BRIEF_LINES, _BRIEF_CHARS = 3, 400
MOST_LINES = 4


def error_lines(output: str, failed: bool) -> list[str]:
    """Output is searched even if the command passed: a pipe hides the status, and logs hold errors."""
    brief = len(output) <= _BRIEF_CHARS and output.strip().count("\n") < _BRIEF_LINES
    if not (failed or brief or _telling(cleaning.ANSI.sub("", _ends(output, _ENDS_IF_PASSED)))):
        return []
    # Cleaned before it is cut, because a private section may open in the part that goes.
    text = _ends(cleaning.plain(output), _ENDS_IF_FAILED if failed else _ENDS_IF_PASSED)
    found = list(dict.fromkeys(_telling(text) or (_last_words(text) if failed else _complaints(text) if brief else [])))
    return found if len(found) <= MOST_LINES else found[: MOST_LINES // 2] + found[-MOST_LINES // 2 :]


def _ends(text: str, size: int) -> str:
    """Whole lines only: half a secret can't be recognised."""
    if len(text) <= 2 * size:
        return text
    return text[:size].rpartition("\n")[0] + "\n" + text[-size:].partition("\n")[2]


def _telling(text: str) -> list[str]:
    """Most of a history is output, so plain tests rule out what they can before the pattern is tried."""
    lines = map(str.strip, text.split("\n"))
    likely = [line for line in lines if ": " in line or "ERR" in line or "FA" in line or line.startswith(_STARTS)]
    return [line for line in likely if not _is_code(line) and _TELLING.search(line)]


def _is_code(line: str) -> bool:
    return line.startswith(_CODE_STARTS) or (line.endswith(_CODE_ENDS) and not line[0].isupper() and len(line) < 60)


def _complaints(text: str) -> list[str]:
    """A command that prints only a line or two, and speaks of trouble there, means it."""
    lines = map(str.strip, text.split("\n"))
    return [line for line in lines if _SUSPECT.search(line) and not _ALL_CLEAR.search(line) and not _is_code(line)]


def _last_words(text: str) -> list[str]:
    """For a failure in no known form. The end of a long output is usually a banner or timings."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and not _STATUS.match(line)]
    suspects = [line for line in lines if _SUSPECT.search(line)]
    return (suspects or (lines if len(lines) <= _SHORT_OUTPUT_LINES else []))[-2:]
