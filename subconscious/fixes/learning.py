"""Read a session's turns for failures, and for what solved each."""

import re
from collections.abc import Iterator

from subconscious.fixes import safeguards
from subconscious.fixes.attempts import FOLLOWED_TURNS, Attempts, Run
from subconscious.fixes.episode import EXPLAINED, OPEN, Episode
from subconscious.records import Turn
from subconscious.shell import commandline, signatures

_NEVER_RAN = re.compile(r"<tool_use_error>|Permission to use|The user doesn't want|\[Request interrupted")
_MISUSE = re.compile(r"(?i)\b(?:illegal|invalid|unknown|unrecognized|unexpected) (?:option|argument|flag)|command not")


def episodes(turns: list[Turn]) -> Iterator[Episode]:
    """Those that nothing solved are kept too: they show which errors are ordinary, and which fixes fail."""
    runs = _runs(turns)
    followed: set[int] = set()
    for run in runs.values():
        if run.keys and run.position not in followed and _is_worth_following(run):
            episode = _begin(run)
            attempts = Attempts(episode, run)
            attempts.follow(turns[run.position + 1 : run.position + FOLLOWED_TURNS], runs)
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
    return bool(commandline.work(run.turn.text) or _MISUSE.search(run.error))


def _begin(run: Run) -> Episode:
    episode = Episode()
    episode.id, episode.time, episode.command, episode.keys = run.turn.id, run.turn.time, run.turn.text, run.keys
    episode.error = next(line for line in run.error.split("\n") if signatures.keys([line], run.turn.text))
    return episode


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
