"""After each reply: archive and index it, then write a note for the next prompt."""

import sys

sys.path += sys.argv[3:]  # It is run with -S, which is faster, and so is given the folders that `site` would add.

from subconscious.events import entry, table

with entry.Call(table.GENERATE) as call:
    from subconscious.events import handoff

    call.answer_with(handoff.generate)
