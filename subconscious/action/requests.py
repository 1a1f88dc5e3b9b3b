"""Whether a prompt asks for the action that a trigger names: "commit this" for `git commit`."""

from __future__ import annotations

from subconscious.action import matching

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
_REFUSING = frozenset(("not", "no", "dont", "never", "without"))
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
        clauses = map(matching.words, text.split("\0")) if self._is_short else ()
        self._clauses = [clause for clause in clauses if clause and _REFUSING.isdisjoint(clause)]

    def weight(self, trigger: str) -> int:
        """0 unless the prompt asks for it, or quotes it, as it does an error."""
        program, _, rest = trigger.partition(" ")
        named = matching.words(rest)
        wanted = [word for word in named if word not in _FILLER]
        is_command = program.isalnum() and bool(wanted) and len(named) <= 3 and not rest.startswith("-")
        if is_command and any(_asks(clause, wanted, "create" in named) for clause in self._clauses):
            return 2
        is_quotable = len(trigger) >= _LEAST_QUOTED_CHARS and not trigger.isalpha()
        return int(is_quotable and (self._is_short or len(named) > 2) and matching.holds(self._text, trigger))


def _asks(clause: list[str], wanted: list[str], making: bool) -> bool:
    if not all(word in clause or word + "s" in clause for word in wanted):
        return False
    opening = next((word for word in clause if word not in _LEADING), "")
    if making:
        return opening in _MAKING or clause == wanted
    is_object = clause[0] != opening or len(clause) == 1  # "run the tests", but not "commits of a branch"
    return opening in wanted or opening in _MAKING or (is_object and opening.removesuffix("s") in wanted)
