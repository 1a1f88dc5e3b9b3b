"""How a later command differs from one that failed."""

from __future__ import annotations

from subconscious.shell import commandline

DROPPED = "without:"
SIMILAR = 0.5
_NARROWING = ("-k", "-t", "-run", "--grep", "--ignore", "--exclude", "--deselect", "--skip", "--filter", "--testPath")
_REPAIRS = ("install", "sync", "generate", "fix", "--fix", "fmt", "format")
_MOVING_ON = ("git add", "git commit", "git push", "gh pr", "gh issue")
_SETTING_ASIDE = ("git stash", "git checkout", "git switch", "git restore", "git reset")


def _words(command: str) -> list[str]:
    return [word.strip("\"'").removeprefix("./") for step in commandline.steps(command) for word in step]


def _heads(command: str) -> list[str]:
    return [commandline.head(step) for step in commandline.work(command) or commandline.steps(command)]


def is_same(failed: str, later: str) -> bool:
    """But for how its output is filtered. A mere look that passes through another filter is another command."""
    if not commandline.work(failed) or ("<<" in failed) != ("<<" in later):
        return failed == later
    return _words(failed) == _words(later)


def repeats(later: str, failed: str) -> bool:
    """Whether it does the failed command's work again, word for word, among other things."""
    return all(step in commandline.work(later) for step in commandline.work(failed))


def stops_short(later: str, failed: str) -> bool:
    """Whether it repeats some of the failed command's steps, but not the last, which they were for."""
    old, new = commandline.work(failed), commandline.work(later)
    return bool(new) and all(step in old for step in new) and old[-1] not in new


def has_same_aim(failed: str, later: str, *, strictly: bool) -> bool:
    """`strictly` is for a fault in the code, where running less, or something else, proves nothing."""
    old, new = _words(failed), _words(later)
    if (commandline.work(failed) and not commandline.work(later)) or later.endswith("&"):
        return False
    if strictly:
        narrowed = any(word.startswith(_NARROWING) for word in set(new) - set(old))
        return bool(old) and new[-1:] == old[-1:] and set(old) <= set(new) and not narrowed and not _sets_aside(later)
    if old[1:] and old[1:] == new[1:]:
        return True  # `python3` for `python`
    if _does_another_task(failed, later) or (commandline.checks_code(failed) and _has_other_targets(old, new)):
        return False
    is_newly_filtered = " | " in later and " | " not in failed
    if commandline.checks_code(failed) and is_newly_filtered and not (set(old) <= set(new) or set(new) <= set(old)):
        return False  # The failure may only be out of sight.
    shared = len(set(old) & set(new)) / max(min(len(set(old)), len(set(new))), 1)
    return shared > SIMILAR or _heads(failed)[-1:] == _heads(later)[-1:]


def _has_other_targets(old: list[str], new: list[str]) -> bool:
    before, after = ({word.rstrip("/.").rpartition("/")[2] for word in words if "/" in word} for words in (old, new))
    return bool(before and after) and before.isdisjoint(after)


def covers(later: str, failed: str) -> bool:
    """Whether it runs the failed command again, among other things."""
    return set(_heads(failed)) <= set(_heads(later))


def repairs(command: str, failed: str) -> bool:
    """Whether it installs, generates or formats, and so is never the failed command's replacement."""
    verbs = {word.rpartition(":")[2] for step in commandline.work(command)[-1:] for word in step[1:4]} - set(
        _words(failed)
    )
    return not verbs.isdisjoint(_REPAIRS)


def _does_another_task(failed: str, later: str) -> bool:
    """As `npm run build` after `npm run test`: the same runner, and most of the same words, for another task."""
    old, new = _heads(failed), _heads(later)
    programs = [{head.partition(" ")[0] for head in heads} for heads in (old, new)]
    return programs[0] == programs[1] and set(old).isdisjoint(new)


def _sets_aside(command: str) -> bool:
    return any(head.startswith(_SETTING_ASIDE) for head in _heads(command))


def may_be_a_step(command: str, failed: str) -> bool:
    """Whether it may have changed what the failed command needs. Checking other code, or old code, doesn't."""
    if [step[0] for step in commandline.steps(command)] == ["cd"]:
        return True
    if not commandline.work(command) or all(head.startswith(_MOVING_ON) for head in _heads(command)):
        return False
    if commandline.checks_code(failed) and _sets_aside(command):
        return False
    return not commandline.checks_code(command) or any(word in command for word in ("build", "fix", "compile", "write"))


def added(failed: str, later: str) -> str:
    """The programs, flags and variables that are new in the later command, or else those that it drops."""
    old, new = _shape(failed), _shape(later)
    return " ".join(sorted(new - old) or [DROPPED + word for word in sorted(old - new)])


def _shape(command: str) -> set[str]:
    found = set()
    for step in commandline.steps(command):
        found.add(commandline.head(step) if step[0] != "cd" else "cd")
        found.update(word.partition("=")[0] for word in step if word.startswith("-") or "=" in word)
        found.update(_packages(step))
    return found


def _packages(step: list[str]) -> list[str]:
    verb = next((n for n, word in enumerate(step[:4]) if word in ("install", "add") and step[0] != "git"), len(step))
    return [word for word in step[verb + 1 :] if word[0].isalpha() or word[0] == "@"]


def is_for_one_name(fix: list[str], failed: str, error: str) -> bool:
    """Whether it installs a package, or acts on something that only the error named. It won't do for another."""
    names = [word.strip("\"'`.,:") for word in error.split() if word[0] in "\"'`"]
    packages = [name for command in fix for step in commandline.steps(command) for name in _packages(step)]
    names = [name for name in names if not name.startswith("/")]  # only where it happened
    return any(name not in failed and name in " ".join(fix) for name in names + packages)


def share_a_step(one: str, other: str) -> bool:
    return not set(_heads(one)).isdisjoint(_heads(other))
