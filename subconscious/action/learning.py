"""Read a session's turns for failures, and for what solved each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from subconscious.action import changes, explanations, matching, safeguards, shell
from subconscious.action.episode import CHANGED, EDITED, EXPLAINED, FIXED, OPEN, STEP, Episode
from subconscious.capture import failures, signatures
from subconscious.records import Turn

FOLLOWED_COMMANDS = 8
_FOLLOWED_TURNS = 40
_MOST_STEPS = 3
_NEVER_RAN = re.compile(r"<tool_use_error>|Permission to use|The user doesn't want|\[Request interrupted")
_MISUSE = re.compile(r"(?i)\b(?:illegal|invalid|unknown|unrecognized|unexpected) (?:option|argument|flag)|command not")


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


def episodes(turns: list[Turn]) -> Iterator[Episode]:
    """Those that nothing solved are kept too: they show which errors are ordinary, and which fixes fail."""
    runs = _runs(turns)
    followed: set[int] = set()
    for run in runs.values():
        if run.keys and run.position not in followed and _is_worth_following(run):
            episode = _begin(run)
            attempts = _Attempts(episode, run)
            attempts.follow(turns[run.position + 1 : run.position + _FOLLOWED_TURNS], runs)
            followed |= attempts.repeats
            _withhold_ways_round(episode, turns, run.position)
            yield episode


def _runs(turns: list[Turn]) -> dict[int, Run]:
    runs = {}
    for position, turn in enumerate(turns):
        if turn.role != "ran":
            continue
        result = turns[position + 1] if position + 1 < len(turns) else turn
        if result.role == "error" and not _NEVER_RAN.match(result.text):
            runs[position] = Run(turn, position, result.text, signatures.keys(result.text.split("\n"), turn.text))
        elif result.role not in ("error", "refused"):
            runs[position] = Run(turn, position)
    return runs


def _is_worth_following(run: Run) -> bool:
    """A look that finds nothing is an answer, and errors in what it prints are not its own."""
    return bool(shell.work(run.turn.text) or _MISUSE.search(run.error))


def _begin(run: Run) -> Episode:
    episode = Episode()
    episode.id, episode.time, episode.command, episode.keys = run.turn.id, run.turn.time, run.turn.text, run.keys
    episode.error = next(line for line in run.error.split("\n") if signatures.keys([line], run.turn.text))
    return episode


class _Attempts:
    """What followed one failure, up to the command that settled it."""

    def __init__(self, episode: Episode, failure: Run) -> None:
        self._episode, self._failure = episode, failure
        self._in_code = failures.is_in_code(failure.error)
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
            if prompts > 1 or commands > FOLLOWED_COMMANDS:
                break
            if _is_edit(turn):
                later = (runs[n].turn.text for n in range(position, position + _FOLLOWED_TURNS) if n in runs)
                is_retried = any(changes.share_a_step(command, self._episode.command) for command in later)
                self._episode.outcome = EDITED if not prompts and (self._in_code or is_retried) else OPEN
                break
            if turn.role in ("assistant", "subagent") and not self._has_moved_on:
                self._said.append(turn.text)
                self._at_once += [] if self._has_acted else [turn.text]
            elif position in runs and self._is_settled_by(runs[position]):
                break
        self._explain()

    def _is_settled_by(self, run: Run) -> bool:
        episode, command = self._episode, run.turn.text
        self._has_acted |= bool(shell.work(command))
        if run.fails_like(self._failure):
            self.repeats.add(run.position)
            episode.tried += [changes.added(episode.command, tried) for tried in (*self._steps, command)]
            if self._steps:
                self._steps, self._said, self._at_once = [], [], []
            self._has_acted = False
        elif run.error:
            self._has_moved_on |= bool(run.keys and shell.work(command))
        elif changes.is_same(episode.command, command) or (self._steps and changes.repeats(command, episode.command)):
            self._solve(STEP, self._steps)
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

    def _keep_causes(self) -> None:
        """Which tests a missing service takes down with it differs from one run to the next."""
        causes = [line for line in self._failure.error.split("\n") if not failures.is_in_code(line)]
        self._episode.keys = signatures.keys(causes, self._episode.command) or self._episode.keys

    def _explain(self) -> None:
        episode = self._episode
        if episode.outcome in FIXED:
            episode.explanation = explanations.cause(self._at_once)
            self._keep_causes()
            return
        episode.explanation = explanations.outside_cause(self._said)
        is_ordinary = self._in_code or episode.outcome == EDITED or shell.checks_code(episode.command)
        if not (episode.explanation or is_ordinary or shell.may_hide_failure(episode.command)):
            episode.explanation = explanations.cause(self._at_once[:1])
            if episode.explanation:  # It is about this very file or name.
                episode.keys = [line[:1] for line in episode.keys]
        if episode.explanation:
            episode.outcome = EXPLAINED


def _is_edit(turn: Turn) -> bool:
    if turn.role == "ran":
        return any(map(shell.edits, shell.steps(turn.text)))
    return turn.role == "file" and matching.changes_files(turn.text.partition(" ")[0])


def _withhold_ways_round(episode: Episode, turns: list[Turn], position: int) -> None:
    """One that the failed command already took is not what solved it, but showing the fix would still pass it on."""
    ways = safeguards.ways_round("\n".join([*episode.fix, episode.explanation]))
    if not ways:
        return
    end = next((n for n in range(position, len(turns)) if episode.fix and turns[n].text == episode.fix[-1]), position)
    request = safeguards.request_for(ways, [turn.text for turn in turns[:end] if turn.role == "user"])
    if request is not None:
        episode.request = request
        return
    is_beside_the_point = ways <= safeguards.ways_round(episode.command) and not safeguards.ways_round(
        episode.explanation
    )
    episode.fix, episode.change = [], ""
    episode.explanation = episode.explanation if is_beside_the_point else ""
    episode.outcome = EXPLAINED if episode.explanation else OPEN
