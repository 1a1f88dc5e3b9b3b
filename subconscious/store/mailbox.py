"""The note and the flag that wait, in the cache, for a session's next prompt or tool result."""

from __future__ import annotations

import os
import time

from subconscious import files, locks, state
from subconscious.records import Record, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from subconscious.settings import Settings

    Kind = TypeVar("Kind", bound="Letter")


class Letter(Record):
    """A note or a flag. Its `label` and `text` are for the agent."""

    FILE = ""
    LIFE_S = 0

    def __init__(self, label: str = "", text: str = "") -> None:
        self.label = label
        self.text = text
        self.written = 0.0


class Note(Letter):
    FILE = "note.json"
    LIFE_S = 3600

    def __init__(self, label: str = "", text: str = "") -> None:
        super().__init__(label, text)
        self.ids: list[str] = []  # of its sources
        self.facts: list[str] = []  # those ids, and a mark for what it adds to them
        self.prompt = 0  # the number of the prompt that it is for; 0 if that had been replied to


class Flag(Letter):
    FILE = "flag.json"
    LIFE_S = 86400

    def __init__(self, label: str = "", text: str = "", message: str = "") -> None:
        super().__init__(label, text)
        self.message = message
        self.chip = f"💭 {message}"  # The pi extension reads this from the file.


def address(cwd: str, session: str) -> str:
    import hashlib  # The prompt hook finds the address in the session's state.

    return f"{hashlib.sha256(os.fsencode(cwd)).hexdigest()}/{files.safe_name(session)}"


class Mailbox:
    def __init__(self, settings: Settings, address: str) -> None:
        self._folder = f"{settings.cache_dir}/{address}"

    def path(self, name: str) -> str:
        return f"{self._folder}/{name}"

    def has_mail(self) -> bool:
        return any(os.path.exists(self.path(kind.FILE)) for kind in (Note, Flag))

    def post(self, letter: Letter, started: float) -> bool:
        """Post a letter, unless a run that started later has posted one, taken or not. Tell whether it was posted."""
        target = self.path(letter.FILE)
        with locks.Held(state.TALLY):
            if started < files.read_json(target + ".newest").get("started", 0) <= time.time():
                return False
            files.write_json(target + ".newest", {"started": started})
            letter.written = time.time()
            files.write_json(target, letter)
        return True

    def take(self, kind: type[Kind]) -> Kind | None:
        """Renaming first hands each letter to one prompt, with no lock to wait for."""
        source = self.path(kind.FILE)
        taken = f"{source}.{os.getpid()}"
        try:
            os.rename(source, taken)
        except OSError:
            return None
        letter, modified = kind.of(files.read_json(taken)), files.stamp(taken).modified
        files.remove(taken)
        return letter if within(letter.written, kind.LIFE_S) and within(modified, kind.LIFE_S) else None


def sweep(settings: Settings, *, everything: bool = False) -> None:
    for name in files.names(settings.cache_dir):
        folder = f"{settings.cache_dir}/{name}"
        if len(name) != 64 or name.strip("0123456789abcdef"):
            continue
        try:
            for session in files.names(folder):
                if everything or not within(os.stat(f"{folder}/{session}").st_mtime, Flag.LIFE_S):
                    files.remove(f"{folder}/{session}")
            os.rmdir(folder)
        except OSError:
            continue  # Still in use.
