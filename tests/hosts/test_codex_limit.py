"""Codex cuts a hook's output at a number of bytes, which other scripts reach within our number of characters."""

from subconscious.hosts import codex
from subconscious.recall import block
from subconscious.records import Answer, Event


def test_a_briefing_with_many_rules_loses_the_last_of_those_and_keeps_the_last_session():
    rules, sessions = [f"- {number} {'語' * 100}" for number in range(34)], ["Past sessions:", "- " + "続" * 300]
    answer = Answer()
    answer.context = block.wrap(["Handover", "Rules:", *rules, *sessions])
    given = codex.render(Event(), answer)["hookSpecificOutput"]["additionalContext"]
    assert given == block.wrap(["Handover", "Rules:", *rules[:29], *sessions])
    assert codex.MOST_BYTES - 306 < len(given.encode()) <= codex.MOST_BYTES
