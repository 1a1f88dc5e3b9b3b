"""What the agent must not be told: what it already has, and what the user has retired."""

from __future__ import annotations

from subconscious.store import retired, sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage


class Context:
    """The agent's context holds its turns since the last compaction, a fork's copies, and our earlier notes."""

    def __init__(self, session: str = "", prompts: sessions.Prompts | None = None) -> None:
        self.session = session
        self.since = prompts.compacted if prompts else ""
        self.shown = set(prompts.shown if prompts else ())
        self.briefed = set(prompts.briefed_ids if prompts else ())  # those of `shown` that only the briefing gave
        self.number = prompts.count if prompts else 1  # of the prompt in its session
        self.has_recalled = bool(prompts and prompts.recalled)
        self.inherited = sessions.inherited(session) if session else {}
        self.turns: set[str] = set()  # Further turns that it holds. A memory made from them only echoes them.
        self.host_memory: tuple[str, ...] = ()  # the folders in which its host keeps notes of its own
        self.no_turns = False  # Which turns it holds is unknown, so none may be offered.
        self._retired = retired.ids()

    def note_shown(self, ids: list[str]) -> None:
        self.shown.update(ids)
        self.briefed.difference_update(ids)

    def holds(self, item: Passage) -> bool:
        """Tell whether the passage is to be left out, as the agent has it or the user has retired it."""
        if not self.turns.isdisjoint(item.turns) or item.is_among(self._retired):
            return True
        if item.kind != "turn":
            return False
        copied = item.time <= self.inherited.get(item.session, "")
        return self.no_turns or (item.time >= self.since and (item.session == self.session or copied))

    def has_fact(self, item: Passage) -> bool:
        """Tell whether the agent has the passage from us, or from its host's own memory."""
        return self.was_shown(item) or item.source.startswith(self.host_memory)

    def was_shown(self, item: Passage) -> bool:
        """Tell whether we gave the passage itself, or a memory that came from it."""
        return item.id in self.shown or (item.kind == "turn" and not self.shown.isdisjoint(item.turns))


def shown_as(item: Passage) -> list[str]:
    """List the ids that count as shown once this item is: its own, and for a memory, those of its turns."""
    return [item.id, *item.turns] if item.kind == "memory" else [item.id]
