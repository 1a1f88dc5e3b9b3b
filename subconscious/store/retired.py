"""What the user asked never to be told again, though it stays stored. Each has an empty file; deleting that undoes it.

The files lie beside the forget list, because they must outlast the cache and reach other machines.
"""

import os

from subconscious import files

_ID = "id-"


def add_fix(keys: list[str], change: str) -> None:
    """A fix is known by its project and its change, so it stays retired when another session finds it again."""
    for key in keys:
        files.write(_path(_fix_name(key, change)), "", durable=True)


def has_fix(keys: list[str], change: str) -> bool:
    return any(os.path.exists(_path(_fix_name(key, change))) for key in keys)


def add_ids(ids: list[str]) -> None:
    """Retire passages and turns. Their ids come from what was said, so they outlast a rebuild."""
    for name in ids:
        files.write(_path(_ID + name), "", durable=True)


def ids() -> set[str]:
    return {name.removeprefix(_ID) for name in files.names(_path("")) if name.startswith(_ID)}


def _fix_name(key: str, change: str) -> str:
    return f"fix-{files.checksum(key)}-{files.checksum(change)}"


def _path(name: str) -> str:
    return files.home("forgotten", "retired", name)
