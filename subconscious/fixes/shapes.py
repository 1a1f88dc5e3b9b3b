"""How a command that passed differs from one that failed, and whether that is a difference known to be harmless.

Only these are: another folder, PATH or runner, an added variable that is plain, a dropped option that was no safeguard,
and a step before it that prepares.
"""

from subconscious.shell import commandline, harm
from subconscious.shell.commandline import Call

AFTER, WITH, WITHOUT = "after", "with", "without"
Difference = tuple[str, str]
"""One of those three words, and a part of a command as it was typed."""

_PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun")
_DECORATIONS = ("--label", "--milestone", "--project", "--assignee", "--color", "--verbose", "--progress", "--reporter")
_MISUSE = ("unknown", "unrecognized", "unrecognised", "invalid", "illegal", "unexpected", "unsupported")
_GUARDING = frozenset(("check", "frozen", "locked", "strict", "immutable", "require", "fail", "error", "ff", "max"))


def aim(command: str) -> list[Call]:
    """The steps that a command is run for: its work, or if it only reads, what it reads with."""
    outer = [call for call in commandline.calls(command) if not call.step.is_inner and call.program != "cd"]
    return [call for call in outer if not call.only_reads] or [call for call in outer if call.step.joint != "|"]


def has_same_aim(one: str, other: str) -> bool:
    return list(map(_task, aim(one))) == list(map(_task, aim(other)))


def share_a_step(one: str, other: str) -> bool:
    return not {call.head for call in aim(one)}.isdisjoint(call.head for call in aim(other))


def is_harmless(command: str) -> bool:
    """Whether it would be, whatever the agent is doing."""
    return all(map(harm.is_harmless, commandline.calls(command)))


def names_no_file(command: str) -> bool:
    return not any("/" in word.strip("./") for call in aim(command) for word in call.operands)


def carries_over(found: list[Difference], failed: str, present: str) -> bool:
    """Whether what helped one command can help another. A runner is only for the program that it ran."""
    if not any(how == WITH and "=" not in text for how, text in found):
        return True
    programs = {name for call in commandline.calls(present) for name in (call.program, *call.runner[:1])}
    return any(call.program in programs for call in aim(failed))


def prepares(command: str) -> bool:
    """Whether it is harmless, and either prepares something or only goes to another folder."""
    calls = commandline.calls(command)
    return is_harmless(command) and (any(map(harm.prepares, calls)) or all(call.program == "cd" for call in calls))


def differences(failed: str, later: str, error: str) -> list[Difference] | None:
    """What `later` does otherwise, if it does all of the same work and differs only in harmless ways. Else None."""
    waiting, found = aim(failed), _moves(failed, later, error)
    for call in aim(later):
        if waiting and (changed := _within_step(waiting[0], call, error)) is not None:
            found += changed
            del waiting[0]
        elif waiting and harm.prepares(call) and harm.is_plain(call):
            found.append((AFTER, _typed(later, call)))
        elif waiting or not harm.is_harmless(call):
            return None
    found += [(WITH, _quoted(one)) for one in _lone_variables(later) if one not in _lone_variables(failed)]
    is_plain = all(map(harm.is_plain_variable, set(_lone_variables(failed)) ^ set(_lone_variables(later))))
    is_plain = is_plain and _inner_work(later) == _inner_work(failed)
    return list(dict.fromkeys(found)) if is_plain and not waiting else None


def keeps_its_target(failed: str, later: str, worktree: str) -> bool:
    """Whether the later command is still aimed at the same thing, with the same safeguards.

    In another folder, a push or a migration is another act. And a fetch takes the safety out of `--force-with-lease`.
    """
    old, new = _folders(failed), _folders(later)
    if any(harm.waives_a_safeguard(option) for call in aim(later) for option in call.options):
        return False
    if not new or old == new:
        return True
    inside = [
        name.removeprefix(worktree) for name in new if not name.startswith(("/", "~", "$")) or _is_in(name, worktree)
    ]
    is_near = len(inside) == len(new) and not any(map(harm.warns, inside))
    return is_near and (is_harmless(later) or not (old or any(".." in name and name.strip("./") for name in new)))


