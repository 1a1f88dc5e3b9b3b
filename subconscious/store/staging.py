"""What the hooks need to know about the workspaces that await merge, kept in one small file."""

from __future__ import annotations

from subconscious import files, state
from subconscious.records import Record


class Staging(Record):
    def __init__(self) -> None:
        self.waiting = 0
        self.disputed: list[str] = []  # ids of the memories that they would supersede


def read() -> Staging:
    return Staging.of(files.read_json(state.STAGING.path()))


def write(waiting: int, disputed: list[str]) -> None:
    staging = Staging()
    staging.waiting, staging.disputed = waiting, disputed
    files.write_json(state.STAGING.path(), staging)
