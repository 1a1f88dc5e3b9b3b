"""After each reply: archive and index it, then write a note for the next prompt."""

from subconscious.events.entry import run

run("generate")
