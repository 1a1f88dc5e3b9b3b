"""What `status` and `list` print."""

import dataclasses

from subconscious.analysis import pool
from subconscious.cli import output
from subconscious.model import call
from subconscious.records import count
from subconscious.settings import Settings
from subconscious.store import workspaces
from subconscious.store.workspaces import Dropped, Workspace

_HINTS = {
    "ready": "subconscious merge",
    "failed": "subconscious retry ID",
    "postponed": "they resume with a later session or reply that has their model, or now with subconscious retry ID",
    "dropped": "subconscious reprocess ID asks the model again, and subconscious merge puts them away",
}


@dataclasses.dataclass
class _Row:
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


def show_open(config: Settings, as_json: bool) -> None:
    rows = [_row(space, config) for space in workspaces.every((workspaces.OPEN,))]
    _print(rows, as_json, "No analysis is running, waiting or failed.")
    if as_json:
        return
    for row in rows:
        for dropped in row.dropped:
            output.say(f"Dropped from {row.id}, because {dropped.why}: {dropped.text}", dim=True)
    for trouble in dict.fromkeys([call.paused(config), *call.refusals(config)]) if config.has_model else ():
        if trouble and not any(trouble in (row.error or "") for row in rows):
            output.say(trouble, color="yellow")
    for name, hint in _HINTS.items():
        if any(row.status == name for row in rows):
            output.say(f"For those that are {name}: {hint}")


def show_all(config: Settings, as_json: bool) -> None:
    _print([_row(space, config) for space in workspaces.every()], as_json, "No session has been analysed.")


def _row(space: Workspace, config: Settings) -> _Row:
    status, error = space.status, space.error
    if pool.was_killed(space):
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
