"""`install`'s offer to make memories from recent sessions, so that there are some on the first day."""

import time

import typer

from subconscious import locks, state
from subconscious.analysis import backlog
from subconscious.analysis.backlog import Pending
from subconscious.cli import merge, output
from subconscious.model import call
from subconscious.records import Problem, count, timestamp
from subconscious.settings import Settings
from subconscious.store import workspaces

_DAYS = 30
_SESSIONS_EACH = 10
_POLL_S = 0.2


def offer(config: Settings) -> None:
    """The index must be up to date."""
    projects = _recent(config) if output.can_ask() and _can_call(config) else []
    if not projects:
        return
    _show(projects, config)
    chosen = [session for sessions in _ask_which(projects) for session in sessions]
    if not chosen:
        return output.say("Nothing was sent. `subconscious analyze` does it later, for the project that you are in.")
    names = backlog.enqueue(sorted(chosen, key=lambda session: session.last), config)
    try:
        _watch(names)
    except KeyboardInterrupt:
        return output.say("\nIt goes on in the background. `subconscious merge` reviews the result.")
    _conclude(_loaded(names))


def _can_call(config: Settings) -> bool:
    try:
        call.backend(config).check(config.model)
    except Problem:
        return False  # The user has been told why.
    return config.has_model and config.mode != "off"


def _recent(config: Settings) -> list[list[Pending]]:
    """Each active project's latest sessions, the most recently active project first."""
    by_root: dict[str, list[Pending]] = {}
    for session in reversed(backlog.pending(config, None, timestamp(time.time() - _DAYS * 86400))):
        by_root.setdefault(session.root, []).append(session)
    return [sessions[:_SESSIONS_EACH] for sessions in by_root.values()]


def _show(projects: list[list[Pending]], config: Settings) -> None:
    output.say(
        f"\nThe model can make memories from each project's latest sessions of the past {_DAYS} days:", bold=True
    )
    sizes = [backlog.size(sessions, config) for sessions in projects]
    rows = (
        (number, len(sessions), size.calls, f"{size.tokens:,}", sessions[0].root)
        for number, (sessions, size) in enumerate(zip(projects, sizes, strict=True), 1)
    )
    output.table(("", "sessions", "calls", "tokens", "folder"), rows)
    calls, tokens = sum(size.calls for size in sizes), sum(size.tokens for size in sizes)
    output.say(f"In all {count(calls, 'call')} and about {tokens:,} tokens.")
    if calls > config.model.daily_calls or tokens > config.model.daily_tokens:
        output.say("That is more than a day's budget, so the rest would follow on the next days.")


def _ask_which(projects: list[list[Pending]]) -> list[list[Pending]]:
    numbered = {str(number): sessions for number, sessions in enumerate(projects, 1)}
    while True:
        answer = typer.prompt("Send them? y, n, or the projects' numbers", default="n").strip().lower()
        words = dict.fromkeys(answer.replace(",", " ").split())
        if answer in ("y", "yes"):
            return projects
        if answer in ("n", "no"):
            return []
        if words.keys() <= numbered.keys():
            return [numbered[word] for word in words]
        output.warn(f"Type y, n, or numbers from 1 to {len(projects)}.")


def _watch(names: list[str]) -> None:
    """Wait until no worker is left. The last one tidies what the analyses proposed."""
    output.aside("Ctrl-C leaves it running in the background.")
    with output.progress() as progress:
        while True:
            is_busy, spaces = locks.is_taken(state.BUSY.path()), _loaded(names)
            left = [space for space in spaces if space.status in ("queued", "running")]
            shares = sum(space.finished / space.chunks for space in left if space.chunks)
            progress("Analysing", round(100 * (len(spaces) - len(left) + shares)), 100 * len(spaces))
            if not is_busy:
                return
            time.sleep(_POLL_S)


def _loaded(names: list[str]) -> list[workspaces.Workspace]:
    return [space for space in map(workspaces.load, names) if space]


def _conclude(spaces: list[workspaces.Workspace]) -> None:
    for cause in dict.fromkeys(space.error for space in spaces if space.error):
        output.warn(f"{cause} See `subconscious status`.")
    output.say(f"The model proposed {count(sum(space.proposed for space in spaces), 'memory', 'memories')}.")
    if not any(space.awaits_merge for space in spaces):
        return
    if typer.confirm("Review them now?", default=True):
        merge.merge()
    else:
        output.say("They are not recalled until `subconscious merge` has kept them.")
