"""One folder per analysis or tidy: sessions/<id> until it is merged, then processed/<id>.

job.json     status and summary          chunks/    each chunk's raw reply and parsed result
turns.json   ids of the turns it covers  proposed/  the memories that `merge` would add
"""

import dataclasses
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from subconscious import files, locks, log, state
from subconscious.records import Problem, timestamp
from subconscious.store import memories, staging
from subconscious.store.projects import Project

Status = Literal["queued", "running", "postponed", "failed", "ready", "empty", "dropped", "merged"]
Shelf = Literal["sessions", "processed"]
OPEN: Shelf = "sessions"
DONE: Shelf = "processed"
_MOST_PLACES_CHARS = 3000

DONE_WITH, OVERTURNED, CONFLICT, ASIDE = VERDICTS = ("done", "overturned", "conflict", "aside")
"""The types of a tidy's proposals that add no memory: they retire the one that they supersede, or set it aside.

Such a proposal has that memory's text, its evidence as `why`, and in `merged` the memory that the evidence is.
"""


@dataclass
class Dropped:
    """A memory that the model proposed and that was not kept."""

    text: str
    why: str


@dataclass
class Workspace:
    id: str
    session_id: str
    keys: list[str]
    places: list[str]
    chunk_chars: int
    model: str = ""  # the identity of the only one that may get it unasked; empty if that isn't known
    complete: str = ""  # the time at which all of the session's turns in this project had a workspace, if ever
    status: Status = "queued"
    error: str | None = None
    chunks: int = 0
    finished: int = 0
    setbacks: int = 0
    summary: str = ""
    proposed: int = 0
    dropped: int = 0
    supersedes: list[str] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # each proposal's stamp
    created: str = field(default_factory=timestamp)
    tried: str = ""
    shelf: Shelf = OPEN
    until: str = ""  # the time of its last turn
    is_backlog: bool = False  # The user asked for it, rather than a session's end.
    is_tidy: bool = False  # It is of no session: it has what a tidy proposed.
    based_on: dict[str, str] = field(default_factory=dict)  # of a tidy: each memory that it concerns, as it then was

    def path(self, *parts: str) -> str:
        return files.home(self.shelf, self.id, *parts)

    @property
    def project(self) -> Project:
        return Project(self.places[0], self.places[-1], self.places[-1], self.keys)

    @property
    def places_for_memories(self) -> list[str]:
        """A session may visit more folders than front matter holds. The root stands for those below it."""
        if len(self.places) < 3:
            return self.places
        start, *visited, root = self.places
        visited.sort(key=lambda place: (place.startswith(root + "/"), len(place)))
        totals = itertools.accumulate(map(len, visited))
        return [start, *(p for p, total in zip(visited, totals, strict=True) if total <= _MOST_PLACES_CHARS), root]

    @property
    def awaits_merge(self) -> bool:
        """A workspace also awaits merge if a merge was interrupted just before moving it."""
        return self.shelf == OPEN and self.status in ("ready", "merged")

    @property
    def is_unfinished(self) -> bool:
        """A workspace is unfinished if a worker would come to it by itself."""
        return self.status in ("queued", "running", "postponed")

    def is_about(self, keys: list[str]) -> bool:
        """A session that worked in several repositories has a workspace for each."""
        return not set(self.keys).isdisjoint(keys)

    def waits_for_another(self, model: str) -> bool:
        return self.is_unfinished and self.model != model

    def dropped_memories(self) -> list[Dropped]:
        return msgspec.convert(files.read_json(self._dropped_path()).get("dropped", []), list[Dropped])

    def set_dropped(self, dropped: list[Dropped]) -> None:
        self.dropped = len(dropped)
        files.write_json(self._dropped_path(), {"dropped": dropped})

    def _dropped_path(self) -> str:
        """The dropped memories lie among the chunks, where `forget` looks for a model's words."""
        return self.path("chunks", "dropped.json")

    def turn_ids(self) -> list[str]:
        return list(files.read_json(self.path("turns.json")).get("turns", []))

    def proposal_paths(self) -> list[str]:
        return list(files.walk(self.path("proposed"), (".md",)))

    def proposals(self) -> list[memories.Memory]:
        return sorted(map(memories.read, self.proposal_paths()), key=lambda m: (m.date, m.text))

    def is_verdict(self, proposal: memories.Memory) -> bool:
        return self.is_tidy and proposal.type in VERDICTS and len(proposal.supersedes) == 1

    def was_edited(self, proposal: memories.Memory) -> bool:
        return self.written.get(proposal.id) != files.stamp(proposal.path)

    def save(self) -> None:
        fields = {key: value for key, value in dataclasses.asdict(self).items() if key not in ("shelf", "id")}
        files.write_json(self.path("job.json"), fields, durable=True)

    def move(self, shelf: Shelf) -> None:
        source, self.shelf = self.path(), shelf
        files.make_folder(files.home(shelf))
        os.rename(source, self.path())


def create(space: Workspace, turns: list[str]) -> None:
    """Save a new workspace under an id. A resumed session gets a further one. The caller holds the queue's lock."""
    space.id = next(name for name in _names(space.session_id) if not _is_taken(name))
    staging.set_busy(space.model)
    files.write_json(space.path("turns.json"), {"turns": turns}, durable=True)
    space.save()


def _names(session: str) -> Iterator[str]:
    yield files.safe_name(session)
    yield from (f"{files.safe_name(session)}.{part}" for part in itertools.count(2))


def _is_taken(name: str) -> bool:
    return bool(load(name)) or os.path.exists(files.home(DONE, name))


def load(name: str) -> Workspace | None:
    for shelf in (OPEN, DONE):
        if fields := files.read_json(files.home(shelf, name, "job.json")):
            try:
                return msgspec.convert({**fields, "id": name, "shelf": shelf}, Workspace)
            except msgspec.ValidationError as error:
                log.write("analyze", f"{files.home(shelf, name, 'job.json')} is left out: {error}")
    return None


def every(shelves: tuple[Shelf, ...] = (OPEN, DONE)) -> list[Workspace]:
    names = [name for shelf in shelves for name in files.names(files.home(shelf))]
    return sorted(filter(None, map(load, names)), key=lambda space: space.created)


def of_session(session: str) -> list[Workspace]:
    spaces = map(load, itertools.takewhile(_is_taken, _names(session)))
    return [space for space in spaces if space and space.session_id == session]


def find(given: str) -> list[Workspace]:
    """Find the workspaces of the one session whose id starts like this."""
    spaces = every()
    found = [space for space in spaces if space.session_id == given] or [
        space for space in spaces if given and (space.id.startswith(given) or space.session_id.startswith(given))
    ]
    if len(owners := sorted({space.session_id for space in found})) == 1:
        return found
    if owners:
        raise Problem(f"{given!r} fits {len(owners)} sessions ({', '.join(owners[:4])}). Give more of the id.")
    hint = "`subconscious list` shows them, and `subconscious analyze ID` makes one."
    raise Problem(f"No workspace has an id that starts with {given!r}. {hint}")


@contextmanager
def claimed(name: str) -> Iterator[Workspace | None]:
    """Keep a workspace from the workers for some brief work. Yield None if one of them has it."""
    with locks.Held(state.QUEUE):
        yield None if locks.is_taken(state.ANALYSES.path(name)) else load(name)


def publish() -> None:
    with locks.Held(state.QUEUE):
        staging.write(space for space in every((OPEN,)) if space.status == "ready")
