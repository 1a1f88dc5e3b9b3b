"""Patterns that are compiled when first used. The worker after a reply starts anew each time, and needs few of them."""

import re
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
