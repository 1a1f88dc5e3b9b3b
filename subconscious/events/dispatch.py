"""What all hooks share between reading their input and doing their own work.

An event reaches its handler only if it comes from a supported host, the settings are usable, neither its session nor
its project is kept out, and no other installation has taken it.
"""

from __future__ import annotations

import os
import select
import sys

from subconscious import files, hosts, log, processes, settings, state
from subconscious.hosts import rows
from subconscious.records import Answer, Problem
from subconscious.store import projects, scope, sessions, version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from subconscious.events.table import Hook
    from subconscious.hosts import Host
    from subconscious.hosts.rows import Row
    from subconscious.records import Event
    from subconscious.settings import Settings

    Handler = Callable[[Event, Settings, projects.Project], Answer | None]

SAMPLE_SESSION = "subconscious-doctor"
"""A hook answers this session's event with a receipt for `doctor`, and does nothing else."""
MOST_WAIT_S = 25
_AFTER_WAIT_S = 3
_PRIVACY_VARIABLES = [settings.variable(key) for key in ("mode", "exclude", "model.exclude")]


def handle(hook: Hook, handler: Handler, data: bytes, host_name: str = "claude", pid: str = "") -> None:
    config, host = settings.load(), hosts.get(host_name)
    log.configure(config)
    event = read_event(hook, host, data)
    if event is None:
        return None
    event.pid = int(pid) if pid.isdecimal() else 0
    log.configure(config, event.session)
    if host.SHARES_A_SERVER and event.session != SAMPLE_SESSION:
        config = settings.load() if adopt(event, is_start=hook.name == "start") else config
    project = projects.identify(event.cwd)
    has_moved = config.exclude and event.folder not in ("", event.cwd)
    visited = [project, projects.identify(event.folder)] if has_moved else [project]
    if any(runs_unrecorded(config, place) for place in visited) and event.session != SAMPLE_SESSION:
        sessions.skip(event.session)
    _check_usable(hook, event, config)
    if event.session == SAMPLE_SESSION:
        return files.write(state.RECEIPTS.path(hook.name), "")
    if event.is_aside and hook.name != "hold":  # A rule holds whoever runs its command.
        return None
    if event.is_scheduled and not (event.prompt or sessions.Prompts.read(event.session).count):
        config.has_model, event.only_archive = False, True  # Nobody has spoken in it, so nothing in it is worth a call.
    if hook.name == "start":  # Also if it is excluded: its worktree may be gone before the transcript is read.
        with files.IfWritable():
            projects.remember(project)
    if hook.name in ("hold", "tool"):  # They run too often to log or record themselves, and never say a thing twice.
        return None if _reason_to_keep_out(event, config, visited) else _answer(handler, event, config, project)
    if reason := _reason_to_keep_out(event, config, visited) or _reason_to_yield(hook, event):
        return log.write(hook.name, f"skipped: {reason}")
    with files.IfWritable():
        _record(hook, event, config, project)
    return _answer(handler, event, config, project)


def read_event(hook: Hook, host: Host, data: bytes) -> Event | None:
    """The payload's event, or None if a program that we don't support sent it."""
    payload = rows.parse(data)
    if payload is None:
        raise Problem("the hook's input is not a JSON object" if data.strip() else "the hook's input is empty")
    event = host.event(payload)
    if event.session != SAMPLE_SESSION and hosts.is_foreign(host.NAME, payload):
        log.write(hook.name, f"skipped: the input is another program's, or names no transcript_path of {host.NAME}'s")
        return None
    event.name = event.name or hook.events[host.NAME][0]
    return event


def adopt(event: Event, *, is_start: bool) -> bool:
    """A shared server runs hooks in its own environment, so take the privacy settings from the user's terminal.

    They are saved, as later hooks may outlive the terminal. Tell whether there were any.
    """
    path = state.VARIABLES.path(event.session)
    saved = files.read_json(path)
    if not saved or (is_start and event.source == "resume"):
        terminals = hosts.get(event.host).terminals(event)
        saved = {"values": max(map(_privacy_values, terminals), key=_strictness, default={})}
        with files.IfWritable():
            files.write_json(path, saved)
    os.environ.update(saved["values"])
    return bool(saved["values"])


