"""analyze, status, list, wait, retry, reprocess and reset-prompt."""

import os
import time
from typing import Annotated

import typer

from subconscious import locks, state
from subconscious.analysis import backlog, chunks, pool, prompt_file, queue, worker
from subconscious.cli import output, shared
from subconscious.model import budget
from subconscious.records import Problem, count
from subconscious.settings import Settings
from subconscious.store import forgotten, workspaces
from subconscious.store.workspaces import Workspace
from subconscious.upkeep import refresh

_HINTS = {
    "ready": "subconscious merge",
    "failed": "subconscious retry ID",
    "postponed": "they resume by themselves with a later session or reply, or now with subconscious retry ID",
}


def analyze(
    target: Annotated[
        str, typer.Argument(help="A file, or the start of a session's id. Without it, all history.")
    ] = "",
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Every project's history.")] = False,
    yes: output.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the size of the job.")] = False,
) -> None:
    """Propose memories from this project's past sessions, one session, a transcript, a recording or any text."""

    config = _with_model()
    is_file = os.path.isfile(target)
    session = backlog.take_in(os.path.abspath(target), shared.here(), config, output.warn) if is_file else target
    with output.progress() as progress:
        refresh.run(config, [os.path.abspath(target)] if is_file else [], progress)
    found = backlog.pending(config, shared.here(), session, everywhere=all_projects)
    if not found:
        return output.say("Nothing new to analyse. `subconscious reprocess ID` does a session again.")
    size = sum(len(turn.text) for _, turns in found for turn in turns)
    calls = sum(1 for _, turns in found for _ in chunks.split(turns, config.analysis.chunk_chars))
    output.say(
        f"{count(len(found), 'session')}, {size:,} characters: {count(calls, 'call')}, about {size // 4:,} tokens."
    )
    if dry_run:
        return
    if not target and output.can_ask():
        output.confirm("Send them to the model?", yes)
    with locks.Held(state.QUEUE):
        fresh = [(header, queue.uncovered(header.session, turns)) for header, turns in found]
        queued = [queue.add(header, turns, config) for header, turns in fresh if turns]
    _start(len(queued))


def status(as_json: output.Json = False) -> None:
    """Show running workers, sessions that await merge, and failures with their cause."""

    shared.ready()
    spaces = workspaces.every((workspaces.OPEN,))
    _print(found := list(map(_fields, spaces)), as_json, "No analysis is running, waiting or failed.")
    for name, hint in _HINTS.items():
        if not as_json and any(fields["status"] == name for fields in found):
            output.say(f"For those that are {name}: {hint}")


def list_(as_json: output.Json = False) -> None:
    """List all analysis workspaces, merged ones too."""

    shared.ready()
    _print(list(map(_fields, workspaces.every())), as_json, "No session has been analysed.")


def wait(
    timeout: Annotated[float, typer.Option(min=0, help="Give up after this many seconds; 0 never does.")] = 0,
) -> None:
    """Block until the background workers are done."""
    shared.ready()
    started = time.monotonic()
    while locks.is_taken(state.BUSY.path()):
        if timeout and time.monotonic() - started > timeout:
            raise Problem(f"Workers are still running after {timeout:g} s. See `subconscious status`.")
        time.sleep(0.05)
    status()


def retry(id: Annotated[str, typer.Argument(help="The start of a session's id.")]) -> None:
    """Analyse a session's failed chunks again. Finished chunks cost nothing."""

    config = _with_model()
    spaces = [space for space in workspaces.find(id) if space.status in ("failed", "postponed", "queued", "running")]
    if not spaces:
        return output.say("It has no failed chunks. `subconscious reprocess ID` does all of it again.")
    _requeue(spaces, config, afresh=False)


def reprocess(
    id: Annotated[str, typer.Argument(help="Without it, every session whose result was empty.")] = "",
) -> None:
    """Analyse all of a session again."""

    config, hidden = _with_model(), forgotten.load()
    spaces = workspaces.find(id) if id else [space for space in workspaces.every() if space.status == "empty"]
    if not (spaces := [space for space in spaces if space.session_id not in hidden.sessions]):
        return output.say("That session was forgotten." if id else "No session had an empty result.")
    _requeue(spaces, config, afresh=True)


def reset_prompt() -> None:
    """Restore the analysis prompt, which you may edit."""

    shared.ready()
    prompt_file.reset()
    output.say(f"Restored {prompt_file.path()}")


def _with_model() -> Settings:
    config = shared.ready()
    if not config.has_model or config.mode == "off":
        fix = "mode is off." if config.has_model else "Choose one with `subconscious install --model NAME`."
        raise Problem(f"Analysis needs a model. {fix}")
    return config


def _requeue(spaces: list[Workspace], config: Settings, *, afresh: bool) -> None:

    queued = 0
    try:
        for space in spaces:
            queue.requeue(space.id, config, afresh=afresh)
            queued += 1
    finally:
        if queued:
            workspaces.publish()
            _start(queued)


def _start(queued: int) -> None:

    budget.resume()  # The user has asked for a new attempt.
    worker.start()
    output.say(f"Queued {count(queued, 'session')}. Follow with `subconscious status` or `subconscious wait`.")


def _fields(space: Workspace) -> dict[str, object]:

    killed = pool.was_killed(space)
    return {
        "id": space.id, "session_id": space.session_id, "status": "failed" if killed else space.status,
        "error": "its worker was killed" if killed else space.error, "chunks": space.chunks,
        "finished": space.finished, "proposed": space.proposed, "project": space.places[0], "path": space.path(),
    }  # fmt: skip


def _print(found: list[dict[str, object]], as_json: bool, if_none: str) -> None:
    if as_json:
        output.dump(found)
    elif not found:
        output.say(if_none)
    else:
        lines = (
            (f["id"], f["status"], f"{f['finished']}/{f['chunks']}", f["proposed"], f["project"], f["error"] or "")
            for f in found
        )
        output.table(("id", "status", "chunks", "memories", "project", "cause"), lines)
