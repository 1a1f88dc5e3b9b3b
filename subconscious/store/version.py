"""The data folder's format version."""

from subconscious import files
from subconscious.records import Problem

FORMAT = 1


def check() -> None:
    """Stamp a new data folder, and refuse one that this release can't read."""
    path = files.home("format")
    try:
        found = files.read_text(path).strip()
    except FileNotFoundError:
        try:
            files.write(path, f"{FORMAT}\n", durable=True)
        except OSError:
            pass  # Whatever writes next will name the cause.
        return
    if found != str(FORMAT):
        raise Problem(
            f"{files.home()} has data format {found[:20]!r}, from a newer release; this one reads format {FORMAT}. "
            "Nothing was changed. Upgrade fff-subconscious."
        )
