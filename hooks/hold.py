"""Before each command: hold it once if a memory has it in `before`."""

import sys

sys.path += sys.argv[3:]  # It is run with -S, which is faster, and so is given the folders that `site` would add.

from subconscious.events import entry, table

with entry.Call(table.HOLD) as call:
    from subconscious.events import hold

    call.answer_with(hold.on_event)
