"""What a new session should know: where the last one left off, standing preferences and open TODOs."""

from __future__ import annotations

from subconscious.recall import block
from subconscious.recall.context import shown_as
from subconscious.records import clip
from subconscious.store import sessions, staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.index.reader import Reader

MAX_CHARS = 1500
_ITEM_CHARS = 200


def left_off(reader: Reader, not_session: str = "") -> tuple[Passage, str, str] | None:
    """The end of the last real session in this worktree, with a label and its summary, or else its last words."""
    for last in reader.tagged(["kind:turn"], limit=3, newest=True):
        if last.session != not_session:
            summary = sessions.Summary.read(last.session)
            if summary.text and summary.until >= last.time:
                return last, f"{last.date}, model's summary, id {last.id}", clip(summary.text, 450)
            return last, block.label(last), " → ".join(filter(None, (clip(last.asked, 120), clip(last.text, 200))))
    return None


def of_type(reader: Reader, name: str, limit: int) -> list[Passage]:
    return reader.tagged(["kind:memory"], ["type:" + name], limit=limit, newest=True)


def add(out: block.Block, reader: Reader, session: str) -> list[str]:
    """Returns the ids of what it gave in full, which recall need not give again."""
    ids = []
    if ending := left_off(reader, session):
        last, label, text = ending
        if out.add(label, "The last session left off at: " + text) and clip(last.text, 900) in text:
            ids.append(last.id)
    preferences, todos = of_type(reader, "preference", 8), of_type(reader, "todo", 3)
    disputed = staging.read().disputed if preferences or todos else []
    for item in preferences[:3] + todos + preferences[3:]:
        fact = item.text.partition("\nWhy: ")[0]
        if (
            out.add(block.label(item, disputed=item.id in disputed), clip(fact, _ITEM_CHARS))
            and len(fact) <= _ITEM_CHARS
        ):
            ids += shown_as(item)
    return ids
