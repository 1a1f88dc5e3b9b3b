"""Patterns that are compiled when first used. The worker after a reply starts anew each time, and needs few of them."""

import functools
import re
from collections.abc import Iterable
from typing import cast


class _Waiting:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        """Python asks only for what is missing, so each method costs nothing more after its first use."""
        setattr(self, name, found := getattr(re.compile(self._source, self._flags), name))
        return found


def lazy(source: str, flags: int = 0) -> re.Pattern[str]:
    """Stand in for `re.compile`. Call the result's own methods: the functions of `re` don't take it."""
    return cast(re.Pattern[str], _Waiting(source, flags))


def starting_with_literal(source: str, text: str) -> Iterable[re.Match[str]]:
    """Find the matches of a pattern that has no `|` outside a group. It is only compiled if the text has its start."""
    start = _literal_start(source)
    first = text.find(start) if start[-1] in text else -1  # Much faster than the pattern.
    return re.compile(source).finditer(text, first) if first >= 0 else ()


@functools.cache
def _literal_start(source: str) -> str:
    found = re.match(r"\(?([\w :/-]+)(?![?*{])", source)
    assert found, source
    return found[1]
