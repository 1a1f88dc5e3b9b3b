"""Our entries in Codex's hooks.json.

The user approves each command, and again if it changes. So they all run one script, and only that names the
interpreter and the folders, which an upgrade may move.
"""

import os
import shlex
import tomllib

from subconscious import files
from subconscious.events import table as hook_table
from subconscious.hosts import hook_lines
from subconscious.hosts.codex import NAME, config_folder
from subconscious.hosts.rows import table
from subconscious.install import edits, hooks_file, launch
from subconscious.records import Problem

TITLE = "Codex"
_FIRST, _SECOND = '"$1"', '"$2"'  # the script's arguments: the hook, and the host's process
sample = hooks_file.sample


def plan(wanted: bool) -> list[edits.Change]:
    if wanted and edits.is_foreign(_script_path()):
        raise Problem(f"{_script_path()} is another program's. {edits.UNCHANGED} Rename it and run again.")
    rows = hook_table.of_host(NAME) if wanted else []
    entries = [hooks_file.Entry(event, hook.matcher, _command(hook.name)) for hook, event in rows]
    return edits.own_file(_script_path(), _script() if wanted else None) + hooks_file.plan(_path(), entries)


def registered() -> list[launch.Registered]:
    features = table(_config(), "features")
    if features.get("hooks", features.get("codex_hooks")) is False:
        raise Problem(f"hooks are switched off under [features] in {config_folder()}/config.toml. Remove that line.")
    found = hooks_file.entries(hooks_file.read(_path()))
    return [launch.Registered(entry.hook, entry.event, ["sh", "-c", entry.command]) for entry in found]


def is_written() -> bool:
    return bool(hooks_file.entries(hooks_file.read(_path())))


def left_to_do() -> str:
    """Codex notes each approval in its settings, under the hook's position."""
    states = table(table(_config(), "hooks"), "state")
    prefixes = (_path() + ":", os.path.realpath(config_folder()) + "/hooks.json:")
    own = [name for name in states if name.startswith(prefixes)]
    known = {name.rpartition("hooks.json:")[2].replace("_", ""): table(states, name) for name in own}
    ours = [known.get(place.lower(), {}) for place in hooks_file.by_position(hooks_file.read(_path()))]
    if all(state.get("trusted_hash") and state.get("enabled") is not False for state in ours):
        return ""
    return "Codex will ask you to approve the hooks when you next start it (or see /hooks). Until then it skips them."


def package_removals() -> list[str]:
    return []


def _path() -> str:
    return config_folder() + "/hooks.json"


def _script_path() -> str:
    return config_folder() + "/subconscious/hook.sh"


def _command(hook: str) -> str:
    """No other program loads Codex's file, and a changed line would be skipped until the user approved it again."""
    return hooks_file.quoted(["sh", _script_path(), hook, hooks_file.HOST_PID]) + hook_lines.COMMENT + hook


def _script() -> str:
    python, root, *folders = map(shlex.quote, launch.pins())
    unless_idle = f"if [ {_FIRST} = {hook_table.HOLD.name} ]; then {hook_lines.IF_ANY_HOLD} || exit 0; fi"
    command = " ".join(launch.command(_FIRST, NAME, _SECOND, python, root, *folders))
    return f"# {edits.OWNED}\n{unless_idle}\nexec {command}\n"


def _config() -> dict[str, object]:
    try:
        return tomllib.loads(files.read_text(config_folder() + "/config.toml"))
    except (OSError, ValueError):
        return {}  # Codex reports that itself.
