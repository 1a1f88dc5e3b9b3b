"""The detached workers that analyse sessions."""

import os
import sys

from subconscious import background
from subconscious.analysis import extraction, pool
from subconscious.settings import Settings
from subconscious.store import version


def start() -> None:
    for slot in pool.take_slots():
        background.start(__name__, str(slot), keep=[slot])


def _run(settings: Settings) -> None:
    os.nice(5)
    version.check()
    extraction.run(int(sys.argv[1]), settings)


if __name__ == "__main__":
    background.serve("analyze", _run)
