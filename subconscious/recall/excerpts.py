"""The few sentences of a passage that carry its conclusion and the reason."""

from __future__ import annotations

from subconscious.records import clip, without_bold
from subconscious.text import cues, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.recall.query import Query

_ASKED_CHARS = 140
_NARRATION = (
    "let me ",
    "now let me ",
    "first, let me ",
    "now let's ",
    "let's see",
    "let's check",
    "now i'll ",
    "now i need",
)
_INTENT = ("now ", "i'll ", "let's ", "i need to ", "next", "first")
_FILLER = (
    "done",
    "perfect",
    "great",
    "excellent",
    "got it",
    "good",
    "ok",
    "okay",
    "aha",
    "found it",
    "i see the issue",
)


def sentences(text: str) -> list[str]:
    """Without Markdown's decoration."""
    if "**" in text:
        text = "\n".join(map(without_bold, text.split("\n")))
    for mark in (". ", "? ", "! ", "。"):
        text = text.replace(mark, mark + "\n")
    lines = [line.strip() for line in text.split("\n") if not _is_decoration(line)]
    return [line.lstrip("# ") if line.startswith("##") else line for line in lines]


def _is_decoration(line: str) -> bool:
    """A rule, a fence, or the number before an item of a list. "8080." is an answer."""
    bare = line.strip().strip("-=_*|#✅ ")
    is_number = len(bare) <= 3 and line.endswith(". ") and bare[:-1].isdigit()
    return not bare or is_number or (bare.startswith("```") and "`" not in bare.lstrip("`"))


def substance(item: Passage) -> str:
    """Its text, without an agent's announcements of its next step."""
    if item.kind != "turn" or item.speaker == "user":
        return item.with_reason
    return "\n".join([part for part in sentences(item.text) if not is_narration(part)])


def is_prose(text: str) -> bool:
    """Rather than a line of a log, a table or code."""
    start = text.lstrip()[:300]
    letters = sum(map(str.isalpha, start)) + start.count(" ") - start.count("  ")
    return letters >= 0.8 * len(start) > 0 and not start.startswith(("at ", "|", "[", "{", "$"))


def headline(item: Passage, shown: str) -> str:
    """The fact in an excerpt, rather than the old prompt that led to it."""
    asked, _, answer = shown.partition(" → ") if item.opens else ("", "", shown)
    return answer if len(answer) >= min(30, len(asked) / 2) else asked


def excerpt(item: Passage, query: Query, limit: int) -> str:
    """Empty if the passage is nothing but an agent announcing its next step."""
    if item.kind != "turn":
        return (f"{clip(item.asked, 80)}: " if item.asked else "") + _best(sentences(item.with_reason), query, limit)
    said = sentences(substance(item))
    if not item.opens:
        return _best(said, query, limit)
    answer = _best(said, query, limit)
    # When the reply only acknowledges, the fact is in what the user said.
    asked = _best(sentences(item.asked), query, max(_ASKED_CHARS, limit + 100 - len(answer)))
    return f"{asked.replace('→', '->')} → {answer}" if answer else asked


def is_narration(sentence: str) -> bool:
    lowered = sentence.lower()
    announces = lowered.startswith(_NARRATION) or (lowered.startswith(_INTENT) and lowered.endswith(":"))
    return announces or lowered.rstrip(".!:") in _FILLER


def _best(parts: list[str], query: Query, limit: int) -> str:
    """The best run of whole sentences, and then the best of the rest if there is room."""
    if sum(map(len, parts)) + len(parts) <= limit:
        return _joined(parts)
    values = [_value(part, query) for part in parts]
    parts = [_window(part, query, limit) for part in parts]
    # The sentence after the one that matched is often the fix or the reason.
    values = [value + 0.4 * before for value, before in zip(values, [0.0, *values], strict=False)]
    first = last = max(range(len(parts)), key=values.__getitem__)
    room = limit - len(parts[first])
    while beside := [at for at in (last + 1, first - 1) if 0 <= at < len(parts) and len(parts[at]) < room]:
        at = max(beside, key=values.__getitem__)
        first, last, room = min(first, at), max(last, at), room - len(parts[at]) - 1
    text = _joined(parts[first : last + 1])
    rest = [at for at in range(len(parts)) if not first <= at <= last and 25 < len(parts[at]) < room and values[at] > 3]
    if rest:
        at = max(rest, key=values.__getitem__)
        return f"{parts[at]} … {text}" if at < first else f"{text} … {parts[at]}"
    return text


def _joined(parts: list[str]) -> str:
    return " ".join(parts).replace("。 ", "。")


def _window(sentence: str, query: Query, limit: int) -> str:
    """Of one overlong sentence, the stretch that holds the match."""
    if len(sentence) <= limit:
        return sentence
    starts = range(0, len(sentence) - limit // 2, limit // 2)
    start = max(starts, key=lambda at: _value(sentence[at : at + limit], query))
    return ("…" if start else "") + clip(sentence[start:], limit)


def _value(sentence: str, query: Query) -> float:
    found = set(terms.of(sentence))
    matched: float = sum([query.weights.get(query.stands_for.get(term, term), 0) for term in found]) ** 0.7
    concluding = min(len(found & cues.CONCLUDING) + len(found & cues.CHANGING), 2)
    exact = 3 if any(mark in sentence for mark in "_=`(") else 1.5 * any(digit in sentence for digit in "0123456789")
    return matched + 1.5 * concluding + exact
