"""What all hooks share between reading their input and doing their own work."""

from __future__ import annotations

import json
import os
import sys

from subconscious import files, hosts, log, settings
from subconscious.events.entry import MAX_INPUT
from subconscious.hosts import rows
from subconscious.records import Answer, Problem
from subconscious.store import projects, scope, sessions, version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts import Row
    from subconscious.records import Event
    from subconscious.settings import Settings

SAMPLE_SESSION = "subconscious-doctor"


def handle(hook: str, data: bytes, host_name: str = "claude", pid: str = "") -> None:
    config, host = settings.load(), hosts.get(host_name)
    log.configure(config)
    if len(data) > MAX_INPUT:
        raise Problem(f"the hook's input is over {MAX_INPUT // 10**6} MB")
    if (payload := rows.parse(data)) is None:
        raise Problem("the hook's input is not a JSON object" if data.strip() else "the hook's input is empty")
    event = host.event(payload)
    event.pid = int(pid) if pid.isdecimal() else 0
    log.configure(config, event.session)
    if config.mode == "off" and event.session != SAMPLE_SESSION:
        sessions.skip(event.session)
    try:
        config.checked()
        version.check()
    except Problem as problem:
        if hook == "start":  # Otherwise the user would only ever see silence.
            answer = Answer()
            answer.lines.append(f"subconscious is paused: {problem}")
            emit(host.render(hook, answer))
        raise
    if event.session == SAMPLE_SESSION:
        __import__(f"subconscious.events.{hook}")
        return files.write(files.state("doctor", hook), "")
    project = projects.identify(event.cwd)
    if sessions.is_skipped(event.session):
        return log.write(hook, "skipped: this session has run with mode = off")
    if scope.matches(config.exclude, project.places):
        return log.write(hook, "skipped: the project is excluded")
    if not sessions.claim(event.session, hook, f"{event.source}{event.prompt}{event.reply}"):
        return log.write(hook, "skipped: another installation took this event")
    _record(hook, event, config, project.places)
    __import__(f"subconscious.events.{hook}")
    if answer := sys.modules[f"subconscious.events.{hook}"].on_event(event, config, project):
        emit(host.render(hook, answer))


def emit(output: Row) -> None:
    if output:
        sys.stdout.write(json.dumps(output) + "\n")
        sys.stdout.flush()


def _record(hook: str, event: Event, config: Settings, places: list[str]) -> None:
    """Note where the session is, and from when its turns may be analysed without being asked."""
    if hook == "critic":
        return
    old = sessions.read(event.session, "seen")
    seen = {"host": event.host, "cwd": event.cwd, "transcript": event.transcript, "pid": event.pid}
    seen |= {"headless": event.headless, "since": old.get("since", "")}
    watched = scope.may_use_model(config, places)
    if not watched:
        seen["since"] = None
    elif seen["since"] is None or (not old and event.source in ("resume", "fork")):
        said = rows.last_messages(hosts.get(event.host), rows.tail(event.transcript), 1)
        seen["since"] = said[0].time if said else ""
    if seen != old:
        sessions.write(event.session, "seen", seen)
    if watched and not os.path.exists(sessions.watch_file(event.session)):
        files.write(sessions.watch_file(event.session), event.session)
    if hook in ("start", "inject") and sessions.has_ended(event.session):
        files.remove(sessions.path(event.session, "ended"))
