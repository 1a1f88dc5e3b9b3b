"""What the agent was given, for `why` and `report`. The activity log has only ids; the words come from the store."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from subconscious import log
from subconscious.fixes import listing
from subconscious.forget import forgotten
from subconscious.index.reader import Reader
from subconscious.records import Turn, clip, count
from subconscious.store import archive

TITLES = {
    "briefing": "briefing",
    "prompt": "recall",
    "trigger": "triggered memory",
    "rules": "preferences that the briefing had no room for",
    "hold": "held command",
    "fix": "fix",
    "note": "model's note",
    "flag": "critic's flag",
}
_ITEM_CHARS = 260
_NEAR_S = 60


@dataclass
class Given:
    """A given item's `occasion` is the prompt or command that drew it."""

    kind: str
    time: str
    session: str
    project: str
    lines: list[str]
    occasion: str


class Journal:
    """A journal's `rows` are the activity that the reader's scope allows, oldest first."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._hidden = reader, forgotten.load()
        self._turns: dict[str, list[Turn]] = {}
        self.rows = [row for row in log.read_activity() if self._is_visible(row.get("places", []))]

    def spoken(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["kind"] in TITLES and (row["kind"] != "prompt" or row["ids"])]

    def describe(self, row: dict[str, Any]) -> Given:
        lines = self._lines(row) or ["(superseded, or no longer stored)"]
        return Given(row["kind"], row["time"], row["session"], row["places"][-1], lines, self._occasion(row))

    def _is_visible(self, places: list[str]) -> bool:
        project = self._reader.scope.project
        return self._reader.scope.allows(project.keys if project.root in places else [], places)

    def _lines(self, row: dict[str, Any]) -> list[str]:
        if row["kind"] == "briefing":
            return [f"{count(row['chars'], 'character')}, at {row['occasion']}"]
        names = row.get("ids", [])
        if row["kind"] == "fix":
            return [f"{fix.text} ({fix.id})" for fix in listing.with_id(self._reader, names[0])[:1]]
        items = self._reader.tagged(["id:" + name for name in names], limit=4 * len(names))
        lines = [
            f"{clip(item.text or item.asked, _ITEM_CHARS)} ({item.id})" for item in items if item.kind != "retired"
        ]
        return (
            [row.get("text", "(its text was removed by forget)"), *lines] if row["kind"] in ("note", "flag") else lines
        )

    def _occasion(self, row: dict[str, Any]) -> str:
        """Find the nearest turn in time that starts as the hook's input did, or else one that is very near."""
        if row["kind"] == "briefing":
            return ""
        roles = ("ran", "file") if row.get("at") == "tool" else ("user",)
        turns = [turn for turn in self._session(row["session"]) if turn.role in roles]
        alike = [turn for turn in turns if log.mark(_as_given(turn)) == row.get("mark")]
        if row["kind"] == "hold":  # The command never ran, so the turns near it are other ones.
            turns = []
        near = alike or [turn for turn in turns if _seconds_between(turn.time, row["time"]) < _NEAR_S]
        if not near:
            return ""
        return clip(min(near, key=lambda turn: _seconds_between(turn.time, row["time"])).text, _ITEM_CHARS)

    def _session(self, session: str) -> list[Turn]:
        if session not in self._turns:
            parts = archive.parts_of(session)
            self._turns[session] = [
                turn
                for header, turns in parts
                if self._reader.scope.allows(header.keys, header.places)
                for turn in self._hidden.kept(turns, header)
            ]
        return self._turns[session]


def local_time(time: str) -> str:
    """Give a stored time by the user's own clock, to the minute."""
    try:
        return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return time[:16]


def _as_given(turn: Turn) -> str:
    return turn.text.partition(" ")[2] if turn.role == "file" else turn.text


def _seconds_between(one: str, other: str) -> float:
    return abs((datetime.fromisoformat(one) - datetime.fromisoformat(other)).total_seconds())
