"""When a session ends: turn it into staged memories."""

from subconscious.events.entry import run

run("analyze")
