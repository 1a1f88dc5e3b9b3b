"""Whether something that the agent did sets off a trigger: a fragment of a command or an error, a path or a glob."""

from __future__ import annotations

from subconscious.shell import commandline
from subconscious.text import cues, words

FILE, COMMAND, ERROR = 1, 2, 3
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
        return set(
            words.split(
                " ".join(
                    [
                        *[" ".join(call.step.variables + call.step.words).lower() for call in self.calls],
                        *self.paths,
                        self.errors,
                    ]
                )
            )
        )

    def weight(self, trigger: str) -> int:
        """0 unless it sets the trigger off. An error says more than a command, and that more than a file."""
        if words.holds(self.errors, trigger):
            return ERROR
        if any(_runs(call, trigger) for call in self.calls):
            return COMMAND
        return FILE if any(_names(path, trigger) for path in self.paths) else 0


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


def _refuses(clause: str) -> bool:
    return cues.negates(clause) or cues.WITHOUT.is_in(clause)


def _names(path: str, trigger: str) -> bool:
    if not path or not _is_glob(trigger):
        return words.holds(path, trigger)
    patterns = {trigger, trigger.replace("**/", "")}
    return trigger in path or any(
        _fits(f"/{path}", pattern) or _fits(f"/{path}", f"*/{pattern}") for pattern in patterns
    )


def _is_glob(trigger: str) -> bool:
    return "*" in trigger


def _fits(text: str, pattern: str) -> bool:
    from fnmatch import fnmatchcase

    return fnmatchcase(text, pattern.replace("[", "[[]"))  # Brackets are far more often a route's name than a set.


_READ_CHARS, _SHORT_CHARS = 4000, 300
_SAME = {"pull request": "pr", "merge request": "mr", "n't": " not", "n’t": " not"}
_CLAUSE_ENDS = (". ", ", ", "; ", "! ", "? ", "\n", " and ", " then ", " but ")
_FILLER = frozenset(("run", "exec", "create", "new"))
_MAKING = frozenset(("create", "open", "make", "raise", "submit", "new", "file", "send"))
_LEADING = frozenset(
    """
    please now ok okay yes also just can could would you lets let s go ahead and then re run the
    """.split()  # noqa: SIM905
)
_LEAST_QUOTED_CHARS = 6


class Request:
    def __init__(self, prompt: str) -> None:
        self._text = prompt[:_READ_CHARS].lower()
        text = self._text
        for phrase, short in _SAME.items():
            text = text.replace(phrase, short)
        for mark in _CLAUSE_ENDS:
            text = text.replace(mark, "\0")
        # A long text mentions all sorts of actions in passing.
        self._is_short = len(prompt) <= _SHORT_CHARS
        clauses = map(words.split, text.split("\0")) if self._is_short else ()
        self._clauses = [clause for clause in clauses if clause and not _refuses(" ".join(clause))]

    def weight(self, trigger: str) -> int:
        """0 unless the prompt asks for it, or quotes it, as it does an error."""
        program, _, rest = trigger.partition(" ")
        named = words.split(rest)
        wanted = [word for word in named if word not in _FILLER]
        is_command = program.isalnum() and bool(wanted) and len(named) <= 3 and not rest.startswith("-")
        if is_command and any(_asks(clause, wanted, "create" in named) for clause in self._clauses):
            return 2
        is_quotable = len(trigger) >= _LEAST_QUOTED_CHARS and not trigger.isalpha()
        return int(is_quotable and (self._is_short or len(named) > 2) and words.holds(self._text, trigger))


def _asks(clause: list[str], wanted: list[str], making: bool) -> bool:
    if not all(word in clause or word + "s" in clause for word in wanted):
        return False
    opening = next((word for word in clause if word not in _LEADING), "")
    if making:
        return opening in _MAKING or clause == wanted
    is_object = clause[0] != opening or len(clause) == 1  # "run the tests", but not "commits of a branch"
    return opening in wanted or opening in _MAKING or (is_object and opening.removesuffix("s") in wanted)
