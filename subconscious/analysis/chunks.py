"""Shorten the agent's work in a session, and split what is left at the most natural boundary in reach."""

import itertools
import re
from collections.abc import Iterator

from subconscious.index import splitting
from subconscious.records import Turn, clip, exchanges
from subconscious.shell import commandline
from subconscious.text import cues, sentences

_COMMAND = r"(?:[^\s$#%]{1,80} ?)?[$❯] \S"  # A shell's prompt, in a recording or a paste.
_BEFORE_A_COMMAND = re.compile(rf"\n(?={_COMMAND})")
_LABEL_CHARS = len("assistant: \n")

_WHOLE_CHARS = 2000  # A session this short is sent as it is.
_TYPED_CHARS = 8000  # A longer message is mostly pasted.
_PASTE_ENDS_CHARS, _PASTE_RULES_CHARS = 1400, 600
_ENDING_CHARS, _ANSWER_CHARS, _REPORT_CHARS, _STEP_CHARS, _COMMAND_CHARS = 400, 260, 170, 120, 160
_MOST_FAILURES, _MOST_COMMANDS = 1, 2  # in one exchange


def abridged(turns: list[Turn]) -> list[Turn]:
    """Leave out the routine of the agent's work, which is most of a session and gives few memories.

    What the user typed stays whole. So does a document, and a session in which the agent only talked.
    """
    if sum(map(_length, turns)) <= _WHOLE_CHARS or not any(turn.role in ("ran", "file") for turn in turns):
        return turns
    seen, found = set[str](), exchanges(turns)
    return [turn for exchange in found for turn in _abridge(exchange, seen, is_last=exchange is found[-1])]


def _abridge(exchange: list[Turn], seen: set[str], *, is_last: bool) -> Iterator[Turn]:
    """Keep the closing reply, setbacks with what led to them and followed, and each kind of command the first time."""
    roles = [turn.role for turn in exchange]
    failures = [at for at, role in enumerate(roles) if role == "error"][:_MOST_FAILURES]
    near = {at + step for at in failures for step in (-1, 0, 1, 2)}
    near |= {at + step for at, role in enumerate(roles) if role == "refused" for step in (-1, 0)}
    closing = max((at for at, role in enumerate(roles) if role == "assistant"), default=-1)
    closing_chars = _ENDING_CHARS if is_last else _REPORT_CHARS if "ran" in roles or "file" in roles else _ANSWER_CHARS
    commands = 0
    for at, turn in enumerate(exchange):
        if turn.role == "user":
            yield _without_paste(turn)
        elif turn.role == "document":
            yield turn
        elif at == closing:
            yield _cut(turn, closing_chars)
        elif turn.role in ("plan", "task", "question"):
            yield _cut(turn, _ENDING_CHARS)
        elif at in near:
            yield _cut(turn, _STEP_CHARS)
        elif commands < _MOST_COMMANDS and not (kinds := _kinds(turn)) <= seen:
            seen |= kinds
            commands += 1
            yield turn


def _kinds(turn: Turn) -> set[str]:
    """Name what a command does, such as `npm test`. One that only reads, or is too long to reuse, has no name."""
    calls = commandline.work(turn.text) if turn.role == "ran" and len(turn.text) <= _COMMAND_CHARS else []
    return {" ".join(call.without_message()[:2]) for call in calls}


def _without_paste(message: Turn) -> Turn:
    """Keep the ends of a very long message, where people type, and the sentences between that sound like rules."""
    text, half = message.text, _PASTE_ENDS_CHARS // 2
    if len(text) <= _TYPED_CHARS:
        return message
    said = list(sentences.split(text))
    ends = list(itertools.accumulate(map(len, said)))
    kept, room = [], _PASTE_RULES_CHARS
    for sentence, end in zip(said, ends, strict=True):
        if end - len(sentence) < half or end > ends[-1] - half:
            kept.append(_ends(sentence, _PASTE_ENDS_CHARS))
        elif len(sentence) <= room and sentences.is_prose(sentence) and cues.STANDING.is_in(sentence):
            kept.append(sentence)
            room -= len(sentence)
        elif kept[-1] != "…":
            kept.append("…")
    return _with_text(message, "\n".join(kept))


def _cut(turn: Turn, limit: int) -> Turn:
    return _with_text(turn, _ends(turn.one_line, limit))


def _ends(text: str, limit: int) -> str:
    """Keep a text's two ends: a reply opens with its result, and closes with what is open."""
    return text if len(text) <= limit else f"{clip(text, limit // 2)} {text[-limit // 2 :].split(' ', 1)[-1]}"


def _with_text(turn: Turn, text: str) -> Turn:
    return Turn(turn.id, turn.time, turn.role, text, turn.branch, passed=turn.passed)


def split(turns: list[Turn], size: int) -> Iterator[list[Turn]]:
    """Yield runs of turns whose rendering fits in `size`. A turn that is too long comes as several, with its id."""
    chunk: list[Turn] = []
    used = 0
    for turn in turns:
        for text in parts(turn.text, size - _LABEL_CHARS):
            part = _with_text(turn, text)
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
