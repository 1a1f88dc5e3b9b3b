"""Whether a command line really runs the command that a memory names. It is compared word by word."""

from __future__ import annotations

from itertools import pairwise

from subconscious.shell import commandline

# These run a later word, or their input, as a command, even if it is quoted.
_SHELLS = ("sh", "bash", "zsh", "dash", "su", "eval", "ssh", "watch")
_DATABASES = ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "clickhouse-client", "redis-cli")
_RUNNING_THE_REST = frozenset(("exec", "run", "ssh", "-exec", "--"))
_TAKING_FILES = ("touch", "mkdir", "rm", "rmdir", "cp", "mv", "ln", "chmod")
_INTERPRETERS = ("python", "node", "bun", "tsx", "ruby", "perl", "php", "source", ".")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_TAKING_TARGETS = ("make", "mvn", "mvnw", "gradle", "gradlew", "rake", "sbt")  # These run every verb that they get.
_SHORT_OPTIONS = {f"--{name}": f"-{name[0]}" for name in ("force", "recursive", "delete", "global", "yes", "volumes")}
_SAME_OPTIONS = _SHORT_OPTIONS | {short: long for long, short in _SHORT_OPTIONS.items()}
_MOST_DEPTH = 3


def calls(command: str, depth: int = 0) -> list[commandline.Call]:
    """List the line's calls, with those that it hands to another shell or to a database."""
    found = commandline.calls(command)
    if depth == _MOST_DEPTH:
        return found
    scripts = [script for before, call in zip([None, *found], found, strict=False) for script in _scripts(call, before)]
    return found + [inner for script in scripts for inner in calls(script, depth + 1)]


def _scripts(call: commandline.Call, before: commandline.Call | None) -> list[str]:
    """List the texts that a call has run: those among its words, its here-document, and what is piped into it."""
    names = [_name(word) for word in call.step.words]
    first = next((at for at, name in enumerate(names) if name in _SHELLS or name in _DATABASES), None)
    if first is None or _only_names(call):
        return []
    given = call.step.words[first + 1 :]
    found = [" ".join(given)] if names[first] == "eval" else [word for word in given if " " in word]
    if before and call.step.joint == "|" and before.program in ("cat", *commandline.PRINTERS):
        found += before.step.inputs if before.program == "cat" else [" ".join(before.operands)]
    return found + call.step.inputs


def runs(call: commandline.Call, named: str) -> bool:
    """`git push --force` is also in `sudo git -C app push origin main -f`, but not in `git stash push --force`."""
    if "--help" in call.options or call.words[1:] == ["--version"] or call.runner[:2] == ["command", "-v"]:
        return False
    plain, typed = forms(call)
    wanted = _wanted(named)
    options = [word for word in wanted if word.startswith("-")]
    if not all(_has_option(typed + call.step.words * bool(call.folders), option) for option in options):
        return False
    wanted = [word for word in wanted if word not in options]
    if not wanted:
        return not _only_names(call)
    if _only_names(call):
        return _begins(_usual(plain), wanted)
    if len(wanted) > 1 or not _RUNNING_THE_REST.isdisjoint(plain):
        return any(_begins(_usual(form[at:]), wanted) for form in (typed, plain) for at in _starts(form, wanted[0]))
    # One word alone may be any file's or package's name, so it counts only where a program or its verb stands.
    leading = [*typed[: len(typed) - len(plain) + 1], *plain[:1], *plain[0].split(".")[:1], *_verbs(call)]
    return any(_begins([word], wanted) for word in leading)


def _verbs(call: commandline.Call) -> list[str]:
    """List what a call tells its program to do, in lower case: its subcommand, its script or its targets."""
    found = [] if call.program in _TAKING_FILES else call.head.split()[1:]
    if call.program in _INTERPRETERS:
        found += call.operands[:1] + [word for word in call.operands if "." in word][:1]
    if call.program in _TAKING_TARGETS:
        found += call.operands
    return [word.lower() for word in found]


