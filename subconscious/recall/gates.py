"""When a match is worth a note. The less a prompt asks for the past, the stronger the match must be."""

from __future__ import annotations

from subconscious import weights
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

_MOST_TYPED_CHARS = 1500
_LEAST_LINE_CHARS = 16
_GREETING_TERMS = 3
_MOST_ACTIONS = 3
_END_CHARS = 4000
_MESSAGE_TERMS = 8
_SAME_ERROR = 0.7  # of its terms


def name(hit: Hit, query: Query) -> str:
    """Name the one of `weights.GATE` that a hit has to pass.

    A past turn has a low one only if a bare prompt asks for it or opens a task: in the middle of a talk, or after a
    fuller prompt, the agent has most of what it needs. A piece from the middle of a long reply needs more, and so
    does a stretch of work, whose outcome the agent finds in the repository.
    """
    item = hit.item
    if item.kind == "memory":
        return "asked_memory" if query.asks_about_the_past else "memory"
    if query.errors or query.asks_about_the_past:
        return "asked" if (query.errors or query.is_bare) and (item.asked or item.kind == "note") else "strong"
    opens_a_task = query.is_bare and len(query.in_talk) <= _GREETING_TERMS
    is_talk = item.opens and item.clues.count("\n") < _MOST_ACTIONS
    return "task" if item.kind == "note" or (is_talk and opens_a_task) else "unasked"


def passes(hit: Hit, query: Query, allowance: float = 0) -> bool:
    return hit.score + allowance >= weights.GATE[name(hit, query)]


def pasted_errors(prompt: str) -> list[str] | None:
    """List the error lines of a prompt that is pasted text, such as a log or a plan. A typed prompt gives None."""
    is_long = len(prompt) > _MOST_TYPED_CHARS
    if not is_long and "\n" not in prompt:
        return None
    from subconscious.shell import signatures

    ends = prompt if len(prompt) < 2 * _END_CHARS else f"{prompt[:_END_CHARS]}\n{prompt[-_END_CHARS:]}"
    lines = [line for line in map(str.strip, ends.split("\n")) if len(line) >= _LEAST_LINE_CHARS]
    printed = [line for line in lines if not sentences.is_prose(line)]
    likely = list(dict.fromkeys(printed + [line for line in lines if ": " in line]))
    troubled = signatures.with_cues("\n".join(likely).lower())
    errors = [line for line in likely if line.lower() in troubled or (line in printed[:2] and cues.negates(line))]
    return errors if is_long or errors or len(printed) > 1 or "```" in prompt else None


def has_error(hit: Hit, errors: list[str]) -> bool:
    """Tell whether a hit has one of these error lines: its message, and not only what the logger put before that."""

    def has(text: str) -> bool:
        steady = [word for word in text.split() if "/" not in word and not any(map(str.isdigit, word))]
        wanted = [term for term in terms.of(" ".join(steady)) if term not in cues.STOP][:_MESSAGE_TERMS]
        return len(wanted) > 1 and sum([term in hit.vocabulary for term in wanted]) >= _SAME_ERROR * len(wanted)

    return any(has(_message(line)) for line in errors)


def _message(line: str) -> str:
    after_label = line.partition(": ")[2]
    return after_label if " " in after_label else line
