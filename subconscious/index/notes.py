"""The passages of a note file. When a long one only grows, as a journal does, just its end is read again."""

import os
import stat

from subconscious import files
from subconscious.forget.forgotten import Forgotten
from subconscious.index import splitting
from subconscious.index.manifest import Entry, NoteStart
from subconscious.index.passage import Passage
from subconscious.records import Problem
from subconscious.redaction import cleaning, redactor
from subconscious.redaction.echoes import Echoes
from subconscious.settings import Settings
from subconscious.store import archive

MAX_BYTES = 20_000_000
_LONG_CHARS = 100_000
_END_CHARS = 4000  # This much is always read again: a secret or a paragraph may go on in what is added.


def load(entry: Entry, old: Entry | None, settings: Settings, forgotten: Forgotten) -> tuple[int, list[Passage]]:
    """Return a position and the passages from there on, and set `entry.start`."""
    text = _read(entry.path)
    start = old.start if old and old.start and files.checksum(text[: old.start.chars]) == old.start.seal else None
    found = _Reading(entry, text, start, settings, forgotten) if start else None
    if not found or found.names_a_new_secret:  # What came before may hold it bare.
        found = _Reading(entry, text, None, settings, forgotten)
    entry.start = found.new_start
    return found.first, found.passages


class _Reading:
    """One reading covers a note's text after `start`, or all of it."""

    def __init__(self, entry: Entry, text: str, start: NoteStart | None, settings: Settings, hidden: Forgotten) -> None:
        self._entry, self._hidden = entry, hidden
        start = start or NoteStart(first_stamp=entry.stamp)
        self._stamp, self._trail, self.first = start.first_stamp, dict(start.headings), start.passages
        cut = _settled_length(text, start.chars)
        echoes = Echoes(list(start.secrets))
        parts = [cleaning.plain(text[start.chars : cut]), cleaning.plain(text[cut:])]
        settled, end = redactor.redact_cleaned(parts, settings, echoes)
        self.names_a_new_secret = echoes.secrets != start.secrets
        self.passages = self._split(settled)
        count = self.first + len(self.passages)
        seal = files.checksum(text[:cut])
        self.new_start = NoteStart(self._stamp, cut, seal, count, dict(self._trail), echoes.secrets) if cut else None
        self.passages += self._split(end)

    def _split(self, text: str) -> list[Passage]:
        entry, found = self._entry, []
        title = cleaning.plain(os.path.basename(entry.path))
        for headings, body in splitting.sections(text, self._trail):
            name = "n" + archive.make_id(f"{headings}\0{' '.join(body.split())}")[:10]
            if name not in self._hidden.items and not self._hidden.covers_text(f"{headings}\n{body}", entry.keys):
                found.append(item := Passage(name, "note", entry.last, text=body))
                item.title, item.asked, item.stamp = title, headings, self._stamp
        return found


def _read(path: str) -> str:
    info = os.stat(path)
    if not stat.S_ISREG(info.st_mode) or info.st_size > MAX_BYTES:
        raise Problem(f"{path} is left out: it is not a plain file of at most {MAX_BYTES // 10**6} MB.")
    text = files.read_text(path)
    if "\0" in text:
        raise Problem(f"{path} is left out: it is not UTF-8 text. Save it as UTF-8.")
    return text


def _settled_length(text: str, known: int) -> int:
    """Find a break near the end where no code block, private section or key is open, or else give `known`."""
    if len(text) < _LONG_CHARS:
        return known
    window = (max(known, len(text) - 3 * _END_CHARS), len(text) - _END_CHARS)
    cut = text.rfind("\n\n", *window) + 1 or text.rfind("\n", *window) + 1
    added = text[known:cut]
    is_open = added.count("```") % 2 or added.count("~~~") % 2 or "PRIVATE KEY" in added[-25_000:]
    is_heading = added.rstrip().rpartition("\n")[2].startswith("#")
    return cut if added and not is_open and not is_heading and cleaning.plain(added + "\n.").endswith(".") else known
