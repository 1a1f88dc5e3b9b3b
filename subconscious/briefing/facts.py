"""The order in which memories get room in a briefing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Fact

PROHIBITION, PREFERENCE, REMEMBERED, PROPOSED = range(4)
"""Preferences, those that forbid something first; then what the user stored; then what a model proposed."""


def in_order(facts: list[Fact]) -> list[Fact]:
    """By rank, and the newest of a rank first."""
    return sorted(sorted(facts, key=lambda fact: fact.time, reverse=True), key=lambda fact: fact.rank)
