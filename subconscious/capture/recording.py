"""Read a terminal recording, or any text, as it finally looked on the screen.

A real emulator such as pyte is 60 times as slow, drops what `clear` wiped, and wraps long lines, secrets included.
"""

import json
import re

from subconscious.redaction.cleaning import ANSI

_MOVE = re.compile(r"(\x1b\[(?:\d{0,4}[A-GJK]|[\d;]{0,9}[Hf])|[\r\n\x08])")
_WIDEST = 500


class _Screen:
    """A terminal of endless height, so that what scrolled or was cleared away is kept."""

    def __init__(self) -> None:
        self._lines, self._row = [""], 0
        self._line: list[str] = []
        self.column = 0

    def write(self, text: str) -> None:
        if self.column == 0:  # A redrawn line replaces the old one, however short it is.
            self._line.clear()
        self._line += " " * min(self.column - len(self._line), _WIDEST)
        self._line[self.column : self.column + len(text)] = text
        self.column += len(text)

    def down(self, rows: int) -> None:
        self._lines[self._row] = "".join(self._line)
        self._row = min(max(0, self._row + rows), len(self._lines))
        if self._row == len(self._lines):
            self._lines.append("")
        self._line = list(self._lines[self._row])

    def control(self, code: str, argument: str) -> None:
        number = int(argument.partition(";")[0] or 0)
        steps = max(number, 1)
        if code in "ABEF":
            self.down(steps if code in "BE" else -steps)
            self.column = self.column if code in "AB" else 0
        elif code in "CDG":
            self.column = max(0, {"C": self.column + steps, "D": self.column - steps, "G": steps - 1}[code])
        elif code == "K" or (code == "J" and not number):
            del self._line[0 if number else self.column :]
            if code == "J":
                del self._lines[self._row + 1 :]
        elif self._line or self._row + 1 < len(self._lines):  # Where the screen's top was is unknown: go on below.
            self.down(len(self._lines))
            self.column = 0

    def text(self) -> str:
        self.down(0)
        return "\n".join(line.rstrip() for line in self._lines)


def screen_text(raw: str) -> str:
    """Lines that were redrawn, by a carriage return, a backspace or moving the cursor, keep their last form."""
    if "\n" not in raw:  # Then carriage returns are its line ends.
        raw = raw.replace("\r", "\n")
    screen = _Screen()
    for position, part in enumerate(_MOVE.split(_asciicast(raw) or raw)):
        if position % 2 == 0:
            if text := ANSI.sub("", part):
                screen.write(text)
        elif len(part) == 1:
            screen.control({"\n": "E", "\r": "G", "\x08": "D"}[part], "")
        else:
            screen.control(part[-1], part[2:-1])
    return screen.text()


def _asciicast(raw: str) -> str:
    """The output in an asciinema file, or nothing if it isn't one. Its last line may be cut off."""
    head, _, rest = raw.lstrip().partition("\n")
    if not (isinstance(header := _json(head), dict) and "version" in header):
        return ""
    output = []
    for line in rest.split("\n"):
        match _json(line):
            case [_, "o", str(data)]:
                output.append(data)
    return "".join(output)


def _json(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
