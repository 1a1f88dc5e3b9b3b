"""Turn a transcript's raw turns into the ones that are archived."""

import hashlib
import re
from datetime import UTC, datetime

from subconscious.records import SPEAKERS, Turn, clip, timestamp
from subconscious.settings import Settings
from subconscious.store import cleaning, redaction

ACTION_CHARS = 300
_RAW_ACTION_CHARS = 20_000
_TIME = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T\d\d:\d\d:\d\d\.\d{3}Z", re.A)
_OWN_COMMAND = re.compile(r"\bsubconscious (?:search|show|grep|why|memories|guidance|replay|forget|merge)\b")


class Digester:
    """Cleans each turn as it is read. `commands` are the calls whose output is still to come."""

    def __init__(self, commands: list[str], fallback_time: float) -> None:
        self.commands = dict.fromkeys(commands)
        self._time = timestamp(fallback_time)

    def __call__(self, turn: Turn) -> Turn | None:
        if turn.role in ("output", "failed"):
            if turn.call not in self.commands:
                return None
            del self.commands[turn.call]
            turn.role, turn.text = "error", cleaning.error_lines(turn.text, turn.role == "failed")
        else:
            turn.text = cleaning.plain(turn.text)
        if turn.role == "ran":
            if _OWN_COMMAND.search(turn.text):
                return None
            self.commands[turn.call] = None
        if not turn.text:
            return None
        if turn.role not in SPEAKERS:
            turn.text = turn.text[:_RAW_ACTION_CHARS]
        turn.id = identify(f"{turn.id}\0{turn.time}\0{turn.role}\0{turn.text}")
        turn.time = self._time = _utc(turn.time) or self._time
        turn.branch = turn.branch and clip(cleaning.plain(turn.branch), 100)
        return turn


def finish(turns: list[Turn], settings: Settings) -> list[Turn]:
    """Redact, and only then shorten: half a secret can't be recognised."""
    for turn, text in zip(turns, redaction.redact_cleaned([turn.text for turn in turns], settings), strict=True):
        if turn.role == "error":
            text = "\n".join(clip(line, ACTION_CHARS) for line in text.split("\n"))
        turn.text = clip(text, ACTION_CHARS) if turn.role in ("ran", "file") else text
    return turns


def identify(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _utc(text: str) -> str:
    if _TIME.fullmatch(text):
        return text
    try:
        moment = datetime.fromisoformat(text)
        found = timestamp(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except (ValueError, OverflowError, OSError):
        return ""
    return found if _TIME.fullmatch(found) else ""
