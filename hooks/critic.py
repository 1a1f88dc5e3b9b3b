"""After each reply: wait for the talk to settle, then check it against memory."""

from subconscious.events.entry import run

run("critic")
