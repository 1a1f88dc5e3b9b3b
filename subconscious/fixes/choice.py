"""Which fix an error gets, if any, and in what words; and which fixes are a project's traps."""

from __future__ import annotations

import time

from subconscious import days
from subconscious.fixes import objections, shapes
from subconscious.fixes.casebook import EDITED, FIXED, Casebook, Episode
from subconscious.records import clip, count, timestamp
from subconscious.shell import commandline, failures, harm, signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator

ID_CHARS = 10
_LEAST_SHARE = 0.5  # of an old error's lines, for it to have come again
_MOST_SHOWN_AS = 5
_FAILED_CHARS, _ERROR_CHARS = 60, 90
_LEAST_SESSIONS, _MOST_TRAPS, _RECENT_EPISODES = 2, 8, 150


class Fix:
    """One way in which an error was solved. `episode` is the latest in which it worked, and `met` all of that error."""

    def __init__(self, worked: list[Episode], met: list[Episode]) -> None:
        self.episode = max(worked, key=_recency)
        self.id, self.date, self.times = self.episode.id[:ID_CHARS], days.local(self.episode.time), len(worked)
        self.sessions = len({episode.session for episode in met})
        self.ids = [one.id[:ID_CHARS] for one in sorted(met, key=_recency, reverse=True) if one.outcome == FIXED]
        self.is_obvious = 2 * sum(episode.found_at_once for episode in worked) > len(worked)
        self.present = ""  # the command that has just failed

    def is_news(self, shown: Collection[str], briefed: Collection[str]) -> bool:
        """Whether to give it to an agent that has had the `shown` ids, and the `briefed` ones only in its briefing.

        A trap comes once more now that it matters, unless agents find that fix by themselves once they see the error.
        """
        return not any(name in shown or (self.is_obvious and name in briefed) for name in self.ids)

    @property
    def shown_as(self) -> list[str]:
        """Whichever fix the same error finds next has one of these among its `ids`."""
        return list(dict.fromkeys([self.id, *self.ids[:_MOST_SHOWN_AS]]))

    @property
    def label(self) -> str:
        doubt = "" if self.episode.is_harmless else ", not known to be harmless"
        return f"fix{doubt}, worked {count(self.times, 'time')}, last {self.date}, id {self.id}"

    @property
    def text(self) -> str:
        return f'`{self._failed()}` failed: "{self._error()}". {self.cure}'

    @property
    def cure(self) -> str:
        """A command is given as it ran, if it asks no more of the agent than it meant to do. Else only what changed."""
        episode = self.episode
        passed, found = episode.command_that_passed, [(shapes.AFTER, step) for step in episode.steps]
        is_general = shapes.is_harmless(passed) and shapes.names_no_file(passed)
        is_meant = (
            is_general or shapes.has_same_aim(self.present, episode.command)
        ) and not episode.command.startswith("cd ")
        if not episode.is_same_work or (episode.differences and is_meant and commandline.can_be_quoted(passed)):
            dropped = "".join([f", without {text}" for how, text in episode.differences if how == shapes.WITHOUT])
            return f"What worked{dropped}: " + ", then ".join([f"`{text}`" for text in (*episode.steps, passed)]) + "."
        return "It passed " + ", and ".join([f"{how} `{text}`" for how, text in found + episode.differences]) + "."

    def _failed(self) -> str:
        """The whole of a short and harmless command, and of any other only its name."""
        aim, command = shapes.aim(self.episode.command), self.episode.command
        typed = command[aim[0].step.start : aim[-1].step.end] if aim else command
        is_fit = len(typed) <= _FAILED_CHARS and commandline.can_be_quoted(typed) and shapes.is_harmless(typed)
        if is_fit or not aim:
            return typed if is_fit else "cd"
        return aim[0].program if harm.warns(aim[0].head) else aim[0].head

    def _error(self) -> str:
        """Without a log's time and the project's path, which could take all the room."""
        line = self.episode.error
        if line.lstrip("[")[:4].isdigit() and line.lstrip("[")[4:5] == "-":
            line = line[len("2026-01-01 00:00") :].partition(" ")[2]
        for place in sorted([place for place in self.episode.places if place != "/"], key=len):
            line = line.replace(place + "/", "")
        return clip(line, _ERROR_CHARS)


