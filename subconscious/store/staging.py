"""What others need to know about the workspaces without opening them, kept in small files.

They are written under the queue's lock, and `workspaces.publish` makes the first two afresh.
"""

from __future__ import annotations

from subconscious import files, state
from subconscious.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from subconscious.store.workspaces import Workspace

_MOST_READY = 200


class Staging(Record):
    def __init__(self) -> None:
        self.waiting = 0
        self.disputed: list[str] = []  # ids of the memories that they would supersede


def read() -> Staging:
    return Staging.of(files.read_json(state.STAGING.path()))


def latest_ready(keys: list[str]) -> list[str]:
    ready = files.read_json(state.STAGED.path())
    return list(dict.fromkeys(name for key in keys for name in ready.get(key, ())))


def write(ready: Iterable[Workspace]) -> None:
    _write(Staging(), {}, ready)


def add(space: Workspace) -> None:
    _write(read(), files.read_json(state.STAGED.path()), [space])


def is_idle(model: str) -> bool:
    """Tell whether the model's queue is known to be empty."""
    return bool(files.stamp(state.IDLE_QUEUES.path(files.checksum(model))))


def set_idle(model: str) -> None:
    files.write(state.IDLE_QUEUES.path(files.checksum(model)), "")


def set_busy(model: str) -> None:
    files.remove(state.IDLE_QUEUES.path(files.checksum(model)))


def _write(staging: Staging, by_key: dict[str, list[str]], ready: Iterable[Workspace]) -> None:
    for space in ready:
        staging.waiting += 1
        staging.disputed += space.supersedes
        for key in space.keys:
            by_key[key] = [*by_key.get(key, ()), space.id][-_MOST_READY:]
    files.write_json(state.STAGED.path(), by_key)
    files.write_json(state.STAGING.path(), staging)
