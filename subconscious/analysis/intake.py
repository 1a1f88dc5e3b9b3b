"""Put sessions on the queue, each for one model."""

from subconscious import files, locks, log, refresh, state
from subconscious.index import sources
from subconscious.records import Problem, Turn, count, timestamp
from subconscious.settings import Settings
from subconscious.store import archive, scope, sessions, staging, workspaces
from subconscious.store.workspaces import Workspace


def queue_ended(over: list[str], settings: Settings) -> None:
    refresh.run(settings, [sessions.Seen.read(session).transcript for session in over], only=True)
    for session in over:
        with locks.Held(state.QUEUE):
            try:
                _queue_unasked(session, settings)
            except Problem as problem:
                log.write("analyze", f"skipped {session[:8]}: {problem}")
            files.remove(sessions.watch_file(session))


def uncovered(turns: list[Turn], spaces: list[Workspace]) -> list[Turn]:
    covered = {turn for space in spaces for turn in space.turn_ids()}
    return [turn for turn in turns if turn.id not in covered]


def is_worth_a_call(header: archive.Header, turns: list[Turn]) -> bool:
    prompts = [turn.text for turn in turns if turn.role == "user"]
    return sources.is_real(sum(map(sources.typed, prompts)), len(prompts), header.headless)


def add(header: archive.Header, turns: list[Turn], settings: Settings, model: str, complete: str) -> Workspace:
    """The caller holds the queue's lock."""
    space = Workspace("", header.session, header.keys, header.places, settings.analysis.chunk_chars, model, complete)
    workspaces.create(space, [turn.id for turn in turns])
    return space


def requeue(name: str, settings: Settings, *, afresh: bool) -> None:
    """On the user's word, so it is now for the present model."""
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


def _queue_unasked(session: str, settings: Settings) -> None:
    """For the model that the session ran with, whichever this process has."""
    seen, read_at = sessions.Seen.read(session), timestamp()
    if seen.since is None or sessions.is_skipped(session):
        return
    for header, turns in archive.parts_of(session):
        fresh = uncovered(turns, workspaces.of_session(session))
        watched = [turn for turn in fresh if turn.time > seen.since]
        if not is_worth_a_call(header, watched):
            log.write("analyze", f"no call for {session[:8]}: too little that is new, or a one-prompt headless run")
        elif scope.may_use_model(settings, header.places):
            space = add(header, watched, settings, seen.model, read_at if watched == fresh else "")
            log.write("analyze", f"queued {count(len(watched), 'turn')} as {space.id}")
