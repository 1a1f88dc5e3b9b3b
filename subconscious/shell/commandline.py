"""A rough reading of shell commands: their steps, and what kind of work each does.

The archive keeps a command as one line and may cut it short, so a strict parser would refuse most of them.
"""

from __future__ import annotations

_BETWEEN_STEPS = ("&&", "||", ";", "\n", "| xargs ")
_LOOKING = frozenset(
    """
    ls lsd eza tree cat bat head tail less wc grep rg ag find fd file stat du df which whereis type pwd echo printf
    env printenv ps pgrep lsof ss netstat sed awk jq sort uniq cut diff test [ [[ true sleep date whoami id uname
    mdfind mdls locate whence nproc sw_vers hostname uptime free md5 md5sum shasum sha256sum strings hexdump nl cmp
    realpath readlink basename dirname man od xxd cd pushd popd for do done if then else fi while
    """.split()  # noqa: SIM905
)
_LOOKING_VERBS = frozenset(
    """
    status log diff show branch remote rev-parse ls-files ls-tree blame describe reflog list ls view ps logs info
    version help --version --help -h --get --list -version
    """.split()  # noqa: SIM905
)
_GROUPS = ("pr", "issue", "release", "repo", "worktree", "stash", "submodule", "compose", "mod")
_GIT_VERBS = ("add", "commit", "push", "pull", "fetch", "checkout", "switch", "merge", "rebase", "stash", "worktree")
_MESSAGES = ("-m", "-am", "--message", "--title", "--body")
_CHECKS = ("test", "lint", "check", "build", "compile", "verify", "tsc", "jest", "mypy", "ruff", "clippy", "rspec")
_MOST_KNOWN = 200
_known: dict[str, list[list[str]]] = {}  # Each command is compared many times, and functools is slow to import.


def steps(command: str) -> list[list[str]]:
    """The words of each step of a list, without redirections and the filters that its output is piped through."""
    if command not in _known:
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        _known[command] = _split(command)
    return _known[command]


def _split(command: str) -> list[list[str]]:
    text = command.replace("\\\n", " ").partition("<<")[0]
    for mark in _BETWEEN_STEPS:
        text = text.replace(mark, "\0")
    found = ([word for word in step.partition(" | ")[0].split() if not _is_plumbing(word)] for step in text.split("\0"))
    return [words for words in found if words and not words[0].startswith("#")]


def _is_plumbing(word: str) -> bool:
    return word == "\\" or word.startswith(("2>", ">/dev/", "&>", "/dev/null"))


def without_folder(step: list[str]) -> list[str]:
    """`git -C FOLDER push` as `git push`. A folder with spaces in its name is several words."""
    if step[1:2] not in (["-C"], ["-c"]):
        return step
    verb = next((n for n, word in enumerate(step[3:8], 3) if word in _GIT_VERBS or word in _LOOKING_VERBS), 3)
    return [step[0], *step[verb:]]


def head(step: list[str]) -> str:
    """The program and its subcommand, if it seems to have one: "git push", "pytest"."""
    words = [word for word in without_folder(step) if "=" not in word]
    if not words:
        return step[0].partition("=")[0]
    verbs = [word for word in words[1:4] if word[0].isalpha() and word != "run" and not set(word) & set("/.\"'")]
    return " ".join([words[0].rpartition("/")[2], *verbs[: 2 if verbs[:1] and verbs[0] in _GROUPS else 1]])


def only_looks(step: list[str]) -> bool:
    if step[:2] in (["command", "-v"], ["command", "-V"]):
        return True
    return not edits(step) and (step[0] in _LOOKING or not _LOOKING_VERBS.isdisjoint(without_folder(step)[1:4]))


def edits(step: list[str]) -> bool:
    in_place = step[0] in ("sed", "perl") and any(word.startswith(("-i", "-pi")) for word in step)
    return in_place or (step[0] in ("cat", "echo", "printf") and any(word.startswith(">") for word in step))


def work(command: str) -> list[list[str]]:
    """The steps that do more than look around."""
    return [step for step in steps(command) if not only_looks(step)]


def checks_code(command: str) -> bool:
    """Whether it runs tests, a linter or a compiler."""
    return any(check in word for step in work(command) for word in step[:4] if "/" not in word for check in _CHECKS)


def may_hide_failure(command: str) -> bool:
    """Whether the exit status may be that of a filter or a later step."""
    return any(mark in command for mark in "|;\n") and bool(work(command))


def unquoted(step: list[str]) -> list[str]:
    """Without a commit's or pull request's message, which only talks about commands and files."""
    start = next((n for n, word in enumerate(step[:-1]) if word in _MESSAGES and step[n + 1][0] in "\"'"), None)
    return step if start is None or step[0] not in ("git", "gh", "glab") else step[: start + 1]
