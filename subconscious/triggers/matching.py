"""Whether something that the agent did sets off a trigger: a fragment of a command or an error, a path or a glob."""

from __future__ import annotations

from subconscious.shell import commandline
from subconscious.text import words

NAMED, FILE, COMMAND, ERROR = 1, 2, 3, 4
_PUNCTUATION = "!\"#$%&'()+,-./:;<=>@[\\]^_`{|}~‘’“”"
_APART_BUT_WILDCARDS = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))
_PRINTERS = ("echo", "printf")
_COMMAND_CHARS = 2000


class Action:
    """What was run, the files that were edited, relative to the project, and the lines of any error."""

    def __init__(self, command: str = "", paths: list[str] | None = None, errors: list[str] | None = None) -> None:
        self.calls = commandline.calls(command[:_COMMAND_CHARS])
        self.paths = [path.lower() for path in paths or ()]
        self.errors = " ".join(" ".join(errors or []).split())

    def words(self) -> set[str]:
        typed = [word.lower() for call in self.calls for word in call.step.variables + call.step.words]
        return set(words.split(" ".join([*typed, *self.paths, self.errors])))

    def weight(self, trigger: str) -> int:
        """0 unless it sets the trigger off. An error says most, and a file that was named but not changed least."""
        running = [call for call in self.calls if _runs(call, trigger)]
        is_in_error, is_edited = words.holds(self.errors, trigger), any(_names(path, trigger) for path in self.paths)
        if not _is_path(trigger):
            return ERROR if is_in_error else COMMAND if running else FILE if is_edited else 0
        if any(_names(call.runner[-1].lower(), trigger) for call in running if call.runner):
            return COMMAND  # It is a script.
        if is_edited or any(call.edits for call in running):
            return FILE
        return NAMED if running or is_in_error else 0


def anchor(trigger: str) -> str:
    """Its longest word that whatever sets it off must hold too, or nothing."""
    whole = [word for word in trigger.translate(_APART_BUT_WILDCARDS).split() if word.isascii() and word.isalnum()]
    return max(whole, key=len, default="")


def _runs(call: commandline.Call, trigger: str) -> bool:
    """`git push` is also in `git -C app push`. A step that only reads must be named with its program."""
    plain = [word.lower() for word in call.without_message()]
    if call.only_reads and (call.program in _PRINTERS or " " not in trigger or not trigger.startswith(call.program)):
        return False
    typed = [word.lower() for word in (*call.variables, *call.wrappers, *call.runner)] + plain[1:]
    forms = [" ".join(form) for form in (typed, plain, [word for word in plain if not word.startswith("-")])]
    if any(words.holds(form, trigger) for form in forms):
        return True
    if not _is_glob(trigger):
        return False
    if " " in trigger:
        return any(_fits(f" {form}", f"* {trigger}*") for form in forms)
    return any(_names(word, trigger) for word in typed)


def is_pattern(path: str) -> bool:
    return _is_glob(path) or path.endswith("/")


def _is_path(trigger: str) -> bool:
    stem, _, ending = trigger.rpartition(".")
    return " " not in trigger and ("/" in trigger or _is_glob(trigger) or (bool(stem) and 0 < len(ending) <= 4))


def _names(path: str, trigger: str) -> bool:
    if not path or not _is_glob(trigger):
        return bool(path) and words.holds(f"/{path}", trigger)
    patterns = {trigger, trigger.replace("**/", "")}
    return trigger in path or any(
        _fits(f"/{path}", pattern) or _fits(f"/{path}", f"*/{pattern}") for pattern in patterns
    )


def _is_glob(trigger: str) -> bool:
    return "*" in trigger


def _fits(text: str, pattern: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern.replace("[", "[[]"))  # Brackets are far more often a route's name than a set.
