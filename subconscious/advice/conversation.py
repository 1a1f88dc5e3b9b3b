"""A live session as the model's passes see it, and its turns as a script.

Each turn is one line of the script, so that no text can pose as another speaker's.
"""

import heapq
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from subconscious import hosts
from subconscious.advice import claims
from subconscious.index import layout, stale
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall.context import Context
from subconscious.records import SPEAKERS, Event, Turn, clip
from subconscious.settings import Settings
from subconscious.shell import commandline
from subconscious.store import archive, projects, scope, sessions
from subconscious.text import cues, sentences, wrappers

MESSAGES = ("user", "assistant")

_LEAST_CHARS = 160
_LABEL_CHARS = 10
_ACTION_CHARS = 300
_STEP_CHARS = 50
_MOST_STEPS = 6


@dataclass
class Conversation:
    """A session's turns, which hold what was done as well as what was said, and the history to search for it."""

    session: str
    turns: list[Turn]
    reader: Reader
    context: Context
    settings: Settings

    def __post_init__(self) -> None:
        root = self.reader.scope.project.worktree.rstrip("/")
        for turn in self.turns:
            if root and turn.role in ("ran", "file"):  # The project's folder would fill much of a request.
                turn.text = turn.text.removeprefix(f"cd {root} && ").replace(f" {root}/", " ")

    @property
    def messages(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.role in MESSAGES]

    def not_stale(self, items: Sequence[Passage]) -> list[Passage]:
        """Leave out the memories that name a file which this checkout no longer has."""
        visible, ids = self.reader.scope, [item.id for item in items if item.kind == "memory"]
        folders = layout.folders_of(self.settings, visible.project) if ids else []
        gone = stale.among(ids, folders, visible.project.worktree)
        return [item for item in items if item.id not in gone]


@dataclass(frozen=True)
class Line:
    turn: Turn
    text: str

    def __str__(self) -> str:
        return f"{self.turn.role}: {self.text}"


def load(event: Event, settings: Settings, pending: Turn | None = None) -> Conversation:
    """Read the session from the archive, where all is redacted. `pending` is a prompt that may not be there yet."""
    context = Context(event.session, sessions.Prompts.read(event.session))
    folders = map(hosts.get(event.host).memory_folder, projects.identify(event.cwd).places)
    context.host_memory = tuple(folder + "/" for folder in folders if folder)
    turns = [
        turn
        for parent, until in context.inherited.items()
        for turn in _shareable(parent, settings)
        if turn.time <= until
    ]
    turns += _shareable(event.session, settings)
    if pending and turns and wrappers.strip(turns[-1].text) == wrappers.strip(pending.text):
        turns[-1].role = pending.role  # A headless run's first prompt is archived as a task.
    elif pending:
        turns.append(pending)
    reader = Reader(settings, scope.Scope(settings, projects.identify(event.cwd), for_model=True))
    for turn in turns:
        if turn.role == "user":
            turn.text = wrappers.strip(turn.text)
    return Conversation(event.session, [turn for turn in turns if turn.text], reader, context, settings)


def fitted(turns: list[Turn], each: int, total: int) -> list[Line]:
    """Fit turns into `total` characters. Asides go first, then long turns are shortened, and then old ones go.

    The latest prompt may keep half of the room, since all else is judged by what it asks for.
    """
    prompt = next((turn for turn in reversed(turns) if turn.role == "user"), None)
    for_prompt = min(each, total // 2 - _LABEL_CHARS)

    def shortened(each: int) -> list[Line]:
        return [Line(turn, _shortened(turn, max(each, for_prompt) if turn is prompt else each)) for turn in turns]

    lines = shortened(each)
    if _size(lines) > total:
        turns = _without_asides(turns)
        lines = shortened(each)
    while _size(lines) > total and each > _LEAST_CHARS:
        each = max(_LEAST_CHARS, each * 3 // 4)
        lines = shortened(each)
    return _latest(lines, total)


def script(lines: list[Line]) -> str:
    return "\n".join(map(str, lines))


def _shareable(session: str, settings: Settings) -> list[Turn]:
    """Read the turns that a model may see. A session may have worked in an excluded project, wherever it began."""
    parts = [turns for header, turns in archive.parts_of(session) if scope.may_use_model(settings, header.places)]
    return [turn for turn in heapq.merge(*parts, key=lambda turn: turn.time) if turn.role != "attached"]


def _shortened(turn: Turn, chars: int) -> str:
    if turn.role in SPEAKERS:
        return claims.condense(turn.text, chars)
    chars = min(chars * 2 // 3, _ACTION_CHARS)
    steps = _working_steps(turn.text) if turn.role == "ran" and len(turn.text) > chars else []
    if steps[1:]:  # Cut at its end, a long chain would seem to lack its last steps.
        each = max(chars // len(steps), _STEP_CHARS)
        return "; ".join(clip(step, each) for step in steps)
    return clip(turn.one_line, chars)


def _working_steps(command: str) -> list[str]:
    """List a command's last steps that do work. Where the archive has cut a quote open, its lines are no steps."""
    joints = ("", "&&") if "…" in command else ("", "&&", ";")
    steps = [call.step for call in commandline.work(command) if call.step.joint in joints and not call.step.is_inner]
    return [command[step.start : step.end] for step in steps[-_MOST_STEPS:]]


def _size(lines: list[Line]) -> int:
    return sum(len(str(line)) + 1 for line in lines)


def _without_asides(turns: list[Turn]) -> list[Turn]:
    """Leave out looks around, announcements of the next step, and all but the last of equal steps."""
    last = {turn.text: turn for turn in turns}
    kept = []
    for turn, following in zip(turns, [*turns[1:], None], strict=True):
        went_wrong = following is not None and following.role in ("error", "refused")
        is_repeat = turn.role in ("ran", "file", "assistant") and last[turn.text] is not turn
        if went_wrong or not (is_repeat or _is_aside(turn)):
            kept.append(turn)
    return kept


def _is_aside(turn: Turn) -> bool:
    if turn.role == "ran":
        return not commandline.work(turn.text)
    if turn.role == "file":
        return not turn.edited
    return turn.role == "assistant" and all(map(cues.is_narration, sentences.split(turn.text[:1000])))


def _latest(lines: list[Line], total: int) -> list[Line]:
    """Keep the last lines. The user's words have a share of the room first, and so have the steps that did work."""
    kept = set(_last_within([line for line in lines if line.turn.role == "user"], total // 2))
    kept.update(_last_within([line for line in lines if claims.is_work(line.turn)], total // 2))
    kept.update(_last_within([line for line in lines if line not in kept], total - _size(list(kept))))
    return [line for line in lines if line in kept] or lines[-1:]


def _last_within(lines: list[Line], room: int) -> list[Line]:
    sizes = itertools.accumulate(len(str(line)) + 1 for line in reversed(lines))
    return lines[len(lines) - sum(size <= room for size in sizes) :]
