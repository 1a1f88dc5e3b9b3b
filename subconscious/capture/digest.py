"""Read a transcript's new rows into the turns that are archived. This runs in workers, and changes nothing on disk."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from subconscious import hosts
from subconscious.capture import turn_ids
from subconscious.capture.pending import Task
from subconscious.hosts import transcript
from subconscious.hosts.rows import RawTurn
from subconscious.records import SPEAKERS, Problem, Turn, clip, timestamp
from subconscious.redaction import cleaning, redactor
from subconscious.redaction.cleaning import Span
from subconscious.redaction.echoes import Echoes
from subconscious.settings import Settings
from subconscious.shell import commandline, failures
from subconscious.text import wrappers

ACTION_CHARS = 300
_RAW_ACTION_CHARS = 5000
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.A)
_LAST_SECOND = 253_402_300_799  # of the year 9999
_OWN_COMMAND = re.compile(
    r"\bsubconscious (?:search|show|grep|why|memories|sessions|guidance|replay|forget|merge|demo)\b"
)
_STATUS = re.compile(r"^(?:Exit code|Command exited with code) -?\d{1,10}$|^Command (?:aborted|timed out)", re.M)


class Digested(NamedTuple):
    """A cleaned turn, with what archiving needs to know of it."""

    turn: Turn
    folder: str  # where the agent was, if its row says
    anchor: str  # the id of the action or plan that it follows from
    shared_id: str  # the id that it has as a turn of the session itself, which a subagent's copy of it lacks


class Result(msgspec.Struct):
    """What a worker read of one transcript."""

    reading: transcript.Reading[Digested]
    from_start: bool
    prompts: int  # of the whole session
    echoes: Echoes
    secrets: list[Span]


def read(task: Task) -> Result | OSError | Problem:
    """Read only what is new, unless that changes the meaning of what came before."""
    from_start, record = not task.cursor.offset, task.record
    echoes = Echoes.load(None if from_start else record.echoes)
    digester = Digester(task.stamp.modified, echoes, delegated=bool(record.agent))
    try:
        reading = transcript.read(task.path, hosts.get(record.host), task.cursor, digester)
    except (OSError, Problem) as error:
        return error
    if not reading:
        return read_whole(task)
    reading.turns = in_order(reading.turns)
    before = 0 if from_start else record.prompts
    prompts = [item.turn for item in reading.turns if item.turn.role in ("user", "task")]
    said = [turn for turn in prompts if turn.role == "user" or (not before and turn is prompts[0])]
    if task.header.headless and not record.agent:
        if before == 1 and said:  # A second prompt shows that a person wrote the first.
            return read_whole(task)
        if before == 0 and len(said) == 1:
            said[0].role = "task"
    reading.times = set(map(utc, reading.times)) if from_start and task.earlier else set()
    secrets = [] if task.skipped else redactor.recognise([item.turn.text for item in reading.turns])
    return Result(reading, from_start, before + len(said), echoes, secrets)


def read_whole(task: Task) -> Result | OSError | Problem:
    return read(msgspec.structs.replace(task, cursor=transcript.Cursor()))


class Digester:
    """Cleans each turn as it is read. `delegated` is for a subagent's transcript."""

    def __init__(self, fallback_time: float, echoes: Echoes, *, delegated: bool = False) -> None:
        self._echoes, self._delegated = echoes, delegated
        self._calls: dict[str, Turn] = {}
        self._time = timestamp(min(max(fallback_time, 0), _LAST_SECOND))

    def __call__(self, raw: RawTurn) -> Digested | None:
        self._echoes.hear(raw)
        anchor = None if raw.role in ("ran", "file") else self._calls.get(raw.call)
        if raw.role == "denied":
            if anchor:
                anchor.text = ""  # It never ran, so `in_order` leaves it out.
            return None
        role, text = _cleaned(raw, anchor)
        if anchor and anchor.role == "ran" and raw.role == "output" and not (text and commandline.work(anchor.text)):
            anchor.passed = failures.shows_success(anchor.text, raw.text)
        if not text:
            return None
        key = shared_id = turn_ids.of(raw, raw.named_as or ("user" if role in ("task", "plan") else role), text)
        if raw.delegated and role in SPEAKERS:
            key = turn_ids.of(raw, "subagent", text)
        if raw.delegated or self._delegated:
            role = _role_in_subagent(role, raw.call)
        self._time = utc(raw.time) or self._time
        turn = Turn(key, self._time, role, text, raw.branch and clip(cleaning.plain(raw.branch), 100))
        if raw.call and role in ("ran", "file", "plan"):
            self._calls[raw.call] = turn
        return Digested(turn, raw.folder, anchor.id if anchor and role != "plan" else "", shared_id)


