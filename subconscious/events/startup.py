"""Shortcuts for a process that lives for milliseconds. Loading modules is most of what a hook does."""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec, SourceFileLoader
else:  # The same classes, without loading importlib.
    ModuleSpec, SourceFileLoader = type(__spec__), type(__loader__)


def shorten() -> None:
    gc.disable()
    sys.meta_path.insert(0, _OwnModules())
    if sys.version_info < (3, 12):  # tantivy needs datetime, which here defines all in Python and then replaces it.
        import _datetime  # type: ignore[import-not-found]

        sys.modules.setdefault("datetime", _datetime)


class _OwnModules:
    """Says where they are, which spares Python its search. It loads them as usual."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or name.partition(".")[0] != __name__.partition(".")[0]:
            return None
        source = f"{path[0]}/{name.rpartition('.')[2]}.py"
        if not os.access(source, os.R_OK):
            return None
        spec = ModuleSpec(name, SourceFileLoader(name, source), origin=source)
        spec.has_location = True
        return spec
