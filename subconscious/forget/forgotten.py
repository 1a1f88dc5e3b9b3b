"""The forget list: ids and salted hashes, never text. One file per `forget`, so syncing causes no conflicts."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

import msgspec

from subconscious import files
from subconscious.forget import phrases
from subconscious.forget.phrases import Phrase, WordRun
from subconscious.records import Problem, Turn, exchanges, opens_exchange, timestamp
from subconscious.store import sessions
from subconscious.store.archive import Header
from subconscious.store.memories import Memory
from subconscious.store.scope import EVERYWHERE

_NEWER_FIELDS = {"phrases", "within"}


@dataclass
class Entry:
    """What one `forget` removed."""

    items: list[str] = field(default_factory=list)  # ids of turns, memories and note passages
    sessions: list[str] = field(default_factory=list)
    projects: list[str] = field(default_factory=list)  # hashed keys, forgotten up to `time`
    phrases: list[Phrase] = field(default_factory=list)  # Each takes its whole exchange.
    within: list[str] = field(default_factory=list)  # hashed keys of the projects that it concerns; empty for all
    texts: list[WordRun] = field(default_factory=list)  # Each takes single turns. Only 0.1.0 wrote them.
    salt: str = field(default_factory=lambda: os.urandom(16).hex())
    time: str = field(default_factory=timestamp)

    @property
    def name(self) -> str:
        return f"{self.salt[:16]}.json"

    def hash(self, text: str) -> str:
        return phrases.salted_hash(self.salt, text)

    def add_text(self, text: str) -> None:
        self.phrases.append(phrases.make(text, self.salt))

    def concerns(self, keys: Iterable[str]) -> bool:
        return not self.within or any(self.hash(key) in self.within for key in keys)


class Forgotten:
    """The whole forget list, which says what may be kept. `entries` are by their file's name."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self.entries = entries
        self.items = {item for entry in entries.values() for item in entry.items}
        self.sessions = {session for entry in entries.values() for session in entry.sessions}
        self.has_text = any(entry.phrases or entry.texts for entry in entries.values())
        self._projects = [entry for entry in entries.values() if entry.projects]
        self._finders: dict[tuple[str, ...], phrases.Finder] = {}
        self._word_runs = phrases.WordRuns((e.salt, e.time, text) for e in entries.values() for text in e.texts)

    def is_outdated(self) -> bool:
        """Whether something was forgotten since this was loaded."""
        return set(_names()) != self.entries.keys()

    def keeps_out(self, session: str) -> bool:
        """Whether a session was forgotten, or ran switched off."""
        return session in self.sessions or sessions.is_skipped(session)

    def kept(self, turns: list[Turn], header: Header) -> list[Turn]:
        """Return those of a session's archived turns that may stay."""
        if not self.entries:
            return turns
        clean = [exchange for exchange in exchanges(turns) if not self._has_phrase(exchange, header)]
        return [turn for exchange in clean for turn in exchange if not self._covers_alone(turn, header)]

    def admit(self, turns: list[Turn], header: Header, inside: bool = False) -> tuple[list[Turn], bool]:
        """Return those of a transcript's turns that may be archived, and `inside` for the next reading.

        `inside` is whether the reading before ended in a forgotten exchange. Nothing is added to an exchange that has
        lost a turn, since a newer release may find more in it, or give its turns other ids.
        """
        if not self.entries:
            return turns, False
        admitted = []
        for number, exchange in enumerate(exchanges(turns)):
            goes_on = inside and number == 0 and not opens_exchange(exchange[0], None)
            inside = goes_on or any(turn.id in self.items for turn in exchange) or self._has_phrase(exchange, header)
            if not inside:
                uncovered = [turn for turn in exchange if not self._covers_alone(turn, header)]
                admitted += [turn for turn in uncovered if not self._word_runs.was_in(turn.text, turn.time)]
        return admitted, inside

    def covers_turn(self, turn: Turn, header: Header) -> bool:
        """Whether a turn is forgotten by itself. `kept` and `admit` also know the rest of its exchange."""
        return bool(self.entries) and (self._covers_alone(turn, header) or self._has_phrase([turn], header))

    def covers_memory(self, memory: Memory) -> bool:
        return bool(self.entries) and (
            not self.items.isdisjoint([memory.id, *memory.merged])
            or self.covers_source(memory.session, memory.project, memory.date)
            or self.covers_text(memory.all_text, memory.keys)
        )

    def covers_source(self, session: str, keys: list[str], time: str) -> bool:
        return session in self.sessions or any(
            time <= entry.time and entry.hash(key) in entry.projects for entry in self._projects for key in keys
        )

    def covers_text(self, text: str, keys: Sequence[str] = (EVERYWHERE,)) -> bool:
        """`keys` are the text's project's. What every project sees may hold nothing that any of them forgot."""
        return self._finder(keys).is_in(text) or self._word_runs.is_in(text)

    def last_by_id(self, keys: list[str]) -> str:
        """Return when something of this project was last forgotten that only its id keeps out, or nothing."""
        by_id = [entry for entry in self.entries.values() if entry.items and not entry.phrases]
        return max((entry.time for entry in by_id if entry.concerns(keys)), default="")

    def _covers_alone(self, turn: Turn, header: Header) -> bool:
        return (
            turn.id in self.items
            or self.covers_source(header.session, header.keys, turn.time)
            or self._word_runs.is_in(turn.text)
        )

    def _has_phrase(self, exchange: list[Turn], header: Header) -> bool:
        finder = self._finder(header.keys)
        return any(finder.is_in(turn.text) for turn in exchange)

    def _finder(self, keys: Sequence[str]) -> phrases.Finder:
        known_as = tuple(keys)
        if known_as not in self._finders:
            entries = [entry for entry in self.entries.values() if EVERYWHERE in keys or entry.concerns(keys)]
            self._finders[known_as] = phrases.Finder((e.salt, phrase) for e in entries for phrase in e.phrases)
        return self._finders[known_as]


def folder() -> str:
    return files.home("forgotten")


def load() -> Forgotten:
    entries = {}
    for name in _names():
        try:
            entries[name] = _entry(files.read_json(f"{folder()}/{name}"))
        except ValueError:  # Going on without it would bring back what the user wanted gone.
            raise Problem(f"{folder()}/{name} is damaged or from a newer release. Restore or remove it.") from None
    return Forgotten(entries)


def save(entry: Entry) -> None:
    files.write_json(f"{folder()}/{entry.name}", asdict(entry), durable=True)


def _names() -> list[str]:
    return [name for name in files.names(folder()) if name.endswith(".json")]


def _entry(given: dict[str, object]) -> Entry:
    fields = Entry.__annotations__.keys()
    if set(given) not in (set(fields), fields - _NEWER_FIELDS):
        raise ValueError("its fields are not an entry's")
    return msgspec.convert(given, Entry)
