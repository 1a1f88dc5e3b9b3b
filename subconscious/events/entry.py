"""The one boundary of every hook: it prints the host's JSON or nothing, and exits 0.

A hook repairs an unsafe line, reads its input, leaves the host if nobody waits for its answer, and sets its deadline.
Only then is dispatch.py imported, so that a hook that detaches is gone before it pays for that.
"""

from __future__ import annotations

import gc
import os
import select
import sys
import time

from subconscious import files, locks, processes
from subconscious.hosts import hook_lines
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from typing import NoReturn

    from subconscious.events.dispatch import Handler
    from subconscious.events.table import Hook
else:  # The same classes, without loading importlib.
    ModuleSpec, SourceFileLoader = type(__spec__), type(__loader__)

MAX_INPUT = 16_000_000
_INPUT_WAIT_S = 3


class Call:
    """An entry script's whole work goes inside `with Call(hook) as call:`, even the import of its module.

    The script's arguments are the host's name and its process id.
    """

    def __init__(self, hook: Hook) -> None:
        self._hook = hook

    def __enter__(self) -> Call:
        try:
            _speed_up_imports()
            self._begin()
        except BaseException as error:
            self.__exit__(type(error), error, None)
        return self

    def answer_with(self, handler: Handler) -> None:
        from subconscious.events import dispatch

        dispatch.handle(self._hook, handler, self._data, *sys.argv[1:3])

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> NoReturn:
        try:
            if error:
                from subconscious import log, settings

                log.configure(settings.load(), log.session())
                log.failure(self._hook.name, error)
        finally:
            os._exit(0)  # Tearing down the interpreter would take longer than the hook did.

    def _begin(self) -> None:
        if sys.argv[1:2] in ([], ["claude"]):
            hook_lines.repair()  # First, as the program that makes an old line dangerous may give no input.
        self._data = read_input()
        if len(self._data) > MAX_INPUT:
            raise Problem(f"the hook's input is over {MAX_INPUT // 10**6} MB")
        if self._hook.detaches and not (self._hook.stays_for and may_be_on(self._hook.stays_for)):
            locks.mark_busy()
            if not processes.detach():
                os._exit(0)
        processes.set_deadline(self._hook.deadline_s)


def read_input() -> bytes:
    """Read until the input ends or passes the limit. A host that never closes the stream is not waited for."""
    data, end = bytearray(), time.monotonic() + _INPUT_WAIT_S
    while len(data) <= MAX_INPUT and select.select([0], [], [], max(0, end - time.monotonic()))[0]:
        if not (piece := os.read(0, 1 << 16)):
            break
        data += piece
    return bytes(data)


def may_be_on(key: str) -> bool:
    """Rule out a setting that is off by default without loading the settings, which would hold up every reply."""
    if value := os.environ.get("FFF_SUBCONSCIOUS_" + key.replace(".", "_").upper(), "").strip():
        return value.lower() not in ("0", "false")
    name = key.rpartition(".")[2].encode()
    for path in (files.home("config.toml"), files.ROOT + "/config.toml"):
        try:
            with open(path, "rb") as file:
                lines = [line.partition(b"#")[0] for line in file.read().lower().replace(b" ", b"").splitlines()]
        except OSError:
            continue
        if any(name in line and name + b"=false" not in line for line in lines):
            return True
    return False


def _speed_up_imports() -> None:
    gc.disable()  # A hook ends before it has made any garbage worth looking for.
    sys.meta_path.insert(0, _OwnModuleFinder())


def _skip_slow_datetime() -> None:
    """tantivy imports datetime, which Python 3.11 defines in Python and then replaces with this private module.

    Going there directly saves 1.1 ms of each prompt.
    """
    try:
        import _datetime  # type: ignore[import-not-found]
    except ImportError:
        return
    sys.modules.setdefault("datetime", _datetime)


class _OwnModuleFinder:
    """This finder knows where our modules are, which spares Python its search. They are loaded as usual."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name == "tantivy" and sys.version_info < (3, 12):
            _skip_slow_datetime()
        if not path or name.partition(".")[0] != __name__.partition(".")[0]:
            return None
        stem = f"{path[0]}/{name.rpartition('.')[2]}"
        for source, folders in ((f"{stem}.py", None), (f"{stem}/__init__.py", [stem])):
            if os.access(source, os.R_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, source), origin=source)
                spec.has_location, spec.submodule_search_locations = True, folders
                return spec
        return None
