"""Find the turns that no analysis covers, size the job, and queue it for one model: unasked, or on the user's word."""

import dataclasses
import math
import os

from subconscious import files, locks, log, refresh, state
from subconscious.analysis import chunks, prompt_file, worker
from subconscious.index import manifest, sources
from subconscious.model import budget
from subconscious.records import Problem, Turn, count, timestamp
from subconscious.settings import Settings
from subconscious.store import archive, scope, sessions, staging, workspaces
from subconscious.store.projects import Project
from subconscious.store.workspaces import Workspace

_PROPOSED_CHARS, _MOST_LISTED_CHARS = 500, 20_000  # typical of one call's memories, and of a full list of them


@dataclasses.dataclass
class Pending:
    """What a session did in one project."""

    session: str
    root: str
    keys: list[str]
    places: list[str]
    paths: list[str] = dataclasses.field(default_factory=list)
    chars: int = 0  # at most as many as would be sent
    last: str = ""  # the time of its last exchange
    changed: str = ""  # the time when the archive last took in some of it
    is_real: bool = False
    is_named: bool = False  # the user asked for this very one


@dataclasses.dataclass(frozen=True)
class Size:
    calls: int
    tokens: int


def queue_ended(over: list[str], settings: Settings) -> None:
    refresh.run(settings, [sessions.Seen.read(session).transcript for session in over], only=True)
    for session in over:
        with locks.Held(state.QUEUE):
            try:
                _queue_unasked(session, settings)
            except Problem as problem:
                log.write("analyze", f"skipped {session[:8]}: {problem}")
            files.remove(sessions.watch_file(session))


def _queue_unasked(session: str, settings: Settings) -> None:
    """Queue a session for the model that it ran with, whichever this process has."""
    seen, read_at = sessions.Seen.read(session), timestamp()
    if seen.since is None or sessions.is_skipped(session):
        return
    for header, turns in archive.parts_of(session):
        fresh = _uncovered(turns, workspaces.of_session(session))
        watched = [turn for turn in fresh if turn.time > seen.since]
        if not _is_worth_a_call(header, watched):
            log.write("analyze", f"no call for {session[:8]}: too little that is new, or a one-prompt headless run")
        elif scope.may_use_model(settings, header.places):
            space = _add(header, watched, settings, seen.model, read_at if watched == fresh else "")
            log.write("analyze", f"queued {count(len(watched), 'turn')} as {space.id}")


def pending(settings: Settings, project: Project | None, since: str = "") -> list[Pending]:
    """List the sessions of one project, or of all, that have turns to analyse, oldest first."""
    found = []
    for session in _archived(settings, project.keys if project else None):
        if session.is_real and session.last >= since and scope.may_use_model(settings, session.places):
            found += _with_what_is_left(session, settings)
    return sorted(found, key=lambda session: session.last)


def named(settings: Settings, prefix: str) -> list[Pending]:
    """Find the session whose id starts like this, however short it is, unless it has nothing left to analyse."""
    archived = _archived(settings, None)
    ids = {part.session for part in archived}
    names = [prefix] if prefix in ids else [name for name in ids if name.startswith(prefix)]
    if len(names) != 1:
        raise Problem(f"{prefix!r} is neither a file nor the id of exactly one archived session.")
    parts = [dataclasses.replace(part, is_named=True) for part in archived if part.session == names[0]]
    allowed = [part for part in parts if scope.may_use_model(settings, part.places)]
    if not allowed:
        raise Problem(f"The project of {names[0]} is in `exclude` or `model.exclude`.")
    return [left for part in allowed for left in _with_what_is_left(part, settings)]