def forms(call: commandline.Call) -> tuple[list[str], list[str]]:
    """Give a call's words in lower case and without a message: from its program on, and with all that led to that."""
    plain = [word.lower() for word in call.without_message()] or [""]
    return plain, [word.lower() for word in (*call.variables, *call.wrappers, *call.runner)] + plain[1:]


def anchor(named: str) -> str:
    """Give the longest text that any line which runs this command must hold, or nothing."""
    words = [_name(word) for word in _wanted(named) if not word.startswith("-") and "*" not in word]
    return max(words, key=len, default="")


def _wanted(named: str) -> list[str]:
    """List a named command's words. `npx prisma migrate` is `prisma migrate`, whichever way that is reached."""
    step = commandline.Step("", 0)
    step.words = words = [word.strip("'\"") for word in named.split()]
    call = commandline.Call(step)
    says_what = call.program[:1].isalpha() and (call.operands or "." in call.program)
    if says_what and call.runner[:1] == words[:1] and not call.wrappers:
        words = [call.program, *words[words.index(call.runner[-1]) + 1 :]]
    names_a_script = words[1:] and words[0] in _INTERPRETERS and "." in words[1].lstrip(".") and words[1][0] != "-"
    return _usual(words[1:] if names_a_script else words)


def _usual(words: list[str]) -> list[str]:
    """Spell `pnpm run deploy` as `pnpm deploy`, and `docker-compose up` as `docker compose up`."""
    if words[:1] == ["docker-compose"] and words[1:]:
        return ["docker", "compose", *words[1:]]
    return [word for word in words if word != "run"] if words[2:] and words[0] in _PACKAGE_MANAGERS else words


def _starts(words: list[str], program: str) -> list[int]:
    """List where a program may stand among the words, so that a long line is not compared from each of them."""
    return [at for at, word in enumerate(words) if "*" in program or _name(program) in word]


def _only_names(call: commandline.Call) -> bool:
    return call.only_reads or call.program in commandline.PRINTERS


def _has_option(words: list[str], option: str) -> bool:
    """`-rf` is also in `-fr`, in `-r -f` and in `--recursive --force`."""
    given = [word.lower() for word in words if word.startswith("-")]
    given += ["-" + letter for word in given if word[1:].isalpha() for letter in word[1:]]
    given += [_SAME_OPTIONS[word] for word in given if word in _SAME_OPTIONS]
    if any(_is(word, option) or word.startswith(option + "=") for word in given):
        return True
    return option[1:].isalpha() and all("-" + letter in given for letter in option[1:])


def _begins(words: list[str], wanted: list[str]) -> bool:
    """Tell whether the words begin with the wanted ones.

    Options and their values may come before the verb, and anything after it: `git push main` is in `git push up main`.
    """
    if not words or not (_is(words[0], wanted[0]) or _is(_name(words[0]), _name(wanted[0]))):
        return False
    left = wanted[1:]
    may_skip = _name(words[0]) in _TAKING_TARGETS
    for before, word in pairwise(words):
        while left[:1] == ["*"]:
            left, may_skip = left[1:], True
        if left and _is(word.removeprefix("./"), left[0].removeprefix("./")):
            left, may_skip = left[1:], word not in ("run", "exec", "compose") and words[0] not in ("gh", "glab")
        elif left and not (may_skip or word.startswith(("-", "+")) or before.startswith("-")):
            return False
    return not left


def _is(word: str, wanted: str) -> bool:
    """A wanted word that ends in `/`, `:` or `=` is the start of one."""
    return fits(word, wanted + "*" if wanted.endswith(("/", ":", "=")) else wanted)


def fits(text: str, pattern: str) -> bool:
    """Tell whether all of the text fits a pattern, in which `*` stands for any text. `fnmatch` would import `re`."""
    if "*" not in pattern:
        return text == pattern
    first, *middle = pattern.split("*")
    last, at = middle.pop(), len(first)
    for part in middle:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text.startswith(first) and text.endswith(last) and at <= len(text) - len(last)


def _name(program: str) -> str:
    return program if " " in program else program.rpartition("/")[2] or program
