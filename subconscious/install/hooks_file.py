"""Our entries in a JSON file of hooks. Claude Code and Codex give theirs the same shape."""

import copy
import json
import re
import shlex
from typing import TYPE_CHECKING, NamedTuple

from subconscious import files
from subconscious.hosts import hook_lines
from subconscious.hosts.rows import parse, string, table
from subconscious.install.edits import UNCHANGED, Change, current
from subconscious.records import Problem

if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

HOST_PID = "$PPID"


class Entry(NamedTuple):
    event: str
    matcher: str
    command: str

    @property
    def hook(self) -> str:
        return hook_lines.hook_of(self.command)

    def group(self) -> "Row":
        hooks = {"hooks": [{"type": "command", "command": self.command}]}
        return {"matcher": self.matcher, **hooks} if self.matcher else hooks


def sample(event: str, session: str, cwd: str) -> "Row":
    return {"session_id": session, "cwd": cwd, "hook_event_name": event, "prompt": "Is this hook working?"}


def quoted(words: list[str]) -> str:
    return " ".join(word if word == HOST_PID else shlex.quote(word) for word in words)


def plan(path: str, wanted: list[Entry]) -> list[Change]:
    """Make these our only entries in the file."""
    settings, backup, old = read(path), path + ".before-subconscious.bak", current(path)
    ours = entries(settings)
    if sorted(ours) == sorted(wanted):
        return []
    changed = _with(settings, wanted)
    if wanted:
        return ([Change(backup, old)] if old is not None and not ours else []) + [Change(path, _dump(changed, old))]
    saved = current(backup)
    before = None if saved is None else parse(saved.encode().strip() or b"{}")
    if before is not None and _pruned(before) == _pruned(changed):
        return [Change(path, saved), Change(backup, None)]  # Nothing else changed, so give back the very bytes.
    return [Change(path, _dump(changed, old))]


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and bool(hook_lines.hook_of(string(entry, "command")))


def entries(settings: "Row") -> list[Entry]:
    return list(by_position(settings).values())


def by_position(settings: "Row") -> dict[str, Entry]:
    """Our entries in these settings, each under EVENT:GROUP:ENTRY."""
    return {
        f"{name}:{group_number}:{number}": Entry(name, string(group, "matcher"), entry["command"])
        for name, groups in table(settings, "hooks").items()
        for group_number, group in enumerate(groups)
        for number, entry in enumerate(group.get("hooks", []))
        if _is_ours(entry)
    }


def _with(settings: "Row", wanted: list[Entry]) -> "Row":
    """An entry keeps its place, because Codex files the user's approval of each hook under its position.

    Groups, events and the table itself go only where removing our entries is what emptied them.
    """
    settings = copy.deepcopy(settings)
    hooks = settings.setdefault("hooks", {})
    missing = {(entry.event, entry.matcher, entry.hook): entry for entry in wanted}
    for name in {entry.event for entry in entries(settings)}:
        for group in [group for group in hooks[name] if any(map(_is_ours, group.get("hooks", [])))]:
            for found in list(filter(_is_ours, group["hooks"])):
                old = Entry(name, string(group, "matcher"), found["command"])
                if new := missing.pop((name, old.matcher, old.hook), None):
                    found["command"] = new.command
                else:
                    group["hooks"] = [other for other in group["hooks"] if other is not found]
            if not group["hooks"]:
                hooks[name] = [other for other in hooks[name] if other is not group]
        if not hooks[name]:
            del hooks[name]
    for entry in missing.values():
        hooks.setdefault(entry.event, []).append(entry.group())
    if not hooks:
        del settings["hooks"]
    return settings


def _pruned(settings: "Row") -> str:
    """The settings without empty events, for comparing. They are text, because Python holds true equal to 1."""
    hooks = {name: groups for name, groups in table(settings, "hooks").items() if groups}
    return json.dumps(settings | {"hooks": hooks}, sort_keys=True)


def _dump(settings: "Row", old: str | None) -> str:
    """The new text keeps the old indentation and line ends, so that the user's diff shows only our entries."""
    indent = re.search(r'\n([ \t]+)"', old or "")
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    text = text.encode(errors="backslashreplace").decode()  # Half a surrogate pair can only be written as an escape.
    return text.replace("\n", "\r\n") if "\r\n" in (old or "") else text


def read(path: str) -> "Row":
    advice = f"{UNCHANGED} Fix it and run again."
    try:
        settings = json.loads(files.read_text(path).rstrip() or "{}")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}: {error.msg}"
        raise Problem(f"{path} is not valid JSON ({where}). {advice}") from None
    except UnicodeDecodeError as error:
        raise Problem(f"{path} is not UTF-8 (byte {error.start}). {advice}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise Problem(f'{path} must hold a JSON object, and so must its "hooks". {advice}')
    for name, groups in settings.get("hooks", {}).items():
        if not (
            isinstance(groups, list)
            and all(isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups)
        ):
            raise Problem(f'hooks.{name} in {path} must be a list of objects with a "hooks" list. {advice}')
    return settings
