"""When a session starts or is compacted: brief the agent and catch up on missed work."""

import sys

sys.path += sys.argv[3:]  # It is run with -S, which is faster, and so is given the folders that `site` would add.

from subconscious.events import entry, table

with entry.Call(table.START) as call:
    from subconscious.events import start

    call.answer_with(start.on_event)
