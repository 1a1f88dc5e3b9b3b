"""The commands that a briefing lists: how to check and build the project, each just as it ran and passed."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from subconscious.records import Turn
from subconscious.shell import commandline, harm
from subconscious.shell.commandline import Call

_MOST_CHARS = 110
_MOST_HABITS = 8
_FADING = 0.95  # with each later session


def that_worked(turns: list[Turn], worktree: str) -> list[str]:
    """A session's checks, builds and scripts, the latest first, and none whose last run failed."""
    worked: dict[str, bool] = {}
    seen = set()
    for turn, after in zip(turns[::-1], [None, *turns[:0:-1]], strict=False):
        has_result = turn.passed or (after and after.role in ("error", "refused"))
        if turn.role == "ran" and has_result and turn.text not in seen:
            seen.add(turn.text)
            for command in _listable(turn.text, worktree):
                worked.setdefault(command, turn.passed)
    return [command for command, passed in worked.items() if passed]


def habits(sessions: list[list[str]]) -> list[str]:
    """Of the commands of these sessions, which come newest first, the harmless ones that several used.

    The most used lead. Of those that do one task, the commonest stands for all.
    """
    times, use = Counter[str](), defaultdict[str, float](float)
    forms = defaultdict[str, Counter[str]](Counter)
    for age, commands in enumerate(sessions):
        tasks = {command: commandline.calls(command)[-1] for command in commands}
        tasks = {command: call for command, call in tasks.items() if harm.is_harmless(call)}
        for command, call in tasks.items():
            forms[call.head][command] += 1
        for head in {call.head for call in tasks.values()}:
            times[head] += 1
            use[head] += _FADING**age
    recurring = sorted((head for head in use if times[head] > 1), key=lambda head: (-use[head], head))
    return [max(forms[head], key=lambda one: (forms[head][one], -len(one))) for head in recurring[:_MOST_HABITS]]


def _listable(line: str, worktree: str) -> Iterator[str]:
    """Each step worth listing, with the `cd` that it ran after, unless that only went to the project."""
    move = ""
    for call in commandline.calls(line):
        typed = line[call.step.start : call.step.end]
        if call.step.is_inner or call.step.is_conditional or not commandline.can_be_quoted(typed):
            return
        if call.program == "cd":
            move = "" if call.operands == [worktree] else f"{move}{typed} && "
        elif call.program in ("", "export", "source", "."):
            return  # What follows needs it.
        elif len(move + typed) <= _MOST_CHARS and _is_worth_listing(call):
            yield move + typed


def _is_worth_listing(call: Call) -> bool:
    """A script's name says little, so one is only listed for the session that ran it, after a compaction.

    A command with a variable is a way round some trouble. It is told as a fix, which the user can stop.
    """
    is_script = call.program.endswith(".sh") and not any(map(harm.warns, call.words))
    return harm.is_plain(call) and not call.variables and (harm.checks(call) or harm.builds(call) or is_script)
