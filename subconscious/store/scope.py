"""What a session, or the model working for it, may see."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings
    from subconscious.store.projects import Project

EVERYWHERE = "*"
"""The key of notes and global memories."""


class Scope:
    def __init__(self, settings: Settings, project: Project, *, for_model: bool = False, wide: bool = False) -> None:
        self.project = project
        self.keys = None if wide or settings.scope == "all" else [*project.keys, EVERYWHERE]
        self._settings, self._for_model = settings, for_model

    def allows(self, keys: list[str], places: list[str]) -> bool:
        if self.keys is not None and not any(key in self.keys for key in keys):
            return False
        if matches(self._settings.exclude, places):
            return False
        if not matches(self._settings.model.exclude, places):
            return True
        inside = any(place.startswith(self.project.root + "/") for place in places) and self.project.root != _home()
        return not self._for_model and (inside or any(key in self.project.keys for key in keys))


def may_use_model(settings: Settings, places: list[str]) -> bool:
    return settings.has_model and not matches(settings.exclude + settings.model.exclude, places)


def matches(globs: list[str], places: list[str]) -> bool:
    """Whether a place, or a folder above it, fits a glob. Letter case and Unicode form are ignored, as on macOS."""
    if not globs:
        return False
    from fnmatch import fnmatchcase

    paths = [_folded(place) + "/" for place in places]
    return any(
        path.startswith(pattern) or (any(c in pattern for c in "*?[") and fnmatchcase(path, pattern + "*"))
        for glob in globs
        for pattern in _spellings(glob)
        for path in paths
    )


_known: dict[str, set[str]] = {}


def _spellings(glob: str) -> set[str]:
    path = os.path.expanduser(glob.strip()).rstrip("/").removesuffix("/**")
    if path not in _known:
        forms = (path, os.path.realpath(path)) if path.startswith("/") else ("*/" + path.removeprefix("**/"),)
        _known[path] = {_folded(form).rstrip("/") + "/" for form in forms}
    return _known[path]


def _folded(path: str) -> str:
    if path.isascii():
        return path.lower()
    from unicodedata import normalize

    return normalize("NFC", normalize("NFD", path).casefold())


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))
