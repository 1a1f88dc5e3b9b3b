"""Put a trigger, as a person or a model wrote it, into the form that is matched, or say why it could never work."""

import contextlib
import os
import re
from collections.abc import Sequence

from subconscious.records import Problem, clip
from subconscious.triggers import matching

MOST_CHARS = 300
_WRAPPED = re.compile(r"""`+([^`]+)`+|"([^"]+)"|'([^']+)'|“(.+)”|(?:Bash|Edit|Write)\((.+)\)|\$ (.+)""")
_BLANK = re.compile(r"""(?<!\S)(["']?)(?:<[\w -]+>|\.\.\.|…)\1(?!\S)""")
_OPEN_END = re.compile(r"(?::\*| \*|(?<!/)\.\.\.|…)+$")
_CHOICES = re.compile(r"(?<!\$)\{([^{}\s]+,[^{}\s]+)\}")
_REGULAR_EXPRESSION = re.compile(r"^\^|\w\$$|\\[bdsw.][+*]|\\\.|\(\w[\w -]*\|[\w |-]+\)|\s\.[*+]\s|\w\.[*+][ \w]")
_JOINT = re.compile(r" (?:&&|\|\|?) |[;,] ")
_BETWEEN_ALTERNATIVES = re.compile(r",? or |, ?(?![^{]*\})|(?<![ |])\|(?![ |])")
_GLOBS = re.compile(r"\S*\*\.\w+(?: \S*\*\.\w+)+")
_FILES = re.compile(r"\*\S*|\S*/\**|\S*\.(?!(?:\w*sh|py|[cm]?[jt]s|rb|pl|php)$)[a-z]+")  # unlike a script
_PROSE = re.compile(
    r"(?i)^(?:before|when|any|(?:committ|push|merg|releas|publish|deploy|runn)ing)(?: |$)"
    r"|^(?:[a-z]+ ){1,2}(?:an?|the|to) "
)
_WINDOWS_PATH = re.compile(r"[\w.*-]+(?:\\[\w.*-]*)+")


def normalise(trigger: str, roots: Sequence[str] = (), *, holds: bool = False) -> list[str]:
    """List the triggers that this one stands for: one, unless it is a list or has `{a,b}`.

    `roots` are the project's folders, from which a full path is made relative. `holds` is for `before`.
    Raise `Problem` if it is of no use.
    """
    text = " ".join(trigger.replace("\0", " ").split())
    if len(text) > MOST_CHARS:
        raise _refusal(text, f"it is over {MOST_CHARS} characters. Give only its telling part")
    while wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[wrapped.lastindex or 0].strip()
    listed = text.split() if _GLOBS.fullmatch(text) else _BETWEEN_ALTERNATIVES.split(text)
    parts = [part.strip("` ") for part in listed]
    if parts[1:] and all(matching.is_command(part.lower()) or matching.is_path(part) for part in parts):
        return [one for part in parts for one in normalise(part, roots, holds=holds)]
    if _WINDOWS_PATH.fullmatch(text):
        text = text.replace("\\", "/")
    if _REGULAR_EXPRESSION.search(text):
        raise _refusal(trigger, "it looks like a regular expression. Write it out, with `*` for any text")
    text = _relative(_OPEN_END.sub("", _BLANK.sub("*", text)).strip(), roots)
    if sum(map(str.isalnum, text)) <= ("*." not in text):
        raise _refusal(trigger, "nearly everything would set it off. Name a command, a file or an error")
    if (joint := _JOINT.search(text)) and (
        holds or (joint[0] != ", " and matching.is_command(text[: joint.start()].lower()))
    ):
        raise _refusal(trigger, "it names several commands. Give each as a trigger of its own")
    if holds and _FILES.fullmatch(text):
        raise _refusal(trigger, "only a command can be held. Use `when` for files")
    if holds and _PROSE.search(text):
        raise _refusal(trigger, "it describes a command. Give it as it is typed, such as `gh pr create`")
    if not (choices := _CHOICES.search(text)):
        return [text]
    return [text[: choices.start()] + choice + text[choices.end() :] for choice in choices[1].split(",")]


def usable(triggers: list[str], roots: Sequence[str], *, holds: bool = False) -> list[str]:
    """List the triggers as they are matched, in lower case. Reading the memory's file has named any that is not."""
    found = []
    for trigger in triggers:
        with contextlib.suppress(Problem):
            found += [one.lower() for one in normalise(trigger, roots, holds=holds)]
    return list(dict.fromkeys(found))


def _relative(text: str, roots: Sequence[str]) -> str:
    """The agent's edits are known from the project's top, so that a trigger holds in every checkout."""
    home = os.path.expanduser("~")
    full = re.sub(r"^(?:~|\$HOME)(?=/)", lambda _: home, text)
    spellings = [full, os.path.realpath(full) + "/" * full.endswith("/")] if full.startswith("/") else []
    for root in sorted(roots, key=len, reverse=True):
        for path in spellings:
            if root not in ("/", home) and f"{path}/".startswith(root + "/"):
                return path[len(root) + 1 :]
    return text.removeprefix("./")


def _refusal(trigger: str, why: str) -> Problem:
    return Problem(f"The trigger {clip(trigger, 60)!r} can't be used: {why}.")
