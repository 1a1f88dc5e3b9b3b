"""The commands that start analyses and follow them: analyze, status, list, wait, retry, reprocess and reset-prompt."""

import dataclasses
import os
import time
from typing import Annotated

import typer

from subconscious import locks, refresh, state
from subconscious.analysis import backlog, documents, prompt_file, worker
from subconscious.cli import output, shared
from subconscious.forget import forgotten
from subconscious.model import call
from subconscious.records import Problem, count
from subconscious.settings import Settings
from subconscious.store import workspaces
from subconscious.store.workspaces import Dropped, Workspace

_MOST_LINES = 5
_HINTS = {
    "ready": "subconscious merge",
    "failed": "subconscious retry ID",
    "postponed": "they resume with a later session or reply that has their model, or now with subconscious retry ID",
    "dropped": "subconscious reprocess ID asks the model again, and subconscious merge puts them away",
}


@dataclasses.dataclass
class _Row:
    """A workspace as `status` and `list` show it."""

    id: str
    session_id: str
    status: str
    error: str | None
    chunks: int
    finished: int
    proposed: int
    dropped: list[Dropped]
    model: str
    project: str
    path: str


def analyze(
    target: Annotated[
        str, typer.Argument(help="A file, or the start of a session's id. Without it, all history.")
    ] = "",
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Every project's history.")] = False,
    yes: output.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the size of the job.")] = False,
) -> None:
    """Propose memories from this project's past sessions, one session, a transcript, a recording or any text."""
    config = with_model()
    is_file = os.path.isfile(target)
    session = documents.take_in(os.path.abspath(target), shared.here(), config, output.warn) if is_file else target
    with output.progress() as progress:
        refresh.run(config, [os.path.abspath(target)] if is_file else [], progress)
    project = None if all_projects else shared.here()
    found = backlog.named(config, session) if session else backlog.pending(config, project)
    if not found:
        return output.say("Nothing new to analyse. `subconscious reprocess ID` does a session again.")
    size = backlog.size(found, config)
    output.say(f"{count(len(found), 'session')}: about {count(size.calls, 'call')} and {size.tokens:,} tokens.")
    if dry_run:
        return
    if not target and output.can_ask():
        output.confirm("Send them to the model?", yes)
    _say_queued(len(backlog.enqueue(found, config)))


def status(as_json: output.Json = False) -> None:
    """Count the analyses that run, await merge or failed, with the causes and what was dropped."""
    config = shared.ready()
    rows = [_row(space, config) for space in workspaces.every((workspaces.OPEN,))]
    if as_json or not rows:
        _print(rows, as_json, "No analysis is running, waiting or failed.")
    if as_json:
        return
    _say_counts(rows)
    for trouble in dict.fromkeys([call.paused(config), *call.refusals(config)]) if config.has_model else ():
        if trouble and not any(trouble in (row.error or "") for row in rows):
            output.say(trouble, color="yellow")
    for name, hint in _HINTS.items():
        if any(row.status == name for row in rows):
            output.say(f"For those that are {name}: {hint}")


def _say_counts(rows: list[_Row]) -> None:
    for name in dict.fromkeys(row.status for row in rows):
        alike = [row for row in rows if row.status == name]
        proposed = sum(row.proposed for row in alike)
        chunks = f", at chunk {sum(row.finished for row in alike)} of {sum(row.chunks for row in alike)}"
        detail = f", with {count(proposed, 'proposal')}" if proposed else chunks if name == "running" else ""
        output.say(f"{len(alike):,} {name}{detail}", bold=True)
        by_cause: dict[str, list[str]] = {}
        for row in alike:
            if row.error:
                by_cause.setdefault(row.error, []).append(row.id)
        _say_some([f"  {ids[0]}{f' and {len(ids) - 1} more' * bool(ids[1:])}: {why}" for why, ids in by_cause.items()])
    _say_some([f"Dropped from {row.id}, because {one.why}: {one.text}" for row in rows for one in row.dropped])


def _say_some(lines: list[str]) -> None:
    for line in lines[:_MOST_LINES]:
        output.say(line)
    if lines[_MOST_LINES:]:
        output.say(f"  and {len(lines) - _MOST_LINES} more, which `subconscious list` shows", dim=True)


