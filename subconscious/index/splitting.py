"""Cut sessions and notes into passages."""

import re
from collections.abc import Iterator

from subconscious import files
from subconscious.index.passage import Passage
from subconscious.records import SPEAKERS, Turn, clip

OPENERS = ("user", "task")
SIZE = 900
ASKED_SIZE = 500
_CUTS = ("\n\n", "\n", ". ", "。", " ")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.+)")
_BULLET = re.compile(r"[-*+•][ \t]")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\w+:)(.*?)\n---[ \t]*\n", re.S)


def pieces(text: str, size: int = SIZE, best_break: re.Pattern[str] | None = None) -> Iterator[str]:
    """Pieces of at most `size` that add up to `text`, cut at the best kind of break in each one's second half."""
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
    """The passages of one prompt and all that answered it. Actions go with the words that follow them."""
    prompt = turns[0] if turns[0].role == "user" and turns[0].text else None
    found = _of_prompt(prompt) if prompt else []
    current = found[0] if found and found[0].opens else None
    for turn in turns[1:] if prompt else turns:
        is_speech = turn.role in SPEAKERS
        for part, piece in enumerate(pieces(turn.text)):
            line = ("$ " if turn.role == "ran" else "") + piece.strip()
            if current and not is_speech and line in current.clues:
                continue
            if not current or not _fits(line, current.text if is_speech else current.clues):
                found.append(current := _begin(turn, part))
            _add(current, turn, line)
    if prompt and current and not current.asked:
        current.asked = clip(prompt.text, 200)  # The conclusion is found by its question too.
    return found


def _of_prompt(prompt: Turn) -> list[Passage]:
    """A short prompt opens the passage that answers it, and a long one has passages of its own."""
    if len(prompt.text) <= ASKED_SIZE:
        item = _begin(prompt, 0)
        item.asked, item.opens = prompt.text, True
        return [item]
    found = []
    for part, piece in enumerate(pieces(prompt.text)):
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
        item.who, item.text = turn.role, f"{item.text}\n{line}" if item.text else line
    else:
        item.clues = f"{item.clues}\n{line}" if item.clues else line


def sections(text: str, trail: dict[int, str] | None = None) -> Iterator[tuple[str, str]]:
    """A note's (headings, text) by paragraph. A heading with nothing under it is a statement of its own.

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
    """(level, title) for each heading and (0, text) for each paragraph. Each item of a long-winded list is one."""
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
