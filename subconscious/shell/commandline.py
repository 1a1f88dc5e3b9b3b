"""What the steps of a command line do: which program each really runs, and whether it only reads."""

from __future__ import annotations

from subconscious.shell.syntax import MOST_CHARS, Step, steps

__all__ = ["MOST_CHARS", "Step", "steps"]

PRINTERS = ("echo", "printf")

# What may stand before a program and only says how it is found, or watches it. Each has the options that take a value.
_RUNNERS = {
    "command": "", "rtk": "", "xvfb-run": "",
    "npx": "-p --package", "bunx": "", "pnpx": "", "corepack": "", "uvx": "--from --with --python",
    "npm exec": "", "pnpm exec": "", "pnpm dlx": "", "yarn dlx": "", "yarn exec": "", "bun x": "",
    "uv run": "--with --python --extra --group", "poetry run": "", "pipenv run": "", "pdm run": "", "pipx run": "",
    "hatch run": "", "conda run": "-n", "bundle exec": "", "mise exec": "", "mise x": "", "asdf exec": "",
    "nix develop": "", "devbox run": "", "python -m": "",
}  # fmt: skip
_WATCHERS = {"time": "", "nice": "-n", "timeout": "-k -s", "gtimeout": "-k -s", "env": "", "exec": ""}
# These run the rest of their words too, but change what it may do or how often.
_OTHER_WRAPPERS = {"sudo": "-u -g", "doas": "-u", "nohup": "", "xargs": "-I -n -P -L -d", "watch": "-n"}
_FOLDER_OPTIONS = ("-C", "--prefix", "--cwd", "--dir", "--directory", "-chdir")
_HAVE_FOLDER_OPTIONS = ("git", "make", "npm", "pnpm", "yarn", "bun", "go", "uv", "poetry", "terraform", "tofu")
_SAME_PROGRAMS = {"gradlew": "gradle", "mvnw": "mvn", "gmake": "make"}
_SCRIPT_RUNNERS = ("sh", "bash", "zsh")
_GROUPS = ("pr", "issue", "release", "repo", "worktree", "stash", "submodule", "compose", "mod", "pip", "workflow")

_READERS = frozenset(
    """
    ls lsd eza tree cat bat head tail less wc grep egrep rg ag find fd file stat du df which whereis type pwd echo
    printf printenv ps pgrep lsof ss netstat sed awk jq yq sort uniq cut tr column diff cmp test [ [[ true false : sleep
    date whoami id uname hostname nproc uptime free md5sum shasum sha256sum strings hexdump od xxd nl realpath readlink
    basename dirname man journalctl dmesg curl dig cd pushd popd env tee
    """.split()  # noqa: SIM905
)
# With these options, a reader does more than read.
_WRITING_OPTIONS = {
    "sed": ("-i", "--in-place"), "yq": ("-i",), "sort": ("-o",), "fd": ("-x", "-X", "--exec"),
    "find": ("-delete", "-exec", "-ok"),
    "curl": ("-X", "--request", "-d", "--data", "--json", "-F", "--form", "-T", "--upload", "-o", "-O", "--output"),
    "api": ("-X", "--method", "-f", "-F", "--field", "--raw-field", "--input"),
}  # fmt: skip
_READING_VERBS = frozenset(
    """
    status log logs diff show blame describe grep rev-parse rev-list ls-files ls-tree ls-remote merge-base check-ignore
    list ls view checks watch api search get inspect ps info version help
    """.split()  # noqa: SIM905
)
_HAVE_READING_VERBS = ("git", "gh", "glab", "docker", "podman", "kubectl", "helm", "npm", "pnpm", "pip", "uv", "brew")
TOOLS = frozenset((*_HAVE_READING_VERBS, *_HAVE_FOLDER_OPTIONS, "cargo", "just", "npx", "rm"))
"""The programs whose name, at the start of a phrase, is enough to make a command of it."""
_LISTING_WORDS = frozenset(("-a", "-r", "-v", "-vv", "-l", "--list", "--show-current", "get-url", "origin"))
_LONGEST_QUOTE = 200
_MESSAGE_OPTIONS = ("-m", "-am", "--message", "--title", "--body")


