"""Turn the memories that a trigger set off into lines of a note."""

from __future__ import annotations

from subconscious.recall import block
from subconscious.recall.context import shown_as
from subconscious.store import staging
from subconscious.triggers import firing
from subconscious.triggers.requests import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.reader import Reader
    from subconscious.recall.context import Context

_MOST_TRIED = 20
_MOST_AT_A_PROMPT = 3  # One prompt may ask for a commit, a push and a PR.


def requested(prompt: str, context: Context, folders: list[str], worktree: str) -> list[str]:
    """List the memories whose trigger the prompt asks for. The first prompt has the briefing right before it."""
    request = Request(prompt)
    fired = firing.fired(folders, request.weight, request.words)
    briefed = context.briefed if context.number > 1 else set()
    return firing.news(fired, context.shown - briefed, folders, worktree, briefed)


def lines(ids: list[str], reader: Reader, most: int = _MOST_AT_A_PROMPT) -> list[block.Line]:
    """Give the first few that are current and in scope. They have no date, as in the briefing."""
    ids = ids[:_MOST_TRIED]
    items = reader.tagged(["id:" + name for name in ids], ["kind:memory"], limit=len(ids))
    disputed = staging.read().disputed if items else []
    found = []
    for item in sorted(items, key=lambda item: ids.index(item.id))[:most]:
        doubt = f", {block.DISPUTED}" if item.id in disputed else ""
        label = f"{item.type}{doubt}, id {item.id}"
        found.append(block.Line("trigger", item.id, label, item.text, item.text, shown_as(item)))
    return found
