"""Where our files are, and how they are read and replaced."""

from __future__ import annotations

import os
import sys
import zlib

from subconscious import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
ROOT = _PACKAGE + "/bundled" if os.path.isdir(_PACKAGE + "/bundled") else os.path.dirname(_PACKAGE)
"""Holds config.toml, hooks/ and skills/: the checkout, or their copy in the wheel."""
_homes: dict[tuple[str, str | None], str] = {}


def home(*parts: str) -> str:
    given = os.environ.get("FFF_SUBCONSCIOUS_HOME") or "~/.subconscious"
    if (key := (given, os.environ.get("HOME"))) not in _homes:
        _homes[key] = os.path.abspath(os.path.expanduser(given))
    return os.path.join(_homes[key], *parts)


def checksum(data: str | bytes) -> str:
    return f"{zlib.crc32(data.encode(errors='replace') if isinstance(data, str) else data):08x}"


def safe_name(text: str) -> str:
    """A file name for an id that came from outside."""
    name = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in text[:80])
    return name if name == text and name else f"{name}-{checksum(text)}"


class Stamp(str):
    """A file's size and time of change, as text that our records can hold. Empty for a file that isn't there."""

    @property
    def size(self) -> int:
        return int(self.partition(":")[0] or 0)

    @property
    def modified(self) -> float:
        return int(self.partition(":")[2] or 0) / 1e9


def stamp(path: str) -> Stamp:
    try:
        info = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return Stamp()
    return Stamp(f"{info.st_size}:{info.st_mtime_ns}")


def names(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def walk(root: str, suffixes: tuple[str, ...] = ("",), *, follow_links: bool = False) -> Iterator[str]:
    """The files below `root` that end in one of `suffixes`, in any letter case, leaving out hidden ones."""
    visited = set()
    for folder, folders, found in os.walk(root, followlinks=follow_links):
        real = os.path.realpath(folder) if follow_links else folder
        if real in visited:  # Links may lead to one folder twice, or in a circle.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        for name in sorted(found):
            if name[0] != "." and name.lower().endswith(suffixes):
                yield f"{folder}/{name}"


def make_folder(path: str) -> None:
    """Make a folder and its parents, each for this user alone."""
    if not os.path.isdir(path):
        make_folder(os.path.dirname(os.path.abspath(path)))
        os.makedirs(path, 0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """Open for writing, creating the file and its folders for this user alone."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        make_folder(os.path.dirname(path))
        return os.open(path, flags | os.O_CREAT, 0o600)


def is_unwritable(error: BaseException | None) -> bool:
    """Whether a full disk, a read-only one or a sandbox brought this about."""
    import errno

    codes = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EPERM)
    return error is not None and (getattr(error, "errno", 0) in codes or is_unwritable(error.__context__))


class IfWritable:
    """`with IfWritable():` is for a record that must not stand in the way of an answer."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        return isinstance(error, OSError) and is_unwritable(error)


def read_text(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read().removeprefix("\ufeff")


def beside(module_file: str, name: str) -> str:
    """The text of a file that is shipped next to a module."""
    return read_text(os.path.join(os.path.dirname(module_file), name))


def write(path: str, content: str | bytes, *, durable: bool = False, mode: int = 0o600) -> None:
    """Replace a file atomically. `durable` is for what can't be rebuilt: it also survives a power cut."""
    folder, name = os.path.split(path)
    aside = f"{folder}/.{name}.{os.getpid()}.tmp"
    try:
        with open(aside, "wb", opener=open_private) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            os.fchmod(file.fileno(), mode)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(aside, path)
    except BaseException:
        remove(aside)
        raise
    if durable and not path.startswith(home("")):
        _remove_asides(folder, name)


def _remove_asides(folder: str, name: str) -> None:
    """Remove what a killed write left beside a file of the user's. Only our own folder is swept otherwise."""
    for other in os.listdir(folder):
        pid = other.removeprefix(f".{name}.").removesuffix(".tmp")
        if other == f".{name}.{pid}.tmp" and pid.isdecimal() and len(pid) < 10 and not processes.is_alive(int(pid)):
            remove(f"{folder}/{other}")


def parse_json(data: bytes) -> Any:
    """Importing json, which brings `re`, costs two thirds of a Python start. Until it is loaded anyway, jiter reads."""
    if "json" not in sys.modules:
        try:
            import jiter

            return jiter.from_json(data)
        except (ImportError, ValueError):
            pass  # The environment is still to be built, or the text isn't clean UTF-8, which json forgives.
    import json

    return json.loads(data.decode(errors="replace").removeprefix("\ufeff"))


def to_json(value: object) -> str:
    """Until json is loaded anyway, its private encoder is called without it, which saves a hook 5.5 ms."""
    if "json" not in sys.modules:
        try:
            import _json

            text = _json.encode_basestring_ascii
            return "".join(_json.make_encoder(None, vars, text, None, ": ", ", ", False, False, True)(value, 0))
        except (ImportError, AttributeError, TypeError):
            pass  # This Python's is another, or the value is one that json will refuse too.
    import json

    return json.dumps(value, default=vars)


def read_json(path: str) -> dict[str, Any]:
    """Read one of our own records. A missing or damaged one reads as empty."""
    try:
        with open(path, "rb") as file:
            value = parse_json(file.read() or b"{}")  # One that is also a lock begins empty.
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: str, value: object, *, durable: bool = False) -> None:
    write(path, to_json(value) + "\n", durable=durable)


def remove(path: str) -> None:
    """Remove a file or folder, if it is there."""
    if os.path.isdir(path) and not os.path.islink(path):
        import shutil

        shutil.rmtree(path, ignore_errors=True)
    else:
        try:
            os.unlink(path)
        except (FileNotFoundError, NotADirectoryError):
            pass