def _privacy_values(environment: dict[str, str]) -> dict[str, str]:
    """An empty variable counts as not set, and so undoes the server's."""
    return {name: environment.get(name, "").strip() for name in _PRIVACY_VARIABLES}


def _strictness(values: dict[str, str]) -> tuple[bool, ...]:
    mode, *exclusions = (values[name] for name in _PRIVACY_VARIABLES)
    return (mode.lower() not in ("", "every", "first"), *map(bool, exclusions))


def runs_unrecorded(config: Settings, project: projects.Project) -> bool:
    """Whether the session must stay out for good. Nothing else would know later what its environment excluded."""
    from_environment = config.sources["exclude"] == settings.variable("exclude")
    return config.may_be_off() or (from_environment and scope.matches(config.exclude, project.places))


def _check_usable(hook: Hook, event: Event, config: Settings) -> None:
    try:
        config.checked()
        version.check()
    except Problem as problem:
        if hook.name == "start":  # Otherwise the user would only ever see silence.
            answer = Answer()
            answer.lines.append(f"subconscious is paused: {problem}")
            emit(hosts.get(event.host).render(event, answer))
        raise


def _reason_to_keep_out(event: Event, config: Settings, visited: list[projects.Project]) -> str:
    if sessions.is_skipped(event.session):
        return "this session has run with mode = off, or excluded by its environment"
    if any(scope.matches(config.exclude, project.places) for project in visited):
        return "the project is excluded"
    return ""


def _reason_to_yield(hook: Hook, event: Event) -> str:
    with files.IfWritable():
        if not sessions.claim(event.session, hook.name, f"{event.source}{event.prompt}{event.reply}"):
            return "another installation took this event"
    return ""


def _record(hook: Hook, event: Event, config: Settings, project: projects.Project) -> None:
    """Note where the session is, and from when its turns may be analysed without being asked."""
    if hook.name == "critic":
        return  # It runs beside the generate hook, and the record has one writer.
    old, seen = sessions.Seen.read(event.session), sessions.Seen()
    seen.host, seen.cwd, seen.transcript = event.host, event.cwd, event.transcript
    seen.pid, seen.headless = event.pid, event.headless
    if scope.may_use_model(config, project.places):
        seen.model = config.model.identity
        seen.since = _watched_since(event, old, seen.model)
        if not os.path.exists(sessions.watch_file(event.session)):
            files.write(sessions.watch_file(event.session), event.session)
    if vars(seen) != vars(old):
        seen.save(event.session)
    if hook.name in ("start", "inject") and sessions.has_ended(event.session):
        files.remove(state.ENDED.path(event.session))


def _watched_since(event: Event, old: sessions.Seen, model: str) -> str:
    """What was said before this model was configured, or before we first saw a resumed session, is not for it."""
    if old.since is not None and old.model == model:
        return old.since
    if not old.host and event.source not in ("resume", "fork"):
        return ""
    from subconscious.hosts import tail

    said = tail.last_messages(hosts.get(event.host), tail.read(event.transcript), 1)
    return said[0].time if said else ""


def _answer(handler: Handler, event: Event, config: Settings, project: projects.Project) -> None:
    if answer := handler(event, config, project):
        emit(hosts.get(event.host).render(event, answer))


def wait_for_worker(pipe: int, event: Event, settings: Settings) -> bool:
    """Keep the host waiting, for up to `wait_ms`, until the worker's end closes the pipe. Tell whether it did."""
    seconds = min(settings.wait_ms / 1000, MOST_WAIT_S)
    processes.set_deadline(seconds + _AFTER_WAIT_S)
    emit(hosts.get(event.host).waiting(seconds))
    return bool(select.select([pipe], [], [], seconds)[0])


def emit(output: Row) -> None:
    if output:
        sys.stdout.write(files.to_json(output) + "\n")
        sys.stdout.flush()
