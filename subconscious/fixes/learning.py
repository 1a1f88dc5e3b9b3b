"""Learn from a session which change solved each failure, and what the user objected to, and record it in its shard."""

from collections.abc import Iterator
from typing import NamedTuple

from subconscious import files
from subconscious.fixes import casebook, choice, lookup, objections, shapes
from subconscious.fixes.casebook import EDITED, FIXED, Casebook, Episode, Lesson, Objection
from subconscious.fixes.shapes import AFTER, WITHOUT, Difference
from subconscious.records import Turn
from subconscious.shell import commandline, failures, harm, signatures
from subconscious.store.archive import Header
from subconscious.text import cues

_FOLLOWED_TURNS, _FOLLOWED_COMMANDS = 40, 8
_MOST_STEPS = 3  # After more there is no telling which one did it.
_OBJECTION_TURNS = 6  # Later than this after a fix, "don't do that" is about something else.
_LONGEST_MESSAGE = 2000  # A longer one is pasted.


class _Run(NamedTuple):
    turn: Turn
    error: str
    keys: list[list[str]]
    passed: bool


def learn(folder: str, lessons: dict[str, Lesson | None]) -> None:
    """Record what the archive files that changed teach. One that is gone has no lesson."""
    if not (casebook.exists(folder) or any(one and (one.tools or one.objections) for one in lessons.values())):
        return
    with Casebook(folder, writing=True) as book:
        changed = [one for path, one in lessons.items() if book.replace(path, one)]
        if changed:
            files.write_json(f"{folder}/{lookup.TRAPS}", {"traps": list(map(lookup.as_trap, choice.traps(book)))})
        solved = [episode for one in filter(None, changed) for episode in one.episodes if episode.is_harmless]
        keys = {key for episode in solved for line in episode.keys for key in line}
        if keys and not keys <= (known := set(lookup.known_keys(folder).split())):
            files.write(f"{folder}/{lookup.KEYS}", "\n".join(known | keys))


def note_rules(folder: str, texts: dict[str, str]) -> None:
    """Note what these memories forbid. They are by file, and one that is gone has no text."""
    old = files.read_json(f"{folder}/{objections.RULES}")
    new = old | {files.checksum(path): objections.forbidden_in(text, is_rule=True) for path, text in texts.items()}
    if (new := {name: rule for name, rule in new.items() if rule}) != old:
        files.write_json(f"{folder}/{objections.RULES}", new)


def lesson(header: Header, turns: list[Turn]) -> Lesson:
    """Work out all that one archive file teaches."""
    found = list(episodes(turns, header.worktree))
    for episode in found:
        episode.session, episode.agent = header.session, header.agent
        episode.project_keys, episode.places = header.keys, header.places
    commands = [turn for turn in turns if turn.role == "ran"]
    tools = {tool for text in {turn.text for turn in commands} for tool in commandline.tools(text)}
    began = commands[0].time if commands else ""
    return Lesson(began, tools, found, list(objections_in(turns)))


def episodes(turns: list[Turn], worktree: str) -> Iterator[Episode]:
    """Those that nothing solved are kept too: they show which errors are ordinary, and which fixes fail."""
    runs, repeats = _runs(turns), set[int]()
    for position, run in runs.items():
        if run.keys and position not in repeats:
            episode = Episode()
            episode.id, episode.time, episode.command, episode.keys = (
                run.turn.id,
                run.turn.time,
                run.turn.text,
                run.keys,
            )
            episode.error = next(line for line in run.error.split("\n") if signatures.keys([line], run.turn.text))
            _follow(episode, position, turns, runs, repeats)
            commands = "\n".join([*episode.steps, episode.command_that_passed])
            episode.is_harmless = episode.is_harmless and shapes.keeps_its_target(episode.command, commands, worktree)
            yield episode


def objections_in(turns: list[Turn]) -> Iterator[Objection]:
    """What the user forbade in words, for good, and the commands that they refused, until one works again."""
    for before, turn in zip([None, *turns], turns, strict=False):
        if turn.role == "user" and len(turn.text) <= _LONGEST_MESSAGE:
            if forbidden := objections.forbidden_in(turn.text):
                yield Objection(turn.time, forbidden, lasts=True)
        elif turn.role == "refused" and before and before.role == "ran":
            yield Objection(turn.time, objections.spelt(before.text), lasts=False)


def _runs(turns: list[Turn]) -> dict[int, _Run]:
    """The commands that ran, by position. Before passes were marked, one with no error had to count as passed."""
    is_marked, runs = any(turn.passed for turn in turns), {}
    for position, (turn, result) in enumerate(zip(turns, [*turns[1:], None], strict=True) if turns else ()):
        if turn.role != "ran" or (result and result.role == "refused"):
            continue
        error = result.text if result and result.role == "error" and not turn.passed else ""
        passed = turn.passed or not (is_marked or error or result is None)
        runs[position] = _Run(turn, error, signatures.keys(error.split("\n"), turn.text) if error else [], passed)
    return runs


