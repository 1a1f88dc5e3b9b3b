"""Cut sessions and notes into passages."""

import re
from collections.abc import Iterator
from typing import Any

from subconscious import files
from subconscious.records import SPEAKERS, Turn, clip

SIZE = 900
ASKED_SIZE = 500
CLUES_SIZE = 900
_CUTS = ("\n\n", "\n", ". ", "。", " ")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.+)")
_BULLET = re.compile(r"[-*+•][ \t]")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\w+:)(.*?)\n---[ \t]*\n", re.S)


def pieces(text: str, size: int = SIZE, cuts: tuple[str, ...] = _CUTS) -> Iterator[str]:
    """Pieces of at most `size` that add up to `text`, cut at the best kind of break in each one's second half."""
    start = 0
    while len(text) - start > size:
        ends = (found + len(cut) for cut in cuts if (found := text.rfind(cut, start + size // 2, start + size)) >= 0)
        end = next(ends, start + size)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def exchange(turns: list[Turn]) -> list[dict[str, Any]]:
    """Passage fields for one prompt and all that answered it. Actions go with the words that follow them."""
    prompt = turns[0] if turns[0].role == "user" else None
    found: list[dict[str, Any]] = []

    def begin(turn: Turn, part: int, **fields: object) -> dict[str, Any]:
        name = turn.id[:10] if not part else turn.id[:2] + files.checksum(f"{turn.id}/{part}")
        found.append({"id": name, "time": turn.time, "branch": turn.branch, "turns": turn.id, "text": "", "clues": ""})
        found[-1].update(fields)
        return found[-1]

    current = None
    if prompt and len(prompt.text) <= ASKED_SIZE:
        current = begin(prompt, 0, asked=prompt.text, opens=True)
    elif prompt:
        for part, piece in enumerate(pieces(prompt.text)):
            begin(prompt, part, who="user", text=piece.strip())
    for turn in turns[1:] if prompt else turns:
        field, size = ("text", SIZE) if turn.role in SPEAKERS else ("clues", CLUES_SIZE)
        for part, piece in enumerate(pieces(turn.text)):
            line = ("$ " if turn.role == "ran" else "") + piece.strip()
            if field == "clues" and current and line in current["clues"]:
                continue
            if not current or (current[field] and len(current[field]) + len(line) > size):
                current = begin(turn, part)
            elif turn.id not in current["turns"]:
                current["turns"] += " " + turn.id
            current[field] = f"{current[field]}\n{line}" if current[field] else line
            if field == "text":
                current["who"] = turn.role
    if prompt and current:
        current.setdefault("asked", clip(prompt.text, 200))  # The conclusion is found by its question too.
    return found


def sections(text: str) -> Iterator[tuple[str, str]]:
    """A note's (headings, text) by paragraph. A heading with nothing under it is a statement of its own."""
    trail: dict[int, str] = {}
    blocks = list(_blocks(text))
    for (level, body), (next_level, _) in zip(blocks, [*blocks[1:], (1, "")], strict=False):
        if level:
            trail = {outer: title for outer, title in trail.items() if outer < level}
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
