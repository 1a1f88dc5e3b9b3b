"""The two logs, and the activity record that `report` draws. A failure to log never fails the caller."""

from __future__ import annotations

import os
import stat
import sys
import time

from subconscious import files, state
from subconscious.processes import Overdue
from subconscious.records import Problem, clip, timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from subconscious.settings import Settings

NAMES = ("subconscious.log", "subconscious-diag.log")
LIMIT = 1_000_000
_MOST_FRAMES = 60

_folder = ""
_debug = False
_session = ""


def configure(settings: Settings, session: str = "") -> None:
    global _folder, _debug, _session
    _folder, _debug, _session = settings.log_dir, settings.debug, session


def session() -> str:
    return _session


def paths() -> list[str]:
    """Every file that this module may have written."""
    return [f"{folder}/{name}" for folder in (_folder, state.folder()) for name in NAMES] + [state.ACTIVITY.path()]


def write(actor: str, message: str, **details: object) -> None:
    """Log one line for people and one for tools. Pass ids, counts and reasons, never a prompt's text."""
    message = "".join(c if c.isprintable() else "?" for c in clip(message, 600))
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {actor:<8} {files.safe_name(_session)[:8] if _session else '-':<8} "
    record = {"time": timestamp(), "pass": actor, "session": _session, "message": message, **details}
    if _debug:
        print(f"[fff-sub] {actor}: {message}", file=sys.stderr)
    for name, text in zip(NAMES, (line + message, files.to_json(record)), strict=True):
        if _folder and not _append(f"{_folder}/{name}", text):
            _append(f"{state.folder()}/{name}", text)  # Someone else has that name in a shared folder.


def failure(actor: str, error: BaseException) -> None:
    """Other libraries' messages may quote their input, so only ours and the system's are logged in words."""
    cause = str(error) if isinstance(error, Problem | Overdue | OSError) else f"unexpected {type(error).__name__}"
    frames = [] if isinstance(error, Problem) else _frames(error)
    where = f" (at {' < '.join(reversed(frames))})" if frames else ""
    write(actor, f"failed: {cause}{where}", frames=frames)


def _frames(error: BaseException) -> list[str]:
    """The file and line of each call, outermost first."""
    frames, trace = [], error.__traceback__
    while trace:
        file = "/".join(trace.tb_frame.f_code.co_filename.split("/")[-2:])
        frames.append(f"{file}:{trace.tb_lineno}")
        trace = trace.tb_next
    return frames[-_MOST_FRAMES:]


def mark(text: str) -> str:
    """Twelve bits of how a prompt or command starts: enough to find it among its session's turns, and no more."""
    return files.checksum(clip(text[:200], 40))[:3]


def activity(kind: str, **details: object) -> None:
    _append(state.ACTIVITY.path(), files.to_json({"time": timestamp(), "kind": kind, "session": _session, **details}))


def read_activity(lines: list[str] | None = None) -> list[dict[str, Any]]:
    import json

    rows = []
    for line in read_lines(state.ACTIVITY.path()) if lines is None else lines:
        try:
            rows.append(json.loads(line))
        except ValueError:
            continue
    return rows


def read_lines(path: str) -> list[str]:
    descriptor = _open(path) if os.path.lexists(path) else None
    if descriptor is None:
        return []
    with open(descriptor, "rb") as file:
        file.seek(0)
        return file.read().decode(errors="replace").splitlines()


def replace_lines(path: str, lines: list[str]) -> None:
    """The file is rewritten in place, so that `tail -f` keeps following."""
    if (descriptor := _open(path)) is not None:
        with open(descriptor, "ab") as file:
            file.truncate(0)
            file.write("".join(line + "\n" for line in lines).encode())


def _open(path: str) -> int | None:
    """Open only a plain file of our own: in /tmp, anyone can plant a link or a pipe under this name."""
    try:
        descriptor = files.open_private(path, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    info = os.fstat(descriptor)
    if not stat.S_ISREG(info.st_mode) or info.st_uid != os.getuid() or info.st_nlink != 1:
        os.close(descriptor)
        return None
    if info.st_mode & 0o077:
        os.fchmod(descriptor, 0o600)
    return descriptor


def _append(path: str, line: str) -> bool:
    try:
        if (descriptor := _open(path)) is None:
            return False
        with open(descriptor, "ab", buffering=0) as file:
            file.write(line.encode(errors="replace") + b"\n")
            full = file.tell() > LIMIT
        if full:
            lines = read_lines(path)
            replace_lines(path, lines[len(lines) // 2 + 1 :])
    except OSError:
        return False
    return True
