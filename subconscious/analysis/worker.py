"""The detached workers that take workspaces from the queue, and what becomes of each."""

import os
import sys

from subconscious import background, locks, log, processes, state
from subconscious.analysis import extraction, merge, pool
from subconscious.model import call
from subconscious.model.errors import Postponed, TimedOut
from subconscious.records import Problem, count, timestamp
from subconscious.settings import Settings
from subconscious.store import staging, version, workspaces
from subconscious.store.workspaces import Workspace


def start(settings: Settings) -> None:
    if why := call.paused(settings):
        return pool.postpone(settings.model.identity, why)
    for slot in pool.take_slots(settings.model.identity):
        background.start(__name__, str(slot), keep=[slot])


def _run(settings: Settings) -> None:
    os.nice(5)
    version.check()
    workspaces.publish()  # A killed worker may have left it behind.
    for space in pool.work_for(int(sys.argv[1]), settings.model.identity):
        if why := _work(space, settings):
            pool.postpone(space.model, why)
            break
    workspaces.publish()


def _work(space: Workspace, settings: Settings) -> str:
    """Returns why the model can't be used just now, if it can't."""
    processes.set_deadline(2 * state.STORE.wait_s)
    log.configure(settings, space.session_id)
    space.status, space.error, space.tried, paused = "running", None, timestamp(), ""
    space.setbacks += 1  # Taken back below, unless this process is killed.
    space.save()
    try:
        extraction.analyse(space, settings)
    except Postponed as problem:
        paused = str(problem)
        space.status, space.error, space.setbacks = "postponed", paused, space.setbacks - 1
    except (TimedOut, processes.Overdue) as problem:
        space.status, space.error = "postponed" if space.setbacks < pool.MOST_SETBACKS else "failed", str(problem)
    except (Problem, OSError) as problem:
        space.status, space.error = "failed", str(problem)
    if space.error:
        space.save()
    outcome = space.error or count(space.proposed, "proposed memory", "proposed memories")
    log.write("analyze", f"{space.id} is {space.status}: {outcome}")
    if space.awaits_merge:
        _hand_over(space, settings)
    return paused


def _hand_over(space: Workspace, settings: Settings) -> None:
    if settings.analysis.auto_merge:
        try:
            merge.store([space], settings)
            return
        except Problem as problem:  # It stays ready, and the queue goes on.
            log.failure("analyze", problem)
    with locks.Held(state.QUEUE):
        if space.id not in staging.latest_ready(space.keys):  # Another worker may just have published it.
            staging.add(space)


if __name__ == "__main__":
    background.serve("analyze", _run)
