"""Under a host's shared server, what keeps a session out is set in its terminal, and not in the hook's environment."""

from __future__ import annotations

import os

from subconscious import files, hosts, settings, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event

_NAMES = [settings.variable(key) for key in ("mode", "exclude", "model.exclude")]


def adopt(event: Event, *, is_start: bool) -> None:
    """Put the terminal's values in this process's environment. They are saved, as later hooks may outlive it."""
    path = state.VARIABLES.path(event.session)
    saved = files.read_json(path)
    if not saved or (is_start and event.source == "resume"):
        terminals = hosts.get(event.host).terminals(event)
        saved = {"values": max(map(_values, terminals), key=_strictness, default={})}
        with files.IfWritable():
            files.write_json(path, saved)
    os.environ.update(saved["values"])


def _values(environment: dict[str, str]) -> dict[str, str]:
    """An empty variable counts as not set, and so undoes the server's."""
    return {name: environment.get(name, "").strip() for name in _NAMES}


def _strictness(values: dict[str, str]) -> tuple[bool, ...]:
    mode, *exclusions = (values[name] for name in _NAMES)
    return (mode.lower() not in ("", "every", "first"), *map(bool, exclusions))
