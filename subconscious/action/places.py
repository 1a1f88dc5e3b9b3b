"""Where a project's fixes and triggers are."""

from __future__ import annotations

from subconscious.index import damage, layout
from subconscious.store import scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def folders(settings: Settings, project: Project) -> list[str]:
    """Its own shards and that of global memories, whatever the scope: other projects have other commands and paths."""
    try:
        return [shard.folder for shard in layout.shards(settings, [*project.keys, scope.EVERYWHERE])]
    except damage.Missing:
        return []  # The next prompt has it built.
