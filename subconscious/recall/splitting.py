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
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]")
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
    """A note's (headings, text) by paragraph. Each item of a plain list stands alone."""
    if front := _FRONT_MATTER.match(text):
        text = f"{front[1]}\n\n{text[front.end() :]}"
    trail: dict[int, str] = {}
    block: list[str] = []
    fenced = False

    def flush() -> Iterator[tuple[str, str]]:
        headings = clip(" > ".join(list(trail.values())[-2:]), 200)
        yield from ((headings, piece.strip()) for piece in pieces("\n".join(block)) if piece.strip())
        block.clear()

    for raw in text.split("\n"):
        line = raw.rstrip()
        leads_on = bool(block) and block[-1].endswith(":")
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
            block.append(line)
        elif fenced:
            block.append(line)
        elif heading := _HEADING.match(line):
            yield from flush()
            trail = {level: title for level, title in trail.items() if level < len(heading[1])}
            trail[len(heading[1])] = heading[2].rstrip("# ")
        elif len(block) == 1 and len(line) > 2 and not line.strip(line[0]) and line[0] in "=-":
            trail = {**({1: trail[1]} if line[0] == "-" and 1 in trail else {}), 1 + (line[0] == "-"): block.pop()}
        elif not line:
            yield from () if leads_on else flush()
        else:
            if line[0] in "-*+•" and _BULLET.match(line) and block and _BULLET.match(block[0]) and len(block[0]) > 50:
                yield from flush()
            block.append(line)
    yield from flush()
