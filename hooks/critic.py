"""After each reply: have the talk checked against memory, and send the reply back if the user chose that."""

import sys

sys.path += sys.argv[3:]  # It is run with -S, which is faster, and so is given the folders that `site` would add.

from subconscious.events import entry, table

with entry.Call(table.CRITIC) as call:
    from subconscious.events import handoff

    call.answer_with(handoff.critic)
