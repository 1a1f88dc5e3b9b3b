"""Where the index is, and how its reader and writer spell tags and times."""

from __future__ import annotations

from subconscious import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings

PREFIX = "index-"
FORMAT = 2


def folder(settings: Settings) -> str:
    """Named for the data folder too: two of those may share a checkout's cache, but never an index."""
    return f"{settings.cache_dir}/{PREFIX}{FORMAT}-{files.checksum(files.home())}"


def position_tag(source: str, position: int) -> str:
    return f"at:{files.checksum(source)}{files.checksum(source[::-1])}:{position}"


def tag_term(tag: str) -> str:
    """Paths in tags may hold bytes that aren't Unicode."""
    return tag if tag.isascii() else ascii(tag)


def ordinal(time: str) -> int:
    """A time as a number that sorts the same way."""
    return int("".join([c for c in time[:19] if c in "0123456789"]).ljust(14, "0"))