def _cleaned(raw: RawTurn, anchor: Turn | None) -> tuple[str, str]:
    """Return the role and text to archive. No text means no turn."""
    if raw.role in ("output", "failed", "unfinished"):
        is_commands = anchor and anchor.role == "ran"
        return "error", _error(anchor.text, raw.text, raw.role == "failed") if anchor and is_commands else ""
    text = cleaning.plain(raw.text)
    if raw.role in SPEAKERS:
        return raw.role, text
    return raw.role, "" if raw.role == "ran" and _OWN_COMMAND.search(text) else text[:_RAW_ACTION_CHARS]


def _error(command: str, output: str, failed: bool) -> str:
    lines = failures.own_errors(command, output, failed)
    if failed and not lines:
        status = _STATUS.search(f"{output[:40]}\n{output[-80:]}")
        return status[0] if status else "The command failed"
    return "\n".join([line[:_RAW_ACTION_CHARS] for line in lines])


def _role_in_subagent(role: str, call: str) -> str:
    """A subagent's prompts come from the agent. The user speaks to it only in dialogs."""
    if role == "assistant":
        return "subagent"
    return "task" if role == "user" and not call else role


def in_order(found: list[Digested]) -> list[Digested]:
    """Keep each turn once, and put what an action brought about right after it, though calls ran in parallel."""
    groups: dict[str, list[Digested]] = {}
    passed = {item.turn.id for item in found if item.turn.passed}  # A resume may write the call's row again.
    for item in {item.turn.id: item for item in found if item.turn.text}.values():
        item.turn.passed = item.turn.id in passed
        groups.setdefault(item.anchor if item.anchor in groups else item.turn.id, []).append(item)
    return [item for group in groups.values() for item in group]


def finish(turns: list[Turn], settings: Settings, echoes: Echoes, recognised: list[Span]) -> None:
    """Redact, and only then shorten: half a secret can't be recognised."""
    texts = redactor.redact_turns(turns, settings, echoes, recognised)
    for turn, text in zip(turns, texts, strict=True):
        if turn.role == "error":
            text = "\n".join(clip(line, ACTION_CHARS) for line in text.split("\n"))
        elif turn.role == "ran":  # With its line ends: joined, two commands would read as one.
            text = text if len(text) <= ACTION_CHARS else text[: ACTION_CHARS - 1].rstrip() + "…"
        elif turn.role not in SPEAKERS:
            text = clip(text, ACTION_CHARS)
        turn.text = text


def without_blocks(turn: Turn) -> list[Turn]:
    """Take the tagged blocks around a prompt out of the user's turn. Those worth searching follow it as `attached`.

    This comes after redaction, for which a tag's name may be the only sign of a secret.
    """
    if turn.role != "user" or "</" not in turn.text:
        return [turn]
    turn.text, blocks = wrappers.split(turn.text)
    attached = Turn(turn_ids.of_attached(turn.id), turn.time, "attached", blocks, turn.branch)
    return [one for one in (turn, attached) if one.text]


def utc(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        if _TIME.fullmatch(text):
            return text
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return ""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
