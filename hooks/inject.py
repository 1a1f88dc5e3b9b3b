"""Before each prompt: recall, and deliver a waiting note or flag."""

from subconscious.passes.entry import run

run("inject")
