"""Cut sessions and notes into passages."""

import itertools
import re
from collections.abc import Iterator

from subconscious import files
from subconscious.index.passage import Passage
from subconscious.records import SPEAKERS, Turn, clip
from subconscious.text import wrappers

SIZE = 900
ASKED_SIZE = 500
_CUTS = ("\n\n", "\n", ". ", "。", " ")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.+)")
_BULLET = re.compile(r"[-*+•][ \t]")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\w+:)(.*?)\n---[ \t]*\n", re.S)


def pieces(text: str, size: int = SIZE, best_break: re.Pattern[str] | None = None) -> Iterator[str]:
    """Cut `text` into pieces of at most `size`, at the best kind of break in each one's second half."""
    start = 0
    while len(text) - start > size:
        end = _break_in(text, start + size // 2, start + size, best_break)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def _break_in(text: str, start: int, end: int, best: re.Pattern[str] | None) -> int:
    if best and (breaks := list(best.finditer(text, start, end))):
        return breaks[-1].end()
    for cut in _CUTS:
        if (found := text.rfind(cut, start, end)) >= 0:
            return found + len(cut)
    return end


def exchange(turns: list[Turn]) -> list[Passage]:
    """Cut one of `records.exchanges` into passages. Whatever the user says, also in a dialog, starts a new one."""
    starts = [at for at, turn in enumerate(turns) if not at or turn.role == "user"]
    return [item for start, end in itertools.pairwise([*starts, len(turns)]) for item in _answered(turns[start:end])]


def _answered(turns: list[Turn]) -> list[Passage]:
    """Cut the user's words and all that answered them. Actions go with the words that follow them."""
    opening, rest = (turns[0], turns[1:]) if turns[0].role == "user" else (None, turns)
    typed, attached = wrappers.split(opening.text) if opening else ("", "")
    found = _of_prompt(opening, typed) if opening and typed else []
    blocks, rest = [turn for turn in rest if turn.role == "attached"], [t for t in rest if t.role != "attached"]
    if found:
        found[0].attached = "\n".join(filter(None, [attached, *(turn.text for turn in blocks)]))
        found[0].turns += [turn.id for turn in blocks]
    current = found[0] if found and found[0].opens else None
    for turn in rest:
        is_speech = turn.role in SPEAKERS
        for part, piece in enumerate(pieces(turn.one_line if turn.role == "ran" else turn.text)):
            line = ("$ " if turn.role == "ran" else "") + piece.strip()
            if current and not is_speech and line in current.clues:
                continue
            if not current or not _fits(line, current.text if is_speech else current.clues):
                found.append(current := _begin(turn, part))
            _add(current, turn, line)
    if typed and current and not current.asked:
        current.asked = clip(typed, 200)  # The conclusion is found by its question too.
    return found


def _of_prompt(prompt: Turn, typed: str) -> list[Passage]:
    """A short prompt opens the passage that answers it, and a long one has passages of its own."""
    if len(typed) <= ASKED_SIZE:
        item = _begin(prompt, 0)
        item.asked, item.opens = typed, True
        return [item]
    found = []
    for part, piece in enumerate(pieces(typed)):
        found.append(item := _begin(prompt, part))
        _add(item, prompt, piece.strip())
    return found


def _begin(turn: Turn, part: int) -> Passage:
    item = Passage(turn.id[:2] + files.checksum(f"{turn.id}/{part}") if part else turn.id[:10], "turn", turn.time)
    item.branch, item.turns = turn.branch, [turn.id]
    return item


def _fits(line: str, held: str) -> bool:
    return not held or len(held) + len(line) <= SIZE


def _add(item: Passage, turn: Turn, line: str) -> None:
    if turn.id not in item.turns:
        item.turns.append(turn.id)
    if turn.role in SPEAKERS:
        item.speaker, item.text = turn.role, f"{item.text}\n{line}" if item.text else line
    else:
        item.clues = f"{item.clues}\n{line}" if item.clues else line


def sections(text: str, trail: dict[int, str] | None = None) -> Iterator[tuple[str, str]]:
    """Yield a note's (headings, text) by paragraph. A heading with nothing under it is a statement of its own.

    `trail` has the headings that are open, by level. It is kept up to date, for going on with more text.
    """
    trail = {} if trail is None else trail
    blocks = list(_blocks(text))
    for (level, body), (next_level, _) in zip(blocks, [*blocks[1:], (1, "")], strict=False):
        for inner in [inner for inner in trail if 0 < level <= inner]:
            del trail[inner]
        if level and not 0 < next_level <= level:
            trail[level] = body
        else:
            headings = clip(" > ".join(trail.values()), 300)
            yield from ((headings, piece.strip()) for piece in pieces(body) if piece.strip())


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Yield (level, title) for a heading, and (0, text) for a paragraph or an item of a long-winded list."""
    if front := _FRONT_MATTER.match(text):
        text = f"{front[1]}\n\n{text[front.end() :]}"
    lines: list[str] = []
    fenced = False
    for line in map(str.rstrip, text.split("\n")):
        fence = line.lstrip().startswith(("```", "~~~"))
        fenced ^= fence
        heading = None if fenced or fence else _HEADING.match(line)
        if fenced or fence:
            lines.append(line)
        elif len(lines) == 1 and len(line) > 2 and line[0] in "=-" and not line.strip(line[0]):
            yield 1 + (line[0] == "-"), lines.pop()
        elif line or not (lines and lines[-1].endswith(":")):  # A colon leads on to the next paragraph.
            new_item = lines and _BULLET.match(line) and _BULLET.match(lines[0]) and len(lines[0]) > 50
            if lines and (heading or new_item or not line):
                yield 0, "\n".join(lines)
                lines = []
            if heading:
                yield len(heading[1]), heading[2].removesuffix(" " + heading[1])
            elif line:
                lines.append(line)
    if lines:
        yield 0, "\n".join(lines)