class Call:
    """A step, taken apart. `words` are what it runs, the program by its bare name, whichever way that was reached."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.variables = list(step.variables)
        self.runner: list[str] = []  # the words before the program that only find it, and the program as it was typed
        self.wrappers: list[str] = []  # such as sudo
        self.folders: list[str] = []  # that its options make it work in
        self.words = self._without_folders(self._unwrapped(step.words))
        self.program = self.words[0] if self.words else ""
        self.operands = [word for word in self.words[1:] if not word.startswith("-")]
        self.options = [word for word in self.words[1:] if word.startswith("-")]

    @property
    def head(self) -> str:
        """The program and its subcommand, if it seems to have one: "git push", "gh pr create", "pytest"."""
        verbs = [word for word in self.operands[:3] if word[:1].isalpha() and not set(word) & set("/. =")]
        verbs = verbs[1:] if verbs[:1] == ["run"] and self.program not in ("gh", "docker") else verbs
        return " ".join([self.program, *verbs[: 2 if verbs[:1] and verbs[0] in (*_GROUPS, "run") else 1]])

    @property
    def only_reads(self) -> bool:
        """Whether it is known to change nothing. Fetching a page counts as reading."""
        if self.step.writes or (self.program == "tee" and self.operands):
            return False
        if not self.program or self.words[1:] in (["--version"], ["--help"]) or self.runner[:2] == ["command", "-v"]:
            return True
        verb = self.head.rpartition(" ")[2] if self.program in _HAVE_READING_VERBS else ""
        bundled = [f"-{letter}" for option in self.options if option[1:2] != "-" for letter in option[1:]]
        if any(option.startswith(_WRITING_OPTIONS.get(verb or self.program, ())) for option in self.options + bundled):
            return False
        if verb == "version" and self.operands[1:]:  # `npm version patch` commits and tags.
            return False
        if self.head.startswith(("git branch", "git remote", "git tag")):
            return _LISTING_WORDS.issuperset(self.words[2:])
        return self.program in _READERS or (
            verb in _READING_VERBS and "run" not in self.operands[self.program == "gh" :]
        )

    @property
    def edits(self) -> bool:
        """Whether it writes a file's text, as an editor would."""
        in_place = self.program in ("sed", "perl") and any(word.startswith(("-i", "-pi")) for word in self.options)
        return in_place or (self.program in ("cat", *PRINTERS) and bool(self.step.writes))

    def without_message(self) -> list[str]:
        """Its words but for a commit's or pull request's text, which only talks about commands and files."""
        if self.program not in ("git", "gh", "glab"):
            return self.words
        kept = zip(["", *self.words], self.words, strict=False)
        return [word for before, word in kept if before not in _MESSAGE_OPTIONS]

    def _unwrapped(self, words: list[str]) -> list[str]:
        while words:
            name = _bare_name(words[0])
            opening = next((key for key in (" ".join([name, *words[1:2]]), name) if key in _RUNNERS), name)
            valued = _RUNNERS.get(opening, _WATCHERS.get(name, _OTHER_WRAPPERS.get(name)))
            if name in _SCRIPT_RUNNERS and words[1:] and not words[1].startswith("-"):
                valued = ""
            end = self._end_of_options(words, opening, valued.split()) if valued is not None else len(words)
            if end >= len(words):
                self.runner.append(words[0])
                return [name, *words[1:]]
            if name not in _WATCHERS:
                (self.wrappers if name in _OTHER_WRAPPERS else self.runner).extend(words[:end])
            words = words[end:]
        return []

    def _end_of_options(self, words: list[str], opening: str, valued: list[str]) -> int:
        """Where the command begins that a runner runs."""
        end = len(opening.split())
        if opening.startswith("mise") and "--" in words:
            return words.index("--") + 1
        while end < len(words):
            word = words[end]
            if opening == "env" and "=" in word:
                self.variables.append(word)
            elif not (word.startswith("-") or (opening.endswith("timeout") and word[:1].isdigit())):
                break
            end += 2 if word in valued else 1
        return end

    def _without_folders(self, words: list[str]) -> list[str]:
        """`git -C app push` is `git push`. Git's settings for one run count as variables."""
        if not words or words[0] not in _HAVE_FOLDER_OPTIONS:
            return words
        kept, rest = words[:1], iter(words[1:])
        for word in rest:
            name, _, value = word.partition("=")
            is_gits = words[0] == "git"
            if name in _FOLDER_OPTIONS and not (is_gits and kept[1:]):
                self.folders.append(value or next(rest, ""))
            elif is_gits and not kept[1:] and word == "-c":
                self.variables.append(next(rest, ""))
            elif word != "--no-pager":
                kept.append(word)
        return kept


def _bare_name(program: str) -> str:
    """`.venv/bin/python3.12` is python, and `pnpm@latest` is pnpm."""
    name = program.rpartition("/")[2]
    name = name.partition("@")[0] or name
    plain = name.rstrip("0123456789.")
    return plain if plain in ("python", "pip") else _SAME_PROGRAMS.get(name, name)


def calls(command: str) -> list[Call]:
    return [Call(step) for step in steps(command)]


def work(command: str) -> list[Call]:
    """The steps that do more than read."""
    return [call for call in calls(command) if not call.only_reads]


def may_hide_failure(command: str) -> bool:
    """Whether it does some work, and its exit status may be that of a filter or a later step."""
    return any(step.joint not in ("", "&&") for step in steps(command)) and bool(work(command))


def arguments(command: str) -> list[str]:
    """Every word that may name a file or folder: arguments, the values after an `=`, and redirections."""
    words = [word for step in steps(command) for word in (*step.variables, *step.words, *step.reads, *step.writes)]
    return words + [word.partition("=")[2] for word in words if "=" in word]


def tools(command: str) -> list[str]:
    """The programs that do its work."""
    return [call.program for call in work(command)]


def can_be_quoted(command: str) -> bool:
    """Whether the archive has all of it, and a note's one line would still be the same command."""
    is_whole = not command.endswith("…") and "[redacted]" not in command and "[private]" not in command
    return is_whole and len(command) <= _LONGEST_QUOTE and "`" not in command and command == " ".join(command.split())
