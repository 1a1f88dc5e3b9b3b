"""What the hooks remember about a session. Each record has one writer, so the prompt path never waits.

seen       host, start folder and transcript        prompts    count, ids shown, the last recall's trace
replied    changes with each reply                  ended      present until the session is resumed
generate   when it last ran, and on what            critic     its rate limit and the points raised
inherited  sessions that it shares turns with       summary    from its analysis
"""

from __future__ import annotations

import fcntl
import json
import os
import sys
import time

from subconscious import files
from subconscious.records import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEEP_S = 90 * 86400


def path(session: str, *record: str) -> str:
    return files.state("sessions", files.safe_name(session), *record)


def read(session: str, record: str) -> dict[str, Any]:
    return files.read_json(path(session, record))


def write(session: str, record: str, value: dict[str, Any]) -> None:
    files.write_json(path(session, record), value)


def write_prompts(session: str, value: dict[str, Any]) -> None:
    """In place and in one call, padded over the old text: renaming over a file makes ext4 flush it first."""
    descriptor = files.open_private(path(session, "prompts"), os.O_WRONLY)
    try:
        os.write(descriptor, json.dumps(value).encode().ljust(os.fstat(descriptor).st_size))
    finally:
        os.close(descriptor)


def known() -> list[str]:
    return files.names(files.state("sessions"))


def has_ended(session: str) -> bool:
    return os.path.exists(path(session, "ended"))


def skip(session: str) -> None:
    """Never read this session, whatever the settings are later."""
    if not is_skipped(session):
        files.write(files.state("skipped", files.safe_name(session)), "", durable=True)


def is_skipped(session: str) -> bool:
    return os.path.exists(files.state("skipped", files.safe_name(session)))


def watch_file(session: str) -> str:
    """Present while a session that the hooks saw with a model configured still has turns to analyse."""
    return files.state("watched", files.safe_name(session))


def claim(session: str, hook: str, event: str) -> bool:
    """False if another installation has just taken this very event."""
    mine = files.checksum(sys.executable + files.ROOT)
    descriptor = files.open_private(path(session, "claim-" + hook), os.O_RDWR)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        owner, taken, when = (*os.read(descriptor, 100).decode().split(), "", "", "")[:3]
        if owner != mine and taken == files.checksum(event) and when.isdigit() and within(int(when), 30):
            return False
        os.pwrite(descriptor, f"{mine} {files.checksum(event)} {int(time.time()):012}".encode(), 0)
        return True
    finally:
        os.close(descriptor)


def prune() -> None:
    for session in known():
        try:
            used = max(os.path.getmtime(path(session, name)) for name in ["", *files.names(path(session))])
            if time.time() - used > KEEP_S:
                files.remove(path(session))
        except FileNotFoundError:
            continue
