"""Hand fixes and triggered memories to a delivery, each with a line for the user and a record for `why`."""

from __future__ import annotations

from subconscious.index import layout
from subconscious.recall import block, context
from subconscious.records import clip
from subconscious.store import scope, staging
from subconscious.triggers import firing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.events.delivery import Delivery
    from subconscious.fixes.choice import Fix
    from subconscious.index.passage import Passage
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project
    from subconscious.store.sessions import Prompts

_LINE_CHARS = 90
_MOST_TRIED = 20


class Reminders:
    def __init__(
        self, delivery: Delivery, event: Event, settings: Settings, project: Project, prompts: Prompts
    ) -> None:
        self._delivery, self._event, self._prompts = delivery, event, prompts
        self._settings, self._project = settings, project

    def add_fix(self, fix: Fix) -> None:
        line = f"subconscious recalled a fix: {clip(fix.cure, _LINE_CHARS)} [{fix.id}]"
        if self._delivery.add_reminder(fix.id, fix.label, fix.text, line):
            self._record("fix", fix.id, fix.shown_as)

    def add_memories(self, ids: list[str]) -> None:
        """The first few that are current and in scope."""
        items, room = self._current(ids[:_MOST_TRIED]), firing.MOST_AT_ONCE
        disputed = staging.read().disputed if items else []
        for item in items:
            text = item.text
            line = f"subconscious recalled: {clip(text, _LINE_CHARS)} [{item.id}]"
            if room and self._delivery.add_reminder(item.id, _label(item, disputed), text, line):
                self._record("trigger", item.id, context.shown_as(item))
                room -= 1

    def _current(self, ids: list[str]) -> list[Passage]:
        if not ids:
            return []
        from subconscious.index.reader import Reader  # A fix alone needs no index.

        try:
            reader = Reader(self._settings, scope.Scope(self._settings, self._project))
            found = reader.tagged(["id:" + name for name in ids], ["kind:memory"], limit=len(ids))
        except layout.Unusable:
            return []  # Recall at a prompt meets the same damage, and has it mended.
        return sorted(found, key=lambda item: ids.index(item.id))

    def _record(self, kind: str, name: str, shown_as: list[str]) -> None:
        self._note_as_shown(shown_as)
        self._delivery.record(kind, ids=[name])

    def _note_as_shown(self, ids: list[str]) -> None:
        self._prompts.shown += ids
        self._prompts.briefed_ids = [name for name in self._prompts.briefed_ids if name not in ids]


def _label(item: Passage, disputed: list[str]) -> str:
    """With no date, as in the briefing: a session may get many."""
    doubt = f", {block.DISPUTED}" if item.id in disputed else ""
    return f"{item.type}{doubt}, id {item.id}"
