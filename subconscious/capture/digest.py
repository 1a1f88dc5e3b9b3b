"""Turn a transcript's raw turns into the ones that are archived."""

import re
from datetime import UTC, datetime

from subconscious.capture import failures
from subconscious.records import SPEAKERS, Turn, clip, timestamp
from subconscious.redaction import cleaning, redactor, secret_looks
from subconscious.redaction.secret_patterns import Span
from subconscious.settings import Settings
from subconscious.store import archive

ACTION_CHARS = 300
_RAW_ACTION_CHARS = 5000
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.A)
_LAST_SECOND = 253_402_300_799  # of the year 9999
_OWN_COMMAND = re.compile(r"\bsubconscious (?:search|show|grep|why|memories|guidance|replay|forget|merge)\b")


class Digester:
    """Cleans each turn as it is read. `commands` are the calls whose output is still to come."""

    def __init__(self, commands: list[str], fallback_time: float) -> None:
        self.commands = dict.fromkeys(commands)
        self._time = timestamp(min(max(fallback_time, 0), _LAST_SECOND))

    def __call__(self, turn: Turn) -> Turn | None:
        if turn.role in ("output", "failed"):
            if turn.call not in self.commands:
                return None
            del self.commands[turn.call]
            lines = failures.error_lines(turn.text, turn.role == "failed")
            turn.role, turn.text = "error", "\n".join([line[:_RAW_ACTION_CHARS] for line in lines])
        else:
            turn.text = cleaning.plain(turn.text)
            turn.text = turn.text if turn.role in SPEAKERS else turn.text[:_RAW_ACTION_CHARS]
        if turn.role == "ran":
            if _OWN_COMMAND.search(turn.text):
                return None
            self.commands[turn.call] = None
        if not turn.text:
            return None
        turn.id = archive.make_id(f"{turn.id}\0{turn.time}\0{turn.role}\0{turn.text}")
        turn.time = self._time = _utc(turn.time) or self._time
        turn.branch = turn.branch and clip(cleaning.plain(turn.branch), 100)
        return turn


def finish(turns: list[Turn], settings: Settings, echoes: redactor.Echoes, recognised: list[Span]) -> list[Turn]:
    """Redact, and only then shorten: half a secret can't be recognised."""
    texts = redactor.redact_cleaned([turn.text for turn in turns], settings, echoes, recognised)
    for turn, text in zip(turns, texts, strict=True):
        if turn.role == "error":
            text = "\n".join(clip(line, ACTION_CHARS) for line in text.split("\n"))
        elif turn.role == "user" and secret_looks.is_like_a_password(text):
            text = redactor.MARK  # The answer to "what is the password?", which may have been archived long before.
        turn.text = clip(text, ACTION_CHARS) if turn.role in ("ran", "file") else text
    return turns


def _utc(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        if _TIME.fullmatch(text):
            return text
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return ""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
