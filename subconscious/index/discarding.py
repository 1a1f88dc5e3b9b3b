"""Remove indexes. Deleted text survives in an index's files, so erasing it takes a new one."""

import os

from subconscious import files
from subconscious.index import layout
from subconscious.records import within
from subconscious.settings import Settings

_UNUSED_S = 7 * 86400


def discard(path: str) -> None:
    """Rename first, so that no reader sees half an index."""
    if os.path.lexists(path):
        files.remove(path + ".old")
        os.rename(path, path + ".old")
        files.remove(path + ".old")


def replace(path: str, new: str) -> None:
    """Between the two renames, readers use the old one."""
    if os.path.lexists(path):
        files.remove(path + ".old")
        os.rename(path, path + ".old")
    os.rename(new, path)
    files.remove(path + ".old")


def discard_all(settings: Settings) -> None:
    discard_others(settings, unused_s=0)
    discard(layout.folder(settings))


def discard_others(settings: Settings, unused_s: float = _UNUSED_S) -> None:
    """An index of another format stays for a while, as another installed version may be using it."""
    for name in files.names(settings.cache_dir):
        path = f"{settings.cache_dir}/{name}"
        is_index = name.startswith(layout.PREFIX) and name[len(layout.PREFIX) :][:1].isdigit() and os.path.isdir(path)
        if is_index and path != layout.folder(settings) and not within(os.stat(path).st_mtime, unused_s):
            discard(path)
