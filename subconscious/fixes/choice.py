"""Which of the past episodes of an error to tell of, if any, and in what words."""

from __future__ import annotations

import re

from subconscious.fixes import changes
from subconscious.fixes.episode import CHANGED, EDITED, EXPLAINED, FIXED, STEP, Episode
from subconscious.records import clip, count
from subconscious.shell import commandline, failures, signatures

LEAST_SHARE = 0.5
ID_CHARS = 10
_MOST_SHOWN_AS = 5
_PROVEN_TIMES = 3  # From then on, what the agent said on one of those occasions adds nothing.
_FIX_CHARS, _FAILED_CHARS, _ERROR_CHARS = 150, 50, 90
_CHANGE_OF_FOLDER = re.compile(r"^cd [^&;|]+(?:&&|;) +")
_LOG_TIME = re.compile(r"^\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? +")


class Fix:
    """`episode` is the latest in which it worked. `ids` are of all that solved this error, the latest first."""

    def __init__(self, worked: list[Episode], met: list[Episode]) -> None:
        self.episode = max(worked, key=lambda episode: (bool(episode.explanation), episode.time))
        self.id, self.date = self.episode.id[:ID_CHARS], max(episode.time for episode in worked)[:10]
        self.times = len(worked)
        self.sessions = len({episode.session for episode in met})
        latest_first = sorted(met, key=lambda episode: episode.time, reverse=True)
        self.ids = [episode.id[:ID_CHARS] for episode in latest_first if episode.outcome in FIXED]

    @property
    def shown_as(self) -> list[str]:
        """Whichever fix the same error finds next has one of these among its `ids`."""
        return list(dict.fromkeys([self.id, *self.ids[:_MOST_SHOWN_AS]]))

    @property
    def label(self) -> str:
        verb = "explained" if self.episode.outcome == EXPLAINED else "worked"
        return f"fix, {verb} {count(self.times, 'time')}, last {self.date}, id {self.id}"

    @property
    def text(self) -> str:
        episode = self.episode
        explanation = "" if episode.fix and self.times >= _PROVEN_TIMES else episode.explanation
        failure = f'`{self._failed(_FAILED_CHARS)}` failed: "{self._error(_ERROR_CHARS)}".'
        parts = [failure, self._cure(), explanation and f'The agent said: "{explanation}"']
        parts.append(episode.request and f'The user asked for that then: "{episode.request}"')
        return " ".join(filter(None, parts))

    @property
    def headline(self) -> str:
        return self.episode.fix[0] if self.episode.fix else self.episode.explanation

    @property
    def brief(self) -> str:
        episode = self.episode
        failure = f'`{self._failed(_FAILED_CHARS // 2)}`: "{self._error(_ERROR_CHARS * 2 // 3)}".'
        return f"{failure} {self._cure()}" if episode.fix else f'{failure} The agent said: "{episode.explanation}"'

    def _failed(self, chars: int) -> str:
        """From its first step of note, as a `cd` and the project's path could take all the room."""
        command = self.episode.command
        if "cd:" not in self.episode.error:
            command = _CHANGE_OF_FOLDER.sub("", command)
        return clip(self._relative(command).removesuffix(" 2>&1"), chars)

    def _error(self, chars: int) -> str:
        return clip(self._relative(_LOG_TIME.sub("", self.episode.error)), chars)

    def _relative(self, text: str) -> str:
        for place in sorted(filter("/".__ne__, self.episode.places), key=len):
            text = re.sub(rf"(?<![\w./-]){re.escape(place)}/", "", text)
        return text

    def _cure(self) -> str:
        episode = self.episode
        commands = ", then ".join(f"`{_shortened(command, episode.command)}`" for command in episode.fix)
        if not commands or episode.outcome == STEP:
            return commands and f"It passed after {commands}."
        dropped = [word for word in episode.change.split(changes.DROPPED) if word.startswith("-")]
        only_dropped = dropped and episode.change.startswith(changes.DROPPED)
        return f"What worked{f', without {dropped[0].strip()}' if only_dropped else ''}: {commands}."


def _shortened(command: str, failed: str) -> str:
    """A long command is shown up to a little past where it first differs, without long lists of files."""
    command = re.sub(r"\b(kill(?: -\w+)?)(?: \d+)+", r"\1 PID", command)  # That number is another process's by now.
    if len(command) <= _FIX_CHARS:
        return command
    *first, last = command.split(" && ")
    shared = max(_same_start(last, step) for step in failed.split(" && "))
    needed = _FIX_CHARS if last in failed else max(_FIX_CHARS, shared + _FIX_CHARS // 3)
    return " && ".join([*(clip(step, _FIX_CHARS // 2) for step in first), clip(last, needed)])


def _same_start(one: str, other: str) -> int:
    pairs = list(zip(one, other, strict=False))
    return next((position for position, (a, b) in enumerate(pairs) if a != b), len(pairs))


def likeness(episode: Episode, keys: set[str], command: str) -> tuple[float, float]:
    """The share of the episode's lines that came again: as they were, and also counting those with other names."""
    exact = sum(line[0] in keys for line in episode.keys)
    if not changes.share_a_step(episode.command, command):
        return exact / len(episode.keys), exact / len(episode.keys)
    return exact / len(episode.keys), sum(not keys.isdisjoint(line) for line in episode.keys) / len(episode.keys)


def choose(episodes: list[Episode], keys: set[str], command: str) -> Fix | None:
    """The fix that held most often, unless this error was more often a matter of editing the code."""
    alike = {episode: likeness(episode, keys, command) for episode in episodes}
    same = [episode for episode in episodes if alike[episode][0] >= LEAST_SHARE]
    similar = [episode for episode in episodes if alike[episode][1] >= LEAST_SHARE]
    if any(episode.outcome in FIXED for episode in same):
        return _best(same)
    return _best(similar)


def _best(met: list[Episode]) -> Fix | None:
    fixed = [episode for episode in met if episode.outcome in FIXED]
    if len(fixed) < sum(episode.outcome == EDITED for episode in met):
        return None
    ways: dict[tuple[bool, str], list[Episode]] = {}
    for episode in fixed:
        ways.setdefault((bool(episode.fix), episode.change), []).append(episode)

    def held(worked: list[Episode]) -> int:
        return len(worked) - sum(worked[0].change in episode.tried for episode in met if worked[0].change)

    def merit(worked: list[Episode]) -> tuple[bool, int, str]:
        return bool(worked[0].fix), held(worked), max(episode.time for episode in worked)

    best = max((worked for worked in ways.values() if held(worked) > 0), key=merit, default=None)
    return Fix(best, met) if best else None


def is_beside_the_point(fix: Fix, command: str, output: str, failed: bool) -> bool:
    """Whether the known error is only a part of an ordinary failure, or the command already does what the fix did."""
    episode = fix.episode
    if episode.outcome == CHANGED and any(changes.is_same(worked, command) for worked in episode.fix[:1]):
        return True
    lines = failures.error_lines(output, failed)
    if not (commandline.checks_code(command) or failures.is_in_code("\n".join(lines))):
        return False
    known = {key for line in episode.keys for key in line}
    telling = {line: keys for line in lines for keys in signatures.keys([line], command)}
    matched = [line for line, keys in telling.items() if not known.isdisjoint(keys)]
    return bool(telling) and all(map(failures.is_in_code, matched)) and 2 * len(matched) <= len(telling)