def list_(as_json: output.Json = False) -> None:
    """List all analysis workspaces, merged ones too."""
    config = shared.ready()
    _print([_row(space, config) for space in workspaces.every()], as_json, "No session has been analysed.")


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


def retry(
    id: Annotated[str, typer.Argument(help="The start of a session's id. Without it, all that failed or wait.")] = "",
    yes: output.Yes = False,
) -> None:
    """Go on with a session that failed or waits, with the present model. Finished chunks cost nothing."""
    config = with_model()
    named = workspaces.find(id) if id else workspaces.every((workspaces.OPEN,))
    spaces = [space for space in named if space.is_unfinished or space.status == "failed"]
    if not id:
        spaces = [space for space in spaces if space.status != "running" or worker.was_killed(space)]
    if not spaces:
        return output.say("Nothing failed or waits. `subconscious reprocess ID` does all of a session again.")
    others = sum(space.model != config.model.identity for space in spaces)
    if others and not id:
        output.say(f"{count(others, 'session')} may have run with another model than the present one.")
        output.confirm(f"Send them to {config.model.name or config.model.provider}?", yes)
    _requeue(spaces, config, afresh=False)


def reprocess(
    id: Annotated[str, typer.Argument(help="Without it, every session that gave no memory.")] = "",
) -> None:
    """Analyse all of a session again."""
    config, hidden = with_model(), forgotten.load()
    spaces = workspaces.find(id) if id else [s for s in workspaces.every() if s.status in ("empty", "dropped")]
    if id and spaces[0].is_tidy:
        raise Problem(f"{spaces[0].id} is a tidy, not a session. `subconscious tidy` makes a new one.")
    if not (spaces := [space for space in spaces if space.session_id not in hidden.sessions and not space.is_tidy]):
        return output.say("That session was forgotten." if id else "No session had an empty result.")
    _requeue(spaces, config, afresh=True)


def reset_prompt() -> None:
    """Restore the analysis prompt, which you may edit."""
    shared.ready()
    prompt_file.reset()
    output.say(f"Restored {prompt_file.path()}")


def with_model(work: str = "Analysis") -> Settings:
    config = shared.ready()
    if not config.has_model or config.mode == "off":
        fix = "mode is off." if config.has_model else "The user chooses one with `subconscious install --model NAME`."
        raise Problem(f"{work} needs a model. {fix}")
    return config


def _requeue(spaces: list[Workspace], config: Settings, *, afresh: bool) -> None:
    queued = 0
    try:
        for space in spaces:
            backlog.requeue(space.id, config, afresh=afresh)
            queued += 1
    finally:
        if queued:
            workspaces.publish()
            backlog.start_now(config)
            _say_queued(queued)


def _say_queued(queued: int) -> None:
    output.say(f"Queued {count(queued, 'session')}. Follow with `subconscious status` or `subconscious wait`.")


def _row(space: Workspace, config: Settings) -> _Row:
    status, error = space.status, space.error
    if worker.was_killed(space):
        status, error = "failed", "its worker was killed"
    elif status != "running" and space.waits_for_another(config.model.identity):
        status, error = "postponed", _what_it_waits_for(space)
    dropped = space.dropped_memories() if space.dropped else []
    return _Row(
        space.id, space.session_id, status, error, space.chunks, space.finished, space.proposed, dropped, space.model,
        space.places[0], space.path(),
    )  # fmt: skip


def _what_it_waits_for(space: Workspace) -> str:
    if not space.model:
        return "It waits, because the model that it ran with is not known. `subconscious retry` uses the present one."
    waits = f"It waits for the model that it ran with ({space.model}). `subconscious retry` uses the present one."
    return f"{waits} {space.error or ''}".strip()


def _print(rows: list[_Row], as_json: bool, if_none: str) -> None:
    if as_json:
        output.dump([dataclasses.asdict(row) for row in rows])
    elif not rows:
        output.say(if_none)
    else:
        lines = ((r.id, r.status, f"{r.finished}/{r.chunks}", r.proposed, r.project, _cause(r)) for r in rows)
        output.table(("id", "status", "chunks", "memories", "project", "cause"), lines)


def _cause(row: _Row) -> str:
    if row.error or not row.dropped:
        return row.error or ""
    reasons = "; ".join(dict.fromkeys(dropped.why for dropped in row.dropped))
    return f"{count(len(row.dropped), 'memory', 'memories')} dropped: {reasons}"
