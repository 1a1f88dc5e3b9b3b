"""What the agent did after a failure, and which of it helped."""

import re
from dataclasses import dataclass, field

from subconscious.fixes import changes, explanations
from subconscious.fixes.episode import CHANGED, EDITED, EXPLAINED, FIXED, OPEN, STEP, Episode
from subconscious.records import Turn
from subconscious.shell import commandline, failures, signatures
from subconscious.triggers import matching

_FOLLOWED_COMMANDS = 8
FOLLOWED_TURNS = 40
_MOST_STEPS = 3
_FORBIDDEN = re.compile(r"(?i)not permitted|permission denied|read-only file system|\bE(?:PERM|ACCES|ROFS)\b")
_LOCAL_SETTINGS = re.compile(r"[ /]\.env(?:\.local|rc)?$")  # not checked in, so each new clone lacks them again


@dataclass
class Run:
    """A command with its result. `position` is among the session's turns."""

    turn: Turn
    position: int
    error: str = ""
    keys: list[list[str]] = field(default_factory=list)

    def fails_like(self, other: "Run") -> bool:
        mine = {key for line in self.keys for key in line}
        return any(key in mine for line in other.keys for key in line)


class Attempts:
    """What followed one failure, up to the command that settled it."""

    def __init__(self, episode: Episode, failure: Run) -> None:
        self._episode, self._failure = episode, failure
        self._in_code = failures.is_in_code(failure.error, commandline.checks_code(episode.command))
        self._steps: list[str] = []
        self._at_once: list[str] = []  # what the agent said before it did anything but look
        self._said: list[str] = []  # and before anything else went wrong
        self._has_acted = self._has_moved_on = False
        self.repeats: set[int] = set()  # the positions of further attempts that met the same error

    def follow(self, turns: list[Turn], runs: dict[int, Run]) -> None:
        commands = prompts = 0
        for position, turn in enumerate(turns, self._failure.position + 1):
            prompts += turn.role in ("user", "task")
            commands += position in runs
            self._has_moved_on |= prompts > 0
            if prompts > 1 or commands > _FOLLOWED_COMMANDS:
                break
            if _is_edit(turn) and _LOCAL_SETTINGS.search(turn.text):
                self._steps.append(turn.text)
            elif _is_edit(turn) and not _retries_an_edit(turn, self._episode.command):
                later = (runs[n].turn.text for n in range(position, position + FOLLOWED_TURNS) if n in runs)
                is_retried = any(changes.share_a_step(command, self._episode.command) for command in later)
                self._episode.outcome = EDITED if not prompts and (self._in_code or is_retried) else OPEN
                break
            elif turn.role in ("assistant", "subagent") and not self._has_moved_on:
                self._said.append(turn.text)
                self._at_once += [] if self._has_acted else [turn.text]
            elif position in runs and self._is_settled_by(runs[position]):
                break
        self._explain()

    def _is_settled_by(self, run: Run) -> bool:
        episode, command = self._episode, run.turn.text
        self._has_acted |= bool(commandline.work(command))
        if run.fails_like(self._failure):
            self.repeats.add(run.position)
            episode.tried += [changes.added(episode.command, tried) for tried in (*self._steps, command)]
            if self._steps:
                self._steps, self._said, self._at_once = [], [], []
            self._has_acted = False
        elif run.error:
            self._has_moved_on |= bool(run.keys and commandline.work(command))
        elif changes.is_same(episode.command, command) or (self._steps and changes.repeats(command, episode.command)):
            self._solve(STEP, self._steps)
            if not self._steps and _FORBIDDEN.search(self._failure.error):
                self._said, self._at_once = [], []  # It was let out of its sandbox, which no command shows.
            return True
        elif changes.stops_short(command, episode.command) and not self._steps:
            return True
        elif changes.may_be_a_step(command, episode.command) and changes.repairs(command, episode.command):
            self._steps.append(command)
        elif changes.has_same_aim(episode.command, command, strictly=self._in_code):
            needed = self._steps if changes.covers(command, episode.command) else []
            self._solve(CHANGED, [*needed, command])
            return True
        elif changes.may_be_a_step(command, episode.command):
            self._steps.append(command)
        return False

    def _solve(self, outcome: str, fix: list[str]) -> None:
        """After many steps there is no telling which one did it."""
        if 0 < len(fix) <= _MOST_STEPS:
            self._episode.outcome, self._episode.fix = outcome, fix
            self._episode.change = changes.added(self._episode.command, fix[0])
            self._episode.tried = [change for change in self._episode.tried if change != self._episode.change]

    def _keep_causes(self) -> None:
        """Which tests a missing service takes down with it differs from one run to the next."""
        causes = [line for line in self._failure.error.split("\n") if not failures.is_in_code(line)]
        self._episode.keys = signatures.keys(causes, self._episode.command) or self._episode.keys
        if changes.is_for_one_name(self._episode.fix, self._episode.command, self._failure.error):
            self._episode.drop_loose_keys()

    def _explain(self) -> None:
        episode = self._episode
        if episode.outcome in FIXED:
            episode.explanation = explanations.cause(self._at_once)
            self._keep_causes()
            return
        episode.explanation = explanations.outside_cause(self._said)
        is_ordinary = self._in_code or episode.outcome == EDITED or commandline.checks_code(episode.command)
        if not (episode.explanation or is_ordinary or commandline.may_hide_failure(episode.command)):
            episode.explanation = explanations.cause(self._at_once[:1])
            if episode.explanation:  # It is about this very file or name.
                episode.drop_loose_keys()
        if episode.explanation:
            episode.outcome = EXPLAINED


def _is_edit(turn: Turn) -> bool:
    if turn.role == "ran":
        return any(map(commandline.edits, commandline.steps(turn.text)))
    return turn.role == "file" and matching.changes_files(turn.text.partition(" ")[0])


def _retries_an_edit(turn: Turn, failed: str) -> bool:
    return (
        turn.role == "ran"
        and any(map(commandline.edits, commandline.steps(failed)))
        and changes.share_a_step(turn.text, failed)
    )
