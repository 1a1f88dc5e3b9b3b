"""Split a long session for the model, at the most natural boundary in reach. No text is lost."""

import re
from collections.abc import Iterator

from subconscious.index import splitting
from subconscious.records import Turn
from subconscious.text import cues

_COMMAND = r"(?:[^\s$#%]{1,80} ?)?[$❯] \S"  # A shell's prompt, in a recording or a paste.
_BEFORE_A_COMMAND = re.compile(rf"\n(?={_COMMAND})")
_LABEL_CHARS = len("assistant: \n")


def split(turns: list[Turn], size: int) -> Iterator[list[Turn]]:
    """Yield runs of turns whose rendering fits in `size`. A turn that is too long comes as several, with its id."""
    chunk: list[Turn] = []
    used = 0
    for turn in turns:
        for text in parts(turn.text, size - _LABEL_CHARS):
            part = Turn(turn.id, turn.time, turn.role, text, turn.branch, passed=turn.passed)
            while used + _length(part) > size:
                cut = _best_cut([*chunk, part], size)
                yield chunk[:cut]
                chunk = chunk[cut:]
                used = sum(map(_length, chunk))
            chunk.append(part)
            used += _length(part)
    if chunk:
        yield chunk


def parts(text: str, size: int) -> Iterator[str]:
    """Cut a text into parts that end before a command if one is in reach, or else after a paragraph."""
    return splitting.pieces(text, size, _BEFORE_A_COMMAND)


def render(chunk: list[Turn]) -> str:
    """Write one line a turn, so that quoted output can't pose as the user."""
    return "".join(f"{turn.role}: {turn.one_line}\n" for turn in chunk)


def _length(turn: Turn) -> int:
    return len(turn.text) + _LABEL_CHARS


def _best_cut(turns: list[Turn], size: int) -> int:
    """Find the strongest boundary in the second half, and the latest of its kind."""
    best, used = (0, len(turns) - 1), 0
    for position in range(1, len(turns)):
        used += _length(turns[position - 1])
        if used >= size // 2:
            best = max(best, (_strength(turns[position - 1], turns[position]), position))
    return best[1]


def _strength(before: Turn, after: Turn) -> int:
    if after.role == "user" and after.id != before.id:
        return 4 if cues.NEW_TASK.opens(after.text) else 3
    if after.role == "error":
        return 0  # It belongs with its command.
    return 2 if before.role in ("ran", "file", "error") or re.match(_COMMAND, after.text) else 1
