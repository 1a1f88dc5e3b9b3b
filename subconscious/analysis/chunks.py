"""Shorten the agent's work in a session, and split what is left at the most natural boundary in reach."""

import os
import re
from collections.abc import Iterator

from subconscious.index import splitting
from subconscious.records import Turn, clip, exchanges
from subconscious.shell import commandline
from subconscious.text import cues

_COMMAND = r"(?:[^\s$#%]{1,80} ?)?[$❯] \S"  # A shell's prompt, in a recording or a paste.
_BEFORE_A_COMMAND = re.compile(rf"\n(?={_COMMAND})")
_LABEL_CHARS = len("assistant: \n")

_WHOLE_CHARS = 4000  # A session this short is sent as it is.
_ANSWER_CHARS, _REPORT_CHARS, _STEP_CHARS = 1500, 500, 200
_MOST_STEPS = 6  # of each kind in one exchange


def abridged(turns: list[Turn]) -> list[Turn]:
    """Leave out the routine of the agent's work, which is most of a session and gives few memories.

    What the user said stays whole. So does a document, and a session in which the agent only talked.
    """
    if sum(map(_length, turns)) <= _WHOLE_CHARS or not any(turn.role in ("ran", "file") for turn in turns):
        return turns
    seen = set[str]()
    return [turn for exchange in exchanges(turns) for turn in _abridge(exchange, seen)]


def _abridge(exchange: list[Turn], seen: set[str]) -> Iterator[Turn]:
    """Keep the closing reply, failures with what followed them, and each kind of command and edit the first time."""
    roles = [turn.role for turn in exchange]
    failures = [at for at, role in enumerate(roles) if role == "error"][:_MOST_STEPS]
    setbacks = failures + [at for at, role in enumerate(roles) if role == "refused"]
    near = {at + step for at in setbacks for step in (-1, 0, 1, 2)}
    closing = max((at for at, role in enumerate(roles) if role == "assistant"), default=-1)
    steps = {"ran": 0, "file": 0}
    for at, turn in enumerate(exchange):
        if turn.role in ("user", "document", "question"):
            yield turn
        elif at == closing:
            yield _cut(turn, _REPORT_CHARS if "ran" in roles or "file" in roles else _ANSWER_CHARS)
        elif turn.role in ("plan", "task"):
            yield _cut(turn, _ANSWER_CHARS)
        elif at in near:
            yield _cut(turn, _STEP_CHARS)
        elif turn.role in steps and steps[turn.role] < _MOST_STEPS and not (kinds := _kinds(turn)) <= seen:
            seen |= kinds
            steps[turn.role] += 1
            yield _cut(turn, _STEP_CHARS)


def _kinds(action: Turn) -> set[str]:
    """Name what an action does, such as `npm test` or an edit in some folder. One that only reads has no name."""
    if action.role == "file":
        return {os.path.dirname(action.edited)} if action.edited else set()
    return {" ".join(call.without_message()[:2]) for call in commandline.work(action.text)}


def _cut(turn: Turn, limit: int) -> Turn:
    """Keep a turn's two ends: a reply opens with its result, and closes with what is open."""
    text = turn.one_line
    if len(text) > limit:
        text = f"{clip(text, limit * 2 // 3)} {text[-limit // 3 :].split(' ', 1)[-1]}"
    return Turn(turn.id, turn.time, turn.role, text, turn.branch, passed=turn.passed)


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
