"""Past sessions that no analysis covers: find them, size the job and queue it."""

import dataclasses
import math
import os
from typing import NamedTuple

from subconscious import files, locks, state
from subconscious.analysis import chunks, intake, prompt_file, worker
from subconscious.index import manifest
from subconscious.model import budget
from subconscious.records import Problem, timestamp
from subconscious.settings import Settings
from subconscious.store import archive, scope, workspaces
from subconscious.store.projects import Project


@dataclasses.dataclass
class Pending:
    session: str
    root: str
    places: list[str]
    paths: list[str] = dataclasses.field(default_factory=list)
    chars: int = 0  # about as many as would be sent
    last: str = ""  # the time of its last exchange
    changed: str = ""  # the time when the archive last took in some of it
    is_real: bool = False
    is_named: bool = False  # the user asked for this very one


class Size(NamedTuple):
    calls: int
    tokens: int


def pending(settings: Settings, project: Project | None, since: str = "") -> list[Pending]:
    """The sessions of one project, or of all, that have turns to analyse. Oldest first."""
    found = []
    for session in _archived(settings, project.keys if project else None).values():
        if session.is_real and session.last >= since and scope.may_use_model(settings, session.places):
            found += _with_what_is_left(session, settings)
    return sorted(found, key=lambda session: session.last)


def named(settings: Settings, prefix: str) -> list[Pending]:
    """The session whose id starts like this, however short it is, unless it has nothing left to analyse."""
    archived = _archived(settings, None)
    names = [prefix] if prefix in archived else [name for name in archived if name.startswith(prefix)]
    if len(names) != 1:
        raise Problem(f"{prefix!r} is neither a file nor the id of exactly one archived session.")
    session = dataclasses.replace(archived[names[0]], is_named=True)
    if not scope.may_use_model(settings, session.places):
        raise Problem(f"The project of {session.session} is in `exclude` or `model.exclude`.")
    return _with_what_is_left(session, settings)


def size(found: list[Pending], settings: Settings) -> Size:
    calls = sum(math.ceil(session.chars / settings.analysis.chunk_chars) for session in found)
    return Size(calls, (sum(session.chars for session in found) + calls * len(prompt_file.DEFAULT)) // 4)


def enqueue(found: list[Pending], settings: Settings) -> list[str]:
    """Queue them for the present model, and start the workers. Returns the workspaces' ids."""
    queued, model = [], settings.model.identity
    for session in found:
        read_at = timestamp()
        header, turns = archive.turns_of(session.session, session.paths)
        if not header or not scope.may_use_model(settings, header.places):
            continue
        with locks.Held(state.QUEUE):
            spaces = workspaces.of_session(session.session)
            turns = intake.uncovered(turns, spaces)
            if turns and (session.is_named or intake.is_worth_a_call(header, turns)):
                space = intake.workspace_for(header, settings, model)
                space.complete, space.sources = read_at, [os.path.relpath(p, archive.folder()) for p in session.paths]
                workspaces.create(space, [turn.id for turn in turns])
                queued.append(space.id)
        for space in spaces:
            if space.waits_for_another(model):
                intake.requeue(space.id, settings, afresh=False)
                queued.append(space.id)
    start_now(settings)
    return queued


def start_now(settings: Settings) -> None:
    budget.resume()  # The user has asked for a new attempt.
    worker.start(settings)


def _archived(settings: Settings, keys: list[str] | None) -> dict[str, Pending]:
    """Each session as a whole, from what the index has noted about its files. Subagents' files are left out."""
    found: dict[str, Pending] = {}
    for entry, noted in manifest.sessions(settings, keys):
        if os.path.basename(entry.path).count(".") == 2:
            session, stamp = found.setdefault(noted.id, Pending(noted.id, noted.root, [])), files.Stamp(entry.stamp)
            session.paths.append(entry.path)
            session.places += entry.places
            session.is_real |= noted.real
            session.chars, session.last = max(session.chars, stamp.size), max(session.last, entry.last)
            session.changed = max(session.changed, timestamp(stamp.modified))
    return found


def _with_what_is_left(session: Pending, settings: Settings) -> list[Pending]:
    """The session is read only if some of it, and maybe not all, has been analysed."""
    spaces = workspaces.of_session(session.session)
    covering = [space for space in spaces if not space.waits_for_another(settings.model.identity)]
    if not covering:
        return [session]
    if covering == spaces and not session.is_named and any(space.complete > session.changed for space in spaces):
        return []
    header, turns = archive.turns_of(session.session, session.paths)
    turns = intake.uncovered(turns, covering)
    if not header or not turns or not (session.is_named or intake.is_worth_a_call(header, turns)):
        return []
    return [dataclasses.replace(session, chars=len(chunks.render(turns)))]
