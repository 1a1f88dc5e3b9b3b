"""After each reply: wait for the talk to settle, then check it against memory."""

from subconscious.passes.entry import run

run("critic")
