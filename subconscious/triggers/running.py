"""Whether a command line really runs the command that a memory names. It is compared word by word."""

from __future__ import annotations

from itertools import pairwise

from subconscious.shell import commandline

# These run a later word as a command, even if it is quoted.
_RUNNING_TEXT = frozenset(("sh", "bash", "zsh", "dash", "su", "eval", "ssh", "watch", "psql", "mysql", "sqlite3"))
_RUNNING_THE_REST = frozenset(("exec", "run", "ssh", "-exec", "--"))
_HAVE_VERBS = ("git", "gh", "glab", "make", "just", "npm", "pnpm", "yarn", "bun", "cargo")
_PRINTERS = ("echo", "printf")
_MOST_DEPTH = 3


def calls(command: str, depth: int = 0) -> list[commandline.Call]:
    """List the line's calls, with those that it hands to another shell or to a database."""
    found = commandline.calls(command)
    for call in found[:] if depth < _MOST_DEPTH else ():
        names = [_name(word) for word in call.step.words]
        first = next((at for at, name in enumerate(names) if name in _RUNNING_TEXT), None)
        if first is not None and not _only_names(call):
            scripts = [word for word in call.step.words[first + 1 :] if " " in word or names[first] == "eval"]
            found += [inner for script in scripts for inner in calls(script, depth + 1)]
    return found


def runs(call: commandline.Call, held: str) -> bool:
    """`git push --force` is also in `sudo git -C app push origin main --force`, but not in `git stash push --force`."""
    if "--help" in call.options or call.words[1:] == ["--version"] or call.runner[:2] == ["command", "-v"]:
        return False
    wanted = [word.strip("'\"") for word in held.split()]
    plain = [word.lower() for word in call.without_message()]
    typed = [word.lower() for word in (*call.variables, *call.wrappers, *call.runner)] + plain[1:]
    options = [word for word in wanted if word.startswith("-")]
    if not all(_has_option(typed + call.step.words * bool(call.folders), option) for option in options):
        return False
    named = [word for word in wanted if word not in options]
    if not named:
        return not _only_names(call)
    if _only_names(call):
        return _begins(plain, named)
    if len(named) > 1 or not _RUNNING_THE_REST.isdisjoint(plain):
        return any(_begins(form[at:], named) for form in (typed, plain) for at in range(len(form)))
    # One word alone may be any file's or package's name, so it counts only where a program or its verb stands.
    leading = typed[: len(typed) - len(plain) + 1] + (
        call.head.lower().split() if call.program in _HAVE_VERBS else plain[:1]
    )
    return any(_begins([word], named) for word in leading)


def anchor(held: str) -> str:
    """Give the longest text that any line which runs this command must hold, or nothing."""
    named = [_name(word).strip("'\"") for word in held.split() if not word.startswith("-") and "*" not in word]
    return max(named, key=len, default="")


def _only_names(call: commandline.Call) -> bool:
    return call.only_reads or call.program in _PRINTERS


def _has_option(words: list[str], option: str) -> bool:
    """`-rf` is also in `-fr` and in `-r -f`."""
    if any(_is(word.lower(), option) or word.lower().startswith(option + "=") for word in words):
        return True
    letters = {letter for word in words if word[:1] == "-" and word[1:].isalpha() for letter in word[1:]}
    return option[1:].isalpha() and letters.issuperset(option[1:])


def _begins(words: list[str], named: list[str]) -> bool:
    """Tell whether the words begin with the named ones.

    Options and their values may come before the verb, and anything after it: `git push main` is in `git push up main`.
    """
    if not words or not (_is(words[0], named[0]) or _is(_name(words[0]), _name(named[0]))):
        return False
    left = named[1:]
    may_skip = False
    for before, word in pairwise(words):
        while left[:1] == ["*"]:
            left, may_skip = left[1:], True
        if left and _is(word.removeprefix("./"), left[0].removeprefix("./")):
            left, may_skip = left[1:], word not in ("run", "exec") and words[0] not in ("gh", "glab")
        elif left and not (may_skip or word.startswith("-") or before.startswith("-")):
            return False
    return not left


def _is(word: str, wanted: str) -> bool:
    """A wanted word that ends in `/`, `:` or `=` is the start of one."""
    if "*" not in wanted:
        return word == wanted or (wanted.endswith(("/", ":", "=")) and word.startswith(wanted))
    from fnmatch import fnmatchcase

    return fnmatchcase(word, wanted.replace("[", "[[]"))


def _name(program: str) -> str:
    return program if " " in program else program.rpartition("/")[2] or program
