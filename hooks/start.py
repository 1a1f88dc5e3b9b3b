"""When a session starts or is compacted: brief the agent and catch up on missed work."""

from subconscious.events.entry import run

run("start")
