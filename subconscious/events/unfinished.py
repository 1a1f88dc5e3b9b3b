"""Take in a turn that no hook reported, so that a change of host in mid-task loses nothing.

An interrupted turn fires no hook, and its host may stay open. So each start leaves a mark for its checkout, and the
next one looks whether a marked session's transcript has a message that its outline lacks. Only then does the hook
wait, for a worker that archives the turn as usual: a hook can't redact, and so never quotes a transcript itself.
"""

from __future__ import annotations

import os
import sys

from subconscious import background, files, hosts, log, state
from subconscious.briefing import materials
from subconscious.records import within
from subconscious.store import sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project

_MOST_SESSIONS = 6
_WAIT_S = 2
_ARCHIVED_AFTER_S = 30  # The end of a session has it archived.
_FORGOTTEN_AFTER_S = 7 * 86400


def note_start(event: Event, project: Project) -> None:
    with files.IfWritable():
        os.close(files.open_private(_mark(project.worktree, event.session), os.O_WRONLY | os.O_TRUNC))


def take_in(event: Event, settings: Settings, project: Project) -> None:
    """Have what the checkout's other sessions left unarchived taken in, and wait a moment for that."""
    others = [session for session in _latest(project.worktree) if session != files.safe_name(event.session)]
    behind = {_mark(project.worktree, one): path for one in others if (path := _unread(one, settings, project))}
    if not behind:
        return
    import select

    done, running = os.pipe()
    with files.IfWritable():
        background.start(__name__, given=files.to_json(behind).encode(), keep=[running])
        outcome = "took in" if select.select([done], [], [], _WAIT_S)[0] else "could not wait for"
        log.write("start", f"{outcome} the unfinished turns of other sessions")
    os.close(done)


def _mark(worktree: str, session: str = "") -> str:
    return state.BEGUN.path(files.checksum(worktree), session and files.safe_name(session))


def _latest(worktree: str) -> list[str]:
    """List the sessions that may have something unarchived, and drop the marks of the others."""
    ages = {one: _last_active(one) for one in files.names(_mark(worktree))}
    latest = sorted(ages, key=ages.__getitem__, reverse=True)[:_MOST_SESSIONS]
    kept = [session for session in latest if within(ages[session], _FORGOTTEN_AFTER_S)]
    with files.IfWritable():
        for session in ages.keys() - kept:
            files.remove(_mark(worktree, session))
    return kept


def _last_active(session: str) -> float:
    """Give the time of a session's last prompt or start, or 0 if its end has had it archived."""
    ended = files.stamp(state.ENDED.path(session))
    if ended and not within(ended.modified, _ARCHIVED_AFTER_S):
        return 0
    return max(files.stamp(entry.path(session)).modified for entry in (state.PROMPTS, state.SEEN))


def _unread(session: str, settings: Settings, project: Project) -> str:
    """Give a session's transcript if it is ahead of its outline. Hosts also write rows in which nobody speaks."""
    seen = sessions.Seen.read(session)
    stamp = files.stamp(seen.transcript)
    if not stamp or files.read_json(_mark(project.worktree, session)).get("read") == stamp:
        return ""
    from subconscious.hosts import tail

    outline = materials.own_outline(settings, project, session)
    said = tail.last_messages(hosts.get(seen.host), tail.read(seen.transcript), 1)
    if outline and said and said[0].time <= outline.last and not outline.is_cut_off:
        with files.IfWritable():
            files.write_json(_mark(project.worktree, session), {"read": stamp})
        return ""
    return seen.transcript if said or stamp.size > tail.SIZE else ""


def _archive(settings: Settings) -> None:
    from subconscious import refresh
    from subconscious.store import version

    version.check()
    transcripts: dict[str, str] = files.parse_json(sys.stdin.buffer.read())
    stamps = {mark: files.stamp(path) for mark, path in transcripts.items()}
    refresh.run(settings, transcripts.values(), only=True)
    for mark, stamp in stamps.items():
        files.write_json(mark, {"read": stamp})


if __name__ == "__main__":
    background.serve("start", _archive)
