"""When a session ends: turn it into staged memories."""

import sys

sys.path += sys.argv[3:]  # It is run with -S, which is faster, and so is given the folders that `site` would add.

from subconscious.events import entry, table

with entry.Call(table.ANALYZE) as call:
    from subconscious.events import handoff

    call.answer_with(handoff.analyze)
