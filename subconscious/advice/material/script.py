"""Turns as lines for the model: one line each, so that no text can pose as another speaker's."""

import itertools
from typing import NamedTuple

from subconscious.advice.material import claims
from subconscious.records import SPEAKERS, Turn, clip
from subconscious.shell import commandline
from subconscious.text import cues, sentences

_LEAST_CHARS = 160
_ACTION_CHARS = 300


class Line(NamedTuple):
    turn: Turn
    text: str

    def __str__(self) -> str:
        return f"{self.turn.role}: {self.text}"


def fit(turns: list[Turn], each: int, total: int) -> list[Line]:
    """About `total` characters. Asides go first, then long turns are shortened, and only then are old ones left out."""
    lines = _lines(turns, each)
    if _size(lines) > total:
        turns = _without_asides(turns)
        lines = _lines(turns, each)
    while _size(lines) > total and each > _LEAST_CHARS:
        each = max(_LEAST_CHARS, each * 3 // 4)
        lines = _lines(turns, each)
    return _latest(lines, total)


def text(lines: list[Line]) -> str:
    return "\n".join(map(str, lines))


def _lines(turns: list[Turn], each: int) -> list[Line]:
    return [
        Line(
            turn,
            claims.condense(turn.text, each) if turn.role in SPEAKERS else clip(turn.text, min(each, _ACTION_CHARS)),
        )
        for turn in turns
    ]


def _size(lines: list[Line]) -> int:
    return sum(len(str(line)) + 1 for line in lines)


def _without_asides(turns: list[Turn]) -> list[Turn]:
    """Without looks around, announcements of the next step, and all but the last of equal actions."""
    last = {turn.text: turn for turn in turns}
    kept = []
    for turn, following in zip(turns, [*turns[1:], None], strict=True):
        went_wrong = following is not None and following.role in ("error", "refused")
        is_repeat = turn.role in ("ran", "file") and last[turn.text] is not turn
        if went_wrong or not (is_repeat or _is_aside(turn)):
            kept.append(turn)
    return kept


def _is_aside(turn: Turn) -> bool:
    if turn.role == "ran":
        return not commandline.work(turn.text)
    if turn.role == "file":
        return not turn.edited
    return turn.role == "assistant" and all(map(cues.is_narration, sentences.split(turn.text[:1000])))


def _latest(lines: list[Line], total: int) -> list[Line]:
    """However much the agent did since, the user's latest words keep up to a third of the room."""
    kept = set(_last_within([line for line in lines if line.turn.role == "user"], total // 3))
    kept.update(_last_within([line for line in lines if line not in kept], total - _size(list(kept))))
    return [line for line in lines if line in kept] or lines[-1:]


def _last_within(lines: list[Line], room: int) -> list[Line]:
    sizes = itertools.accumulate(len(str(line)) + 1 for line in reversed(lines))
    return lines[len(lines) - sum(size <= room for size in sizes) :]