def for_error(book: Casebook, keys: set[str], command: str, usable: Callable[[Episode], bool]) -> Iterator[Fix]:
    """The harmless fixes for the error with these keys that the user never objected to, the best first."""
    for fix in _ranked(_same_error(list(filter(usable, book.with_keys(keys))), keys, command)):
        episode, fix.present = fix.episode, command
        fits = shapes.carries_over(episode.differences, episode.command, command)
        if fits and _is_in_use(episode.tools, book, command) and not _was_objected_to(episode, book):
            yield fix


def is_beside_the_point(fix: Fix, command: str, output: str, failed: bool) -> bool:
    """Whether the command already does what the fix did, or the known error is only a part of an ordinary failure."""
    episode = fix.episode
    if episode.differences and all((text in command) != (how == shapes.WITHOUT) for how, text in episode.differences):
        return True
    known = {key for line in episode.keys for key in line}
    telling = {line: keys for line in failures.error_lines(output, failed) for keys in signatures.keys([line], command)}
    matched = [line for line, keys in telling.items() if not known.isdisjoint(keys)]
    return bool(matched) and all(map(failures.is_in_code, matched)) and 2 * len(matched) <= len(telling)


def traps(book: Casebook) -> list[Fix]:
    """The fixes for errors that several sessions met with a tool that is still in use, the most met first."""
    found: dict[str, Fix] = {}
    covered: set[str] = set()
    for episode in book.fixed(_RECENT_EPISODES):
        if not episode.is_harmless or episode.id[:ID_CHARS] in covered:
            continue
        keys = {key for line in episode.keys for key in line}
        fix = next(for_error(book, keys, episode.command, bool), None)
        covered.update(fix.ids if fix else ())
        if fix and fix.sessions >= _LEAST_SESSIONS and _is_in_use(commandline.tools(episode.command), book):
            fix.present = ""
            rival = found.setdefault(fix.episode.change, fix)  # Several errors may have one cure.
            found[fix.episode.change] = max(rival, fix, key=lambda one: one.sessions)
    return sorted(found.values(), key=lambda fix: (fix.sessions, _recency(fix.episode)), reverse=True)[:_MOST_TRAPS]


def _same_error(episodes: list[Episode], keys: set[str], command: str) -> list[Episode]:
    """Those whose lines came again word for word, or failing that, with other names under a similar command."""
    exact = [one for one in episodes if sum(line[0] in keys for line in one.keys) >= _LEAST_SHARE * len(one.keys)]
    if any(episode.is_harmless for episode in exact):
        return exact
    alike = [
        one for one in episodes if sum(not keys.isdisjoint(line) for line in one.keys) >= _LEAST_SHARE * len(one.keys)
    ]
    return [one for one in alike if one in exact or shapes.share_a_step(one.command, command)]


def _ranked(met: list[Episode]) -> list[Fix]:
    """The ways that held most often come first. None does if this error was more often a matter of editing the code."""
    ways: dict[str, list[Episode]] = {}
    for episode in met:
        if episode.is_harmless:
            ways.setdefault(episode.change, []).append(episode)
    if sum(map(len, ways.values())) < sum(episode.outcome == EDITED for episode in met):
        return []
    held = {change: len(worked) - sum(change in one.tried for one in met) for change, worked in ways.items()}
    found = [Fix(worked, met) for change, worked in ways.items() if held[change] > 0]
    return sorted(found, key=lambda fix: (held[fix.episode.change], _recency(fix.episode)), reverse=True)


def _recency(episode: Episode) -> tuple[str, str]:
    """A time in the future came from a wrong clock, and counts as long ago. The id makes any order the same."""
    return episode.time if episode.time < timestamp(time.time() + 86400) else "", episode.id


def _is_in_use(tools: list[str], book: Casebook, command: str = "") -> bool:
    return set(tools) <= book.tools_in_use().union(commandline.tools(command))


def _was_objected_to(episode: Episode, book: Casebook) -> bool:
    standing = [one.text for one in book.objections() if one.lasts or one.time > episode.time]
    return bool(episode.objected) or objections.is_named(episode.names, " . ".join(standing))
