"""Before each prompt: recall, and deliver a waiting note or flag."""

import sys

sys.path += sys.argv[3:]  # Registered with -S, which is faster, and so with the folders that `site` would have added.

from subconscious.events.entry import run

run("inject")