def _task(call: Call) -> list[str]:
    """Its words, the same for `npm run test` and `pnpm test`, or for `pip` and `uv pip`."""
    words = call.without_message()
    if call.program in _PACKAGE_RUNNERS:
        return ["npm", *words[1 + (words[1:2] == ["run"]) :]]
    if words[:2] == ["uv", "pip"]:
        return words[1:]
    return ["docker", "compose", *words[1:]] if call.program == "docker-compose" else words


def _within_step(old: Call, new: Call, error: str) -> list[Difference] | None:
    dropped = _dropped_option(old, new, error) if _task(old) != _task(new) else ""
    if dropped is None or (old.wrappers, old.step.writes) != (new.wrappers, new.step.writes):
        return None
    if any(harm.warns(word) for word in new.runner if word.startswith("--") and word not in old.runner):
        return None
    added = [variable for variable in new.variables if variable not in old.variables]
    is_allowed = harm.is_plain_variable if harm.checks(new) or harm.prepares(new) else harm.is_tool_variable
    names = {variable.partition("=")[0] for variable in new.variables}
    if not all(map(is_allowed, added)) or any(variable.partition("=")[0] not in names for variable in old.variables):
        return None
    found = [(WITH, _quoted(variable)) for variable in added] + [(WITHOUT, dropped)] * bool(dropped)
    if old.runner[1:] and old.runner[-1:] == new.runner:
        found.append((WITHOUT, " ".join(old.runner[:-1])))
    elif _start(old) != _start(new):
        found.append((WITH, _start(new)))
    if old.folders != new.folders and new.folders:
        found.append((AFTER, f"cd {_quoted(new.folders[-1])}"))
    return found


def _start(call: Call) -> str:
    """How its program is reached: `uv run pytest`, or `bun run` as against `bun`."""
    return " ".join(call.runner + [word for word in call.words[1:2] if word in ("run", "pip", "compose")])


def _dropped_option(old: Call, new: Call, error: str) -> str | None:
    """The one option that `new` lacks, if the error is about it and it guarded nothing."""
    before, after = _task(old), _task(new)
    at = next((n for n, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), len(after))
    gone = before[at : at + len(before) - len(after)]
    if not 0 < len(gone) <= 2 or before[:at] + before[at + len(gone) :] != after or not gone[0].startswith("-"):
        return None
    option, _, value = gone[0].partition("=")
    if any(word.startswith("-") for word in gone[1:]) or harm.warns(option) or _GUARDING & set(harm.parts(option)):
        return None
    if option in _DECORATIONS and (option != "--project" or old.program == "gh"):
        return option if option.lstrip("-") in error or (value or gone[-1]) in error else None
    is_refused = option in error and any(word in error.lower() for word in _MISUSE)
    return option if is_refused and harm.is_harmless(new) else None


def _moves(failed: str, later: str, error: str) -> list[Difference]:
    """A `cd` lasts in most hosts, so leaving one out changes nothing unless it was what failed."""
    old, new = ([call for call in commandline.calls(text) if call.program == "cd"] for text in (failed, later))
    if new and [call.words for call in old] != [call.words for call in new]:
        return [(AFTER, _typed(later, call)) for call in new]
    return [(WITHOUT, _typed(failed, old[0]))] if old and not new and "cd:" in error else []


def _folders(command: str) -> list[str]:
    calls = commandline.calls(command)
    return [name for call in calls for name in (call.operands if call.program == "cd" else call.folders)]


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _inner_work(command: str) -> list[list[str]]:
    return [call.words for call in commandline.work(command) if call.step.is_inner]


def _lone_variables(command: str) -> list[str]:
    return [variable for step in commandline.steps(command) if not step.words for variable in step.variables]


def _typed(command: str, call: Call) -> str:
    return command[call.step.start : call.step.end]


def _quoted(word: str) -> str:
    name, equals, value = word.partition("=") if "=" in word else ("", "", word)
    return f'{name}{equals}"{value}"' if " " in value else word
