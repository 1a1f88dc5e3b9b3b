"""Read a terminal recording, or any text, as it finally looked on the screen."""

import json
import re

from subconscious.store.cleaning import ANSI

_MOVE = re.compile(r"(\x1b\[\d{0,4}[AFGK]|[\r\n\x08])")


def screen_text(raw: str) -> str:
    """Lines that were redrawn, by a carriage return, a backspace or moving the cursor up, keep their last form."""
    lines, row, column = [list[str]()], 0, 0
    for part in _MOVE.split(_asciicast(raw) or raw):
        if part == "\n":
            row, column = row + 1, 0
            lines += [[]] if row == len(lines) else []
        elif part in ("\r", "\x08"):
            column = 0 if part == "\r" else max(0, column - 1)
        elif _MOVE.fullmatch(part):
            number = int(part[2:-1] or 0)
            if part[-1] == "K":
                del lines[row][column if number == 0 else 0 :]
            else:
                row = row if part[-1] == "G" else max(0, row - max(number, 1))
                column = {"A": column, "F": 0, "G": max(0, number - 1)}[part[-1]]
        elif text := ANSI.sub("", part):
            if column == 0:  # A redrawn line replaces the old one, however short it is.
                lines[row].clear()
            lines[row][column : column + len(text)] = text
            column += len(text)
    return "\n".join("".join(line).rstrip() for line in lines)


def _asciicast(raw: str) -> str:
    """The output in an asciinema file, or nothing if it isn't one."""
    head, _, rest = raw.partition("\n")
    try:
        if not (head.startswith("{") and "version" in json.loads(head)):
            return ""
        events = [json.loads(line) for line in rest.split("\n") if line.startswith("[")]
        return "".join(data for _, kind, data in events if kind == "o")
    except (ValueError, TypeError):
        return ""
