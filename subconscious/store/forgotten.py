"""The forget list: ids and salted hashes, never text. One file per `forget`, so syncing causes no conflicts."""

import hashlib
import re
import secrets
import unicodedata
import zlib
from dataclasses import asdict, dataclass, field

import msgspec

from subconscious import files
from subconscious.records import Problem, Turn, timestamp
from subconscious.store.archive import Header
from subconscious.store.memories import Memory

# Scripts written without spaces count one character as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")


@dataclass
class Entry:
    """`items` are ids of turns, memories and note passages; `projects` are hashed keys, forgotten up to `time`."""

    items: list[str] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    projects: list[str] = field(default_factory=list)
    texts: list[tuple[int, int, str]] = field(default_factory=list)
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    time: str = field(default_factory=timestamp)

    def hash(self, text: str) -> str:
        return hashlib.sha256(f"{self.salt}{text}".encode(errors="replace")).hexdigest()

    def add_text(self, text: str) -> None:
        """Its length in words, 10 bits of its first word to skip most places, and its hash."""
        found = words(text)
        self.texts.append((len(found), _hint(found[0]), self.hash(" ".join(found))))


class Forgotten:
    """`literal` is text that is being forgotten right now, which can also be found inside longer words."""

    def __init__(self, entries: dict[str, Entry], literal: str = "") -> None:
        self.entries = entries
        self.items = {item for entry in entries.values() for item in entry.items}
        self.sessions = {session for entry in entries.values() for session in entry.sessions}
        self._projects = [entry for entry in entries.values() if entry.projects]
        self._texts: dict[int, list[tuple[int, str, Entry]]] = {}
        for entry in entries.values():
            for length, hint, hashed in entry.texts:
                self._texts.setdefault(hint, []).append((length, hashed, entry))
        self._literal = _fold(literal)

    def is_outdated(self) -> bool:
        """Whether something was forgotten since this was loaded."""
        return set(_names()) != self.entries.keys()

    def covers_turn(self, turn: Turn, header: Header) -> bool:
        return bool(self.entries) and (
            turn.id in self.items
            or self.covers_source(header.session, header.keys, turn.time)
            or self.covers_text(turn.text)
        )

    def covers_memory(self, memory: Memory) -> bool:
        return bool(self.entries) and (
            memory.id in self.items
            or self.covers_source(memory.session, memory.project, memory.date)
            or self.covers_text(memory.all_text)
        )

    def covers_source(self, session: str, keys: list[str], time: str) -> bool:
        return session in self.sessions or any(
            time <= entry.time and entry.hash(key) in entry.projects for entry in self._projects for key in keys
        )

    def covers_text(self, text: str) -> bool:
        if self._literal and self._literal in _fold(text):
            return True
        if not self._texts:
            return False
        found = words(text)
        starts = {word: texts for word in set(found) if (texts := self._texts.get(_hint(word)))}
        return bool(starts) and any(
            entry.hash(" ".join(found[position : position + length])) == hashed
            for position, word in enumerate(found)
            if word in starts
            for length, hashed, entry in starts[word]
        )


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def folder() -> str:
    return files.home("forgotten")


def load(literal: str = "") -> Forgotten:
    entries = {}
    for name in _names():
        try:
            entries[name] = _entry(files.read_json(f"{folder()}/{name}"))
        except ValueError:  # Going on without it would bring back what the user wanted gone.
            raise Problem(f"{folder()}/{name} is damaged or from a newer release. Restore or remove it.") from None
    return Forgotten(entries, literal)


def save(entry: Entry) -> None:
    files.write_json(f"{folder()}/{entry.salt[:16]}.json", asdict(entry), durable=True)


def _names() -> list[str]:
    return [name for name in files.names(folder()) if name.endswith(".json")]


def _entry(given: dict[str, object]) -> Entry:
    if given.keys() != Entry.__annotations__.keys():
        raise ValueError("its fields are not an entry's")
    return msgspec.convert(given, Entry)


def _hint(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) & 1023


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
