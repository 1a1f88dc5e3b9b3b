"""The project's own commands among all that an agent ran: how to build, test and release."""

import re
from collections import Counter, defaultdict

from subconscious.briefing.materials import Outline
from subconscious.fixes import safeguards
from subconscious.records import Turn

MOST_CHARS = 110
_MOST_HABITS = 16
_FADING = 0.95  # with each later session
_EVERYDAY = frozenset(
    """awk basename cat cd chmod code command cp curl cut date diff dirname do done du echo else env exit export false
    fd fi file find for gh git grep head if jq kill less ln ls lsof mkdir mv open pgrep pkill printf ps pwd readlink rg
    rm rmdir rsync sed set sleep sort source stat subconscious sudo tail tar tee test then touch tr tree true type uniq
    unzip wc wget which while xargs""".split()  # noqa: SIM905
)
_CODE = re.compile(r"`([a-z][\w-]{1,15} [^`\n]{2,60})`")
_SCRIPT = re.compile(r"(?:\w+ run|make|just) [\w:-]+")
_STEPS = re.compile(r"&&|\|\||;")
_PLUMBING = re.compile(r" (?:\d?>|&>|\|).*| &$")
_PROGRAM = re.compile(r"(?:\w+=\S* )*([\w./-]+)(?: ([\w-]+))?")
_ONE_OFF = re.compile(r"""["'`\n…$(){}<]|\[redacted\]| -[ce] | --(?:help|version)\b|/tmp/""")
_OUTWARD = re.compile(r"\b(?:publish|release|deploy)\b")  # Listed with no context, they would invite a try.
_LOOKING = ("whoami", "view", "info", "list", "ls", "version", "status", "install", "ps", "logs", "show")


def that_worked(turns: list[Turn]) -> list[str]:
    """Each once, the latest first, and none whose last run failed."""
    worked: dict[str, bool] = {}
    for turn, after in zip(turns[::-1], [None, *turns[:0:-1]], strict=False):
        if turn.role == "ran":
            for command in _steps(turn.text):
                worked.setdefault(command, not (after and after.role in ("error", "refused")))
    return [command for command, did in worked.items() if did]


def named(turns: list[Turn]) -> list[str]:
    """What the user or the agent wrote as code and may be a command, such as one that only the user can run."""
    spans = [span for turn in turns if turn.role in ("user", "assistant") for span in _CODE.findall(turn.text[:4000])]
    return list(dict.fromkeys(command for span in spans[::-1] for command in _steps(span)))


def habits(outlines: list[Outline]) -> list[str]:
    """Those of several of these sessions, which come newest first, and any script that worked. The most used lead."""
    programs = {command.partition(" ")[0] for outline in outlines for command in outline.commands}
    sessions, use = Counter[str](), defaultdict[str, float](float)
    for age, outline in enumerate(outlines):
        spoken_of = [command for command in outline.named if command.partition(" ")[0] in programs]
        for name in {*map(stem, outline.commands), *spoken_of}:
            sessions[name] += 1 + (name in outline.commands and bool(_SCRIPT.fullmatch(name)))
            use[name] += _FADING**age
    recurring = sorted((name for name in use if sessions[name] > 1), key=lambda name: (-use[name], name))
    distinct: list[str] = []
    for name in recurring:
        if not any(f"{name} ".startswith(f"{other} ") or other.startswith(f"{name} ") for other in distinct):
            distinct.append(name)
    return distinct[:_MOST_HABITS]


def stem(command: str) -> str:
    """Without the files or tests that it was run on."""
    words = command.split()
    for at, word in enumerate(words[2:], 2):
        if "/" in word and word != "./...":
            while words[at - 1].startswith("-") and at > 1:
                at -= 1
            return " ".join(words[:at]) if at > 1 else command
    return command


def _steps(line: str) -> list[str]:
    if "<<" in line:
        return []
    steps = [_PLUMBING.sub("", step.strip()) for step in _STEPS.split(line)]
    return [step for step in steps if len(step) <= MOST_CHARS and _is_telling(step)]


def _is_telling(step: str) -> bool:
    program = _PROGRAM.match(step)
    if not program or _ONE_OFF.search(step) or _OUTWARD.search(step) or safeguards.ways_round(step):
        return False
    wrapped = program[2] in _EVERYDAY and program[2] not in ("test", "env", "export", "open", "source", "set")
    return program[1].rpartition("/")[2] not in _EVERYDAY and not wrapped and program[2] not in _LOOKING
