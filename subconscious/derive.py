"""Bring all that is derived from the archive, memories and notes up to date: the index, fixes, and the briefing."""

from collections.abc import Collection
from contextlib import closing

from subconscious.briefing import preparation
from subconscious.fixes import preparing
from subconscious.index import layout, writer
from subconscious.index.loading import Loader


def update(
    loader: Loader, progress: writer.Progress, among: Collection[str] | None, rebuild: Collection[str] | None
) -> writer.Update:
    """Update each shard that needs it. The caller holds the store lock; `Writer.changes` explains the arguments."""
    index = writer.Writer(loader, progress)
    with layout.Watch(), closing(index.changes(among, rebuild)) as changes:
        for change in changes:
            preparing.derive(loader.forgotten, change)
            preparation.prepare(change, loader.forgotten)
    return index.result
