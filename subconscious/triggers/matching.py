"""Whether something that the agent did sets off a trigger: a fragment of a command or an error, a path or a glob."""

from __future__ import annotations

from subconscious.shell import commandline, signatures
from subconscious.text import words
from subconscious.triggers import running

NAMED, FILE, COMMAND, FAILURE, ERROR = range(1, 6)
_PUNCTUATION = "!\"#$%&'()+,-./:;<=>@[\\]^_`{|}~‘’“”"
_APART_BUT_WILDCARDS = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))
_MOST_COMMAND_WORDS = 6


class Action:
    """What was run, the files that were edited, relative to the project, and the lines of any error."""

    def __init__(
        self, command: str = "", paths: list[str] | None = None, errors: list[str] | None = None, failed: bool = False
    ) -> None:
        self._ran = FAILURE if failed else COMMAND
        self._command = command[: commandline.MOST_CHARS]
        self._paths = [path.lower() for path in paths or ()]
        self._errors = [" ".join(line.split()) for line in errors or ()]
        self._calls: list[commandline.Call] | None = None  # Most commands have no trigger's word, and are never parsed.

    def words(self) -> set[str]:
        """List the words under which any trigger that it sets off is filed."""
        return set(words.split(" ".join([self._command.lower(), *self._paths, *self._errors])))

    def weight(self, trigger: str) -> int:
        """0 unless it sets the trigger off. An error says most, and a file that was named but not changed least."""
        if self._calls is None:
            self._calls = running.calls(self._command)
        calls = [call for call in self._calls if _is_in_call(call, trigger)]
        if is_command(trigger):  # An output that advises it is not it.
            return self._ran if calls else 0
        is_in_error, is_edited = self._is_in_error(trigger), any(_names(path, trigger) for path in self._paths)
        if not is_path(trigger):
            return ERROR if is_in_error else self._ran if calls else FILE if is_edited else 0
        if any(_names(call.runner[-1].lower(), trigger) for call in calls if call.runner):
            return self._ran  # It is a script.
        if is_edited or any(call.edits for call in calls):
            return FILE
        return NAMED if calls or is_in_error else 0

    def _is_in_error(self, trigger: str) -> bool:
        if "*" in trigger and not is_path(trigger):
            return any(running.fits(line, f"*{trigger}*") for line in self._errors)
        return words.holds(" ".join(self._errors), trigger)


def anchor(trigger: str) -> str:
    """Give its longest word that whatever sets it off must hold too, or nothing."""
    whole = [word for word in trigger.translate(_APART_BUT_WILDCARDS).split() if word.isascii() and word.isalnum()]
    if is_command(trigger):  # Its options may be spelt otherwise.
        whole = [word for word in whole if word in words.split(running.anchor(trigger))]
    return max(whole, key=len, default="")


def is_command(trigger: str) -> bool:
    """Tell whether it can only be a command: `npm publish` can, but `npm error code` and `pytest` may be errors."""
    program, *rest = trigger.split() or [""]
    return program in commandline.TOOLS and 0 < len(rest) < _MOST_COMMAND_WORDS and not signatures.with_cues(trigger)


def is_path(trigger: str) -> bool:
    stem, _, ending = trigger.rpartition(".")
    return " " not in trigger and ("/" in trigger or "*" in trigger or (bool(stem) and 0 < len(ending) <= 4))


def is_pattern(trigger: str) -> bool:
    """Tell whether it is a folder or a glob."""
    return is_path(trigger) and ("*" in trigger or trigger.endswith("/"))


def _is_in_call(call: commandline.Call, trigger: str) -> bool:
    """The call runs it, or has it among its words. One that only reads must be named with its program."""
    if call.only_reads and (" " not in trigger or not trigger.startswith(call.program + " ")):
        return False
    if not is_path(trigger) and running.runs(call, trigger):
        return True
    plain, typed = running.forms(call)
    if call.program in commandline.PRINTERS:
        plain = typed = []
    if is_path(trigger):
        return any(_names(word, trigger) for word in typed + [path.lower() for path in call.step.writes])
    if is_command(trigger):  # A quoted sentence only talks about it.
        plain, typed = ([word for word in form if " " not in word] for form in (plain, typed))
    lines = [" ".join(plain), " ".join(typed)]
    if "*" in trigger:
        return any(running.fits(f" {line}", f"* {trigger}*") for line in lines)
    return any(words.holds(line, trigger) for line in lines)


def _names(path: str, trigger: str) -> bool:
    if "*" not in trigger:
        return bool(path) and words.holds(f"/{path}", trigger)
    patterns = [start + pattern for pattern in (trigger, trigger.replace("**/", "")) for start in ("", "*/")]
    return bool(path) and any(running.fits(f"/{path}", pattern) for pattern in patterns)
