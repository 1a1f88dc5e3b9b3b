"""Before each prompt: recall, and deliver a waiting note or flag."""

import sys

sys.path += sys.argv[3:]  # It is run with -S, which is faster, and so is given the folders that `site` would add.

from subconscious.events import entry, table

with entry.Call(table.INJECT) as call:
    from subconscious.events import inject

    call.answer_with(inject.on_event)
