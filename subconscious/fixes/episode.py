"""One failure, and what came of it."""

from __future__ import annotations

from subconscious.records import Record

CHANGED, STEP, EXPLAINED = "changed", "step", "explained"
EDITED, OPEN = "edited", "open"
FIXED = (CHANGED, STEP, EXPLAINED)


class Episode(Record):
    def __init__(self) -> None:
        self.id = ""  # of the command's turn
        self.time = ""
        self.session = ""
        self.agent = ""
        self.project_keys: list[str] = []
        self.places: list[str] = []
        self.command = ""
        self.error = ""  # its most telling line
        self.keys: list[list[str]] = []  # of each telling line
        self.outcome = OPEN
        self.fix: list[str] = []  # the changed command, or the steps after which the same one passed
        self.change = ""  # what the fix adds, by which two episodes are seen to share it
        self.tried: list[str] = []  # such changes that didn't help
        self.explanation = ""  # the agent's
        self.request = ""  # the user's words, if the fix goes round a safeguard

    def drop_loose_keys(self) -> None:
        self.keys = [line[:1] for line in self.keys]