def size(found: list[Pending], settings: Settings) -> Size:
    calls = sum(math.ceil(session.chars / settings.analysis.chunk_chars) for session in found)
    listed = min(calls * _PROPOSED_CHARS // 2, _MOST_LISTED_CHARS)  # Each call is shown what those before proposed.
    return Size(calls, (sum(session.chars for session in found) + calls * (len(prompt_file.DEFAULT) + listed)) // 4)


def enqueue(found: list[Pending], settings: Settings) -> list[str]:
    """Queue sessions for the present model, start the workers, and return the workspaces' ids."""
    queued, model = [], settings.model.identity
    for session in found:
        read_at = timestamp()
        header, turns = archive.turns_of(session.session, session.paths)
        if not header or not scope.may_use_model(settings, header.places):
            continue
        with locks.Held(state.QUEUE):
            spaces = workspaces.of_session(session.session)
            turns = _uncovered(turns, spaces)
            if turns and (session.is_named or _is_worth_a_call(header, turns)):
                queued.append(_add(header, turns, settings, model, read_at, is_backlog=True).id)
        for space in spaces:
            if space.is_about(session.keys) and space.waits_for_another(model):
                requeue(space.id, settings, afresh=False)
                queued.append(space.id)
    start_now(settings)
    return queued


def requeue(name: str, settings: Settings, *, afresh: bool) -> None:
    """Queue a workspace again. This is on the user's word, so it is now for the present model."""
    with locks.Held(state.STORE), workspaces.claimed(name) as space:
        if not space:
            raise Problem(f"{name} is being analysed now. `subconscious wait` waits for it.")
        space.status, space.error, space.setbacks, space.model = "queued", None, 0, settings.model.identity
        staging.set_busy(space.model)
        if afresh:
            files.remove(space.path("chunks"))
            files.remove(space.path("proposed"))
            space.finished, space.proposed, space.dropped, space.supersedes, space.written = 0, 0, 0, [], {}
            space.chunk_chars = settings.analysis.chunk_chars
        if space.shelf == workspaces.DONE:
            space.move(workspaces.OPEN)
        space.save()


def start_now(settings: Settings) -> None:
    budget.resume()  # The user has asked for a new attempt.
    worker.start(settings)


def _archived(settings: Settings, keys: list[str] | None) -> list[Pending]:
    """List sessions from what the index has noted about each machine's files, without those of subagents."""
    found: dict[tuple[str, str], Pending] = {}
    for entry, noted in manifest.sessions(settings, keys):
        if os.path.basename(entry.path).count(".") == 2:
            session = found.setdefault((noted.id, noted.root), Pending(noted.id, noted.root, entry.keys, []))
            stamp = files.Stamp(entry.stamp)
            session.paths.append(entry.path)
            session.places += entry.places
            session.is_real |= noted.real
            session.chars, session.last = max(session.chars, stamp.size), max(session.last, entry.last)
            session.changed = max(session.changed, timestamp(stamp.modified))
    return list(found.values())


def _with_what_is_left(session: Pending, settings: Settings) -> list[Pending]:
    """The session is read only if some of it, and maybe not all, has been analysed."""
    spaces = workspaces.of_session(session.session)
    covering = [space for space in spaces if not space.waits_for_another(settings.model.identity)]
    if not covering:
        return [session]
    was_whole = any(space.is_about(session.keys) and space.complete > session.changed for space in spaces)
    if was_whole and covering == spaces and not session.is_named:
        return []
    header, turns = archive.turns_of(session.session, session.paths)
    turns = _uncovered(turns, covering)
    if not header or not turns or not (session.is_named or _is_worth_a_call(header, turns)):
        return []
    return [dataclasses.replace(session, chars=len(chunks.render(chunks.abridged(turns))))]


def _uncovered(turns: list[Turn], spaces: list[Workspace]) -> list[Turn]:
    covered = {turn for space in spaces for turn in space.turn_ids()}
    return [turn for turn in turns if turn.id not in covered]


def _is_worth_a_call(header: archive.Header, turns: list[Turn]) -> bool:
    prompts = [turn.text for turn in turns if turn.role == "user"]
    return sources.is_real(sum(map(sources.typed, prompts)), len(prompts), header.headless)


def _add(
    header: archive.Header,
    turns: list[Turn],
    settings: Settings,
    model: str,
    complete: str,
    *,
    is_backlog: bool = False,
) -> Workspace:
    """Make a workspace. The caller holds the queue's lock."""
    space = Workspace("", header.session, header.keys, header.places, settings.analysis.chunk_chars, model, complete)
    space.until, space.is_backlog = turns[-1].time, is_backlog
    workspaces.create(space, [turn.id for turn in turns])
    return space
