"""Derive what the hooks read from a shard besides its search index, so that they have little left to do."""

from subconscious.briefing import preparation
from subconscious.fixes import preparing
from subconscious.forget.forgotten import Forgotten
from subconscious.index.writer import Change
from subconscious.settings import Settings


def derive(settings: Settings, hidden: Forgotten, change: Change) -> None:
    """The caller holds the store lock."""
    preparing.derive(hidden, change)
    preparation.prepare(change, hidden)