def _follow(episode: Episode, start: int, turns: list[Turn], runs: dict[int, _Run], repeats: set[int]) -> None:
    """Go on from a failure until its work is done again, the code is edited or the user speaks."""
    failure, steps, commands = runs[start], list[_Run](), 0
    for position in range(start + 1, min(start + _FOLLOWED_TURNS, len(turns))):
        turn, run = turns[position], runs.get(position)
        commands += run is not None
        if turn.role in ("user", "task") or commands > _FOLLOWED_COMMANDS:
            return
        if _is_edit(turn) and not (run and shapes.share_a_step(episode.command, turn.text)):
            episode.outcome = EDITED if failures.is_in_code(failure.error) else episode.outcome
            return
        if not run:
            continue
        changed = shapes.differences(episode.command, turn.text, failure.error)
        if _fails_alike(run, failure):
            repeats.add(position)
            episode.tried += [_identity(_differences(steps) + (changed or []))]
            steps = []
        elif changed is not None or _is_another_try(episode.command, turn.text):
            if run.passed:
                _solve(episode, failure, steps, run, changed)
                episode.found_at_once = commands == len(steps) + 1
                episode.objected = _objection_time(turns[position + 1 : position + 1 + _OBJECTION_TURNS])
            return
        elif _may_have_helped(run):
            steps.append(run)


def _is_edit(turn: Turn) -> bool:
    if turn.role == "ran":
        return any(call.edits for call in commandline.calls(turn.text))
    return bool(turn.edited)


def _fails_alike(run: _Run, other: _Run) -> bool:
    return not {key for line in run.keys for key in line}.isdisjoint(key for line in other.keys for key in line)


def _is_another_try(failed: str, later: str) -> bool:
    """Whether it runs the failed command's last program for the same task, in whatever way."""
    return not {call.head for call in shapes.aim(failed)[-1:]}.isdisjoint(call.head for call in shapes.aim(later))


def _may_have_helped(run: _Run) -> bool:
    """Reading and checking change nothing, and neither does a harmless command that failed."""
    calls = commandline.calls(run.turn.text)
    if calls and all(call.program == "cd" for call in calls):
        return not run.error
    is_idle = all(call.only_reads or (harm.checks(call) and not harm.prepares(call)) for call in calls)
    return not is_idle and not (run.error and shapes.is_harmless(run.turn.text))


def _solve(episode: Episode, failure: _Run, steps: list[_Run], run: _Run, changed: list[Difference] | None) -> None:
    if len(steps) > _MOST_STEPS or not (steps or changed != []):
        return
    runs_other_code = changed is None or any(text.startswith("cd ") for _, text in changed)
    if runs_other_code and failures.is_in_code(failure.error):
        return  # Other tests that pass say nothing about these.
    episode.outcome = FIXED
    episode.steps, episode.command_that_passed = [step.turn.text for step in steps], run.turn.text
    episode.differences = changed or []
    episode.is_same_work = changed is not None
    is_prepared = all(step.turn.passed and shapes.prepares(step.turn.text) for step in steps)
    found = _differences(steps) + episode.differences
    episode.is_harmless = episode.is_same_work and run.turn.passed and is_prepared and all(map(_is_whole, found))
    episode.change = _identity(found) if episode.is_same_work else run.turn.text
    episode.tried = [change for change in episode.tried if change != episode.change]
    episode.names, episode.tools = _names(found, episode.command), _tools(episode)
    _narrow_keys(episode, failure.error)


def _differences(steps: list[_Run]) -> list[Difference]:
    return [(AFTER, step.turn.text) for step in steps]


def _is_whole(difference: Difference) -> bool:
    return commandline.can_be_quoted(difference[1])


def _identity(found: list[Difference]) -> str:
    """The same for two episodes that were solved in one way, however the output was filtered."""
    tasks = {
        " ".join(call.words) if how == AFTER else f"{how} {text}"
        for how, text in found
        for call in shapes.aim(text) or commandline.calls(text)
    }
    return "; ".join(sorted(tasks))


def _names(found: list[Difference], failed: str) -> list[str]:
    """The words by which a person would speak of the fix, and not of the command that failed."""
    names, known = [], {word for step in commandline.steps(failed) for word in step.words}
    for how, text in found:
        if how == WITHOUT:
            names.append(f"{how} {text}")
        for call in [] if how == WITHOUT else shapes.aim(text) or commandline.calls(text):
            if call.program == "cd":
                names += [" ".join([*call.words, *other.words]) for other in shapes.aim(failed)[:1]]
                continue
            assigned = [part for variable in call.variables for part in variable.replace("=", " ", 1).split()]
            started = [call.head, *call.runner] if how == AFTER else call.step.words
            packages = call.operands[1:] if harm.installs(call) or call.program == "rm" else []
            names += [name for name in (*assigned, *started, *packages) if name not in known]
    spelt = [objections.spelt(name) for name in names if name not in ("run", "exec", "1", "true")]
    return [name for name in dict.fromkeys(spelt) if len(name) > 1]


def _tools(episode: Episode) -> list[str]:
    commands = [*episode.steps, *([episode.command_that_passed] if episode.differences else [])]
    return sorted({tool for command in commands for tool in commandline.tools(command)})


def _narrow_keys(episode: Episode, error: str) -> None:
    """Which tests a missing service takes down differs from run to run, and one package is no cure for another."""
    causes = [line for line in error.split("\n") if not failures.is_in_code(line)]
    episode.keys = signatures.keys(causes, episode.command) or episode.keys
    calls = [call for command in (*episode.steps, episode.command_that_passed) for call in commandline.calls(command)]
    names_a_package = any(harm.installs(call) and call.words[-2:-1] != ["-r"] and call.operands[1:] for call in calls)
    if names_a_package or any(how == WITHOUT for how, _ in episode.differences):
        episode.keys = [line[:1] for line in episode.keys]


def _objection_time(following: list[Turn]) -> str:
    """When the user's next words turned the fix down, if they did, even without naming it."""
    said = next((turn for turn in following if turn.role == "user" or turn.edited), None)  # or else it was the edit
    return said.time if said and not said.edited and cues.objects(said.text[:_LONGEST_MESSAGE]) else ""
