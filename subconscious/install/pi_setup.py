"""Our extension file in pi's folder, and our pi package."""

import glob
import json
import os
import shlex
from typing import TYPE_CHECKING

from subconscious import files
from subconscious.events import table
from subconscious.hosts.hook_lines import MARKER
from subconscious.hosts.pi import NAME, config_folder
from subconscious.hosts.rows import string
from subconscious.install import edits, launch
from subconscious.records import Problem

if TYPE_CHECKING:
    from subconscious.hosts.rows import Row

TITLE = "pi"
_PINS = "const INSTALLED: string[] = "


def sample(event: str, session: str, cwd: str) -> "Row":
    return {"session": session, "cwd": cwd, "prompt": "Is this hook working?"}


def plan(wanted: bool) -> list[edits.Change]:
    """The extension is a copy rather than an import, so that pi still starts when the checkout is gone."""
    if wanted and edits.is_foreign(_path()):
        raise Problem(f"{_path()} is another extension. {edits.UNCHANGED} Rename it and run again.")
    return edits.own_file(_path(), _extension(*launch.pins()) if wanted else None)


def registered() -> list[launch.Registered]:
    found = [
        launch.Registered(hook.name, event, ["sh", f"{root}/hooks/run.sh", hook.name, NAME])
        for root in _packages()
        for hook, event in table.of_host(NAME)
    ]
    if (text := edits.current(_path())) is None or edits.is_foreign(_path()):
        return found
    try:
        python, root, *folders = json.loads(text.partition(_PINS)[2].partition(";\n")[0])
        # Running a hook shows what is gone.
        current = not os.path.isdir(root) or text == _extension(python, root, *folders)
    except (ValueError, TypeError):
        current = False
    if not current:
        raise Problem(f"{_path()} was edited, or is from another version. Run `subconscious install`.")
    return found + [
        launch.Registered(hook.name, event, launch.command(hook.name, NAME, "0", python, root, *folders))
        for hook, event in table.of_host(NAME)
    ]


def is_written() -> bool:
    return os.path.exists(_path()) and not edits.is_foreign(_path())


def left_to_do() -> str:
    return ""


def package_removals() -> list[str]:
    return [f"pi remove {shlex.quote(source)}" for source in _packages().values()]


def _path() -> str:
    return config_folder() + "/extensions/subconscious.ts"


def _extension(python: str, root: str, *folders: str) -> str:
    source = files.read_text(f"{root}/hooks/subconscious.ts")
    return f"// {edits.OWNED}\n" + source.replace(_PINS + "[]", _PINS + json.dumps([python, root, *folders]))


def _packages() -> dict[str, str]:
    """The source that names each copy of our package in pi's settings, by the copy's folder."""
    config, found = config_folder(), {}
    fetched = [path for depth in (2, 3, 4) for path in glob.glob("git" + "/*" * depth, root_dir=config)]
    fetched += glob.glob("npm/node_modules/*", root_dir=config)
    for item in files.read_json(config + "/settings.json").get("packages") or []:
        source = string(item, "source") if isinstance(item, dict) else str(item)
        local = os.path.normpath(os.path.join(config, os.path.expanduser(source)))
        if os.path.isdir(local):
            found[local] = local
        else:  # pi files a download under a path that ends with the last part of its name.
            found |= {f"{config}/{path}": source for path in fetched if os.path.basename(path) in source}
    return {root: source for root, source in found.items() if _is_ours(root)}


def _is_ours(root: str) -> bool:
    return files.read_json(root + "/package.json").get("name") == MARKER
