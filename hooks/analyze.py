"""When a session ends: turn it into staged memories."""

from subconscious.passes.entry import run

run("analyze")
