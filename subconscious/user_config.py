"""Change the user's settings file."""

import os
import tomllib
from typing import Any

import tomli_w

from subconscious import files, settings


def change(values: dict[str, Any]) -> None:
    """Set dotted keys; None removes one. tomli-w drops comments, so a file that has any is backed up first."""
    path = os.path.realpath(settings.user_file())
    flat = settings.read_file(path) | values
    table: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        if value is not None:
            (table.setdefault(section, {}) if section else table)[name] = value
    old = files.read_text(path) if os.path.exists(path) else ""
    if tomllib.loads(old) == table:
        return
    if "#" in old:
        files.write(path + ".bak", old, durable=True)
    files.write(path, tomli_w.dumps(table), durable=True)
