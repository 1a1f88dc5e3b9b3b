"""After each tool call: the fix that worked before, a triggered memory, a note or flag that has become ready."""

import sys

sys.path += sys.argv[3:]  # It is run with -S, which is faster, and so is given the folders that `site` would add.

from subconscious.events import entry, table

with entry.Call(table.TOOL) as call:
    from subconscious.events import tool

    call.answer_with(tool.on_event)
