"""Our entries in Claude Code's settings, and our plugin."""

import copy
import json
import re
import shlex
from typing import TYPE_CHECKING, NamedTuple

from subconscious import files
from subconscious.events import table as hook_table
from subconscious.hosts.claude import NAME, config_folder
from subconscious.hosts.rows import blocks, parse, string, table
from subconscious.install import launch
from subconscious.install.edits import MARKER, UNCHANGED, Change, current
from subconscious.records import Problem

if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

TITLE = "Claude Code"
_SIGNATURE = f"|| true # {MARKER} "


class Entry(NamedTuple):
    event: str
    matcher: str
    command: str

    def group(self) -> "Row":
        hooks = {"hooks": [{"type": "command", "command": self.command}]}
        return {"matcher": self.matcher, **hooks} if self.matcher else hooks


def sample(event: str, session: str, cwd: str) -> "Row":
    return {"session_id": session, "cwd": cwd, "hook_event_name": event, "prompt": "Is this hook working?"}


def plan(wanted: bool) -> list[Change]:
    path, settings = _path(), _settings()
    backup, old = path + ".before-subconscious.bak", current(path)
    ours = sorted(_entries(settings))
    commands = [Entry(event, hook.matcher, _command(hook.name)) for hook, event in hook_table.of_host(NAME) if wanted]
    if ours == sorted(commands):
        return []
    saved, rest = current(backup), _without_ours(settings)
    if not wanted:
        before = None if saved is None else parse(saved.encode().strip() or b"{}")
        if before is not None and _pruned(before) == _pruned(rest):
            return [Change(path, saved), Change(backup, None)]  # Nothing else changed, so give back the very bytes.
        return [Change(path, _dump(rest, old))]
    for entry in commands:
        rest.setdefault("hooks", {}).setdefault(entry.event, []).append(entry.group())
    return ([Change(backup, old)] if old is not None and not ours else []) + [Change(path, _dump(rest, old))]


def registered() -> list[launch.Registered]:
    settings = _settings()
    if settings.get("disableAllHooks"):
        raise Problem(f"disableAllHooks is set in {_path()}. Remove it.")
    tables = [(settings, "")] + [(files.read_json(root + "/hooks/hooks.json"), root) for root in _plugins().values()]
    return [
        launch.Registered(
            entry.command.split()[-1], entry.event, ["env", f"CLAUDE_PLUGIN_ROOT={root}", "sh", "-c", entry.command]
        )
        for source, root in tables
        for entry in _entries(source)
    ]


def package_removals() -> list[str]:
    return [f"claude plugin uninstall {name}" for name in _plugins()]


def _path() -> str:
    return config_folder() + "/settings.json"


def _command(hook: str) -> str:
    """A missing script makes Python exit 2, which would block the prompt. $PPID is the host's process."""
    words = launch.command(hook, NAME, "$PPID", *launch.pins())
    return " ".join(word if word == "$PPID" else shlex.quote(word) for word in words) + f" {_SIGNATURE}{hook}"


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and _SIGNATURE in string(entry, "command")


def _entries(settings: "Row") -> list[Entry]:
    """Those that are ours."""
    return [
        Entry(name, string(group, "matcher"), entry["command"])
        for name, groups in table(settings, "hooks").items()
        for group in groups
        for entry in group.get("hooks", [])
        if _is_ours(entry)
    ]


def _without_ours(settings: "Row") -> "Row":
    """Groups, events and the table itself go only where removing our entries is what emptied them."""
    settings = copy.deepcopy(settings)
    hooks = table(settings, "hooks")
    for name in {entry.event for entry in _entries(settings)}:
        for group in [group for group in hooks[name] if any(map(_is_ours, group.get("hooks", [])))]:
            group["hooks"] = [entry for entry in group["hooks"] if not _is_ours(entry)]
            if not group["hooks"]:
                hooks[name] = [other for other in hooks[name] if other is not group]
        if not hooks[name]:
            del hooks[name]
        if not hooks:
            del settings["hooks"]
    return settings


def _pruned(settings: "Row") -> str:
    """For comparing. As text, because Python holds true equal to 1."""
    hooks = {name: groups for name, groups in table(settings, "hooks").items() if groups}
    return json.dumps(settings | {"hooks": hooks}, sort_keys=True)


def _dump(settings: "Row", old: str | None) -> str:
    """With the old file's indentation and line ends, so that a diff of the user's dotfiles shows only our entries."""
    indent = re.search(r'\n([ \t]+)"', old or "")
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    text = text.encode(errors="backslashreplace").decode()  # Half a surrogate pair can only be written as an escape.
    return text.replace("\n", "\r\n") if "\r\n" in (old or "") else text


def _plugins() -> dict[str, str]:
    """The folder of each enabled copy of our plugin, by its full name."""
    enabled = table(_settings(), "enabledPlugins")
    installed = table(files.read_json(config_folder() + "/plugins/installed_plugins.json"), "plugins")
    markets = files.read_json(config_folder() + "/plugins/known_marketplaces.json")
    return {
        # A plugin from a local folder runs in that folder, not from its copy.
        name: string(table(table(markets, name.partition("@")[2]), "source"), "path") or string(entry, "installPath")
        for name, entries in installed.items()
        if name.startswith("subconscious@") and enabled.get(name)
        for entry in blocks(entries)[:1]
    }


def _settings() -> "Row":
    path, advice = _path(), f"{UNCHANGED} Fix it and run again."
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
