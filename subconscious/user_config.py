"""Change the user's settings file in place, so that its comments and order stay."""

import glob
import os
from collections.abc import Mapping, MutableMapping

import tomlkit

from subconscious import files, settings

Table = MutableMapping[str, object]


def change(values: Mapping[str, object]) -> None:
    """Set dotted keys; None removes one."""
    path = os.path.realpath(settings.user_file())
    saved = settings.read_file(path)
    changes = {key: value for key, value in values.items() if saved.get(key) != value}
    if not changes:
        return
    old = files.read_text(path) if os.path.exists(path) else ""
    document = tomlkit.parse(old)
    for key, value in changes.items():
        _put(document, key, value)
        document = tomlkit.parse(document.as_string())  # Its view of a table in several parts goes stale.
    _back_up(path, old)
    files.write(path, document.as_string(), durable=True)


def backups() -> list[str]:
    return glob.glob(glob.escape(os.path.realpath(settings.user_file())) + ".bak*")


def _put(document: Table, key: str, value: object) -> None:
    places = _places(document, key)
    for table, name in places:
        if value is None:
            del table[name]
        else:
            table[name] = value
    if places or value is None:
        return
    section, _, name = key.rpartition(".")
    if not section:
        document[name] = value
        return
    tables = [table for title, table in _sections(document) if title.lower() == section]
    if tables:
        tables[0][name] = value
    else:
        document[section] = {name: value}


def _places(document: Table, key: str) -> list[tuple[Table, str]]:
    """Settings are read in any letter case, so the file may spell one in its own way."""
    found = [(document, name) for name in document if name.lower() == key]
    for title, table in _sections(document):
        found += [(table, name) for name in table if f"{title}.{name}".lower() == key]
    return found


def _sections(document: Table) -> list[tuple[str, Table]]:
    return [(title, table) for title, table in document.items() if isinstance(table, MutableMapping)]


def _back_up(path: str, old: str) -> None:
    """A comment goes with the value that it is on or in. So each is first saved, and no backup is ever replaced."""
    kept = "".join(map(files.read_text, backups()))
    if all(line.rpartition("#")[2] in kept for line in old.splitlines() if "#" in line):
        return
    backup, number = path + ".bak", 1
    while os.path.exists(backup):
        number += 1
        backup = f"{path}.bak{number}"
    files.write(backup, old, durable=True)
