"""The note and the flag that wait, in the cache, for a session's next prompt."""

from __future__ import annotations

import os
import time

from subconscious import files
from subconscious.records import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from subconscious.settings import Settings

NOTE, FLAG = "note.json", "flag.json"
LIFE_S = {NOTE: 3600, FLAG: 86400}


def address(cwd: str, session: str) -> str:
    import hashlib

    return f"{hashlib.sha256(os.fsencode(cwd)).hexdigest()}/{files.safe_name(session)}"


def path(settings: Settings, address: str, kind: str) -> str:
    return f"{settings.cache_dir}/{address}/{kind}"


def post(settings: Settings, address: str, kind: str, item: dict[str, Any], started: float) -> bool:
    """False if a run that started later has already posted, whether or not its item was taken."""
    from subconscious.locks import locked

    target = path(settings, address, kind)
    with locked("mailbox"):
        if started < files.read_json(target + ".newest").get("started", 0) <= time.time():
            return False
        files.write_json(target + ".newest", {"started": started})
        files.write_json(target, {**item, "written": time.time()})
    return True


def take(settings: Settings, address: str, kind: str) -> dict[str, Any]:
    """Renaming first hands each item to one prompt, with no lock to wait for."""
    source = path(settings, address, kind)
    taken = f"{source}.{os.getpid()}"
    try:
        os.rename(source, taken)
    except OSError:
        return {}
    item, modified = files.read_json(taken), os.stat(taken).st_mtime
    files.remove(taken)
    return item if within(item.get("written", 0), LIFE_S[kind]) and within(modified, LIFE_S[kind]) else {}


def sweep(settings: Settings, *, everything: bool = False) -> None:
    for name in files.names(settings.cache_dir):
        folder = f"{settings.cache_dir}/{name}"
        if len(name) != 64 or name.strip("0123456789abcdef"):
            continue
        try:
            for session in files.names(folder):
                if everything or not within(os.stat(f"{folder}/{session}").st_mtime, max(LIFE_S.values())):
                    files.remove(f"{folder}/{session}")
            os.rmdir(folder)
        except OSError:
            continue  # Still in use.
