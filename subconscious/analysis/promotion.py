"""Copy memories into a repository's AGENTS.md or CLAUDE.md. Nothing else ever writes into a project."""

import os
import re
import stat
from dataclasses import dataclass

from subconscious import files, locks, state
from subconscious.analysis import merge
from subconscious.records import Problem
from subconscious.redaction import cleaning, redactor
from subconscious.settings import Settings
from subconscious.store import memories
from subconscious.store.memories import Memory
from subconscious.store.projects import Project

HEADING = "## Notes for agents"
_CLAUDES_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_MOST_BYTES = 1_000_000
# A heading, with all that could look like one but is inside a fence or a comment.
_HEADING = re.compile(r"(?ms)^ *(```|~~~).*?^ *\1|<!--.*?-->|(?:^|(?<=\A\ufeff))(#{1,6} [^\n]*)")
_LINE_END = re.compile(r"\r?\n|\r")
_ID = re.compile(r" ?\(?\bm[0-9a-f]{12}\b\)?")
_HOME = re.compile(r"/(?:home|Users)/[^/]+")
# Outside code, Claude Code would read the file that `@name` names, and Markdown would hide what follows `<`.
_ACTIVE = re.compile(r"(`[^`]*`)|((?<!\S)@[\w./~-]*\w|<[!/a-zA-Z][^\s>`]*>?)")
_IMPORT = re.compile(r"(?<!\S)@(?:\.\.?/)?AGENTS\.md\b")


@dataclass
class Change:
    """`lines` would be added to the file at `path`, which holds `old`."""

    path: str
    old: str
    lines: list[str]

    def added(self) -> list[str]:
        return self.lines if _end_of_section(self.old) else [HEADING, "", *self.lines]

    def new(self) -> str:
        """The lines go at the end of our section, or start that section at the end of the file."""
        at = _end_of_section(self.old) or len(self.old)
        head, end = _with_lf(self.old[:at]), max(("\n", "\r\n", "\r"), key=_LINE_END.findall(self.old).count)
        joins_a_list = self.added() == self.lines and head.rstrip().rpartition("\n")[2].startswith(("- ", "  "))
        line_ends = head[len(head.rstrip()) :].count("\n")
        gap = end * (2 - joins_a_list - line_ends) if head.strip("\ufeff \r\n") else ""
        return self.old[:at] + gap + "".join(line + end for line in self.added()) + self.old[at:]


def _with_lf(text: str) -> str:
    """Turn each bare CR into LF, which keeps all offsets."""
    return re.sub(r"\r(?!\n)", "\n", text)


def _end_of_section(text: str) -> int:
    """Find where the last line of our section ends, or give 0 if the text has no such section."""
    text = _with_lf(text)
    headings = [found for found in _HEADING.finditer(text) if found[2]]
    for heading, end in zip(headings, [*(found.start() for found in headings[1:]), len(text)], strict=False):
        if heading[2].strip().lower() == HEADING.lower():
            return text.find("\n", len(text[:end].rstrip())) + 1 or len(text)
    return 0


def plan(chosen: list[Memory], project: Project, settings: Settings) -> Change:
    for memory in chosen:
        if memory.is_global:
            raise Problem(f"{memory.id} is global, so it is yours and not this project's. Nothing was changed.")
        if set(memory.project).isdisjoint(project.keys):
            raise Problem(f"{memory.id} belongs to another project. Run this in its folder.")
        if memory.superseded_by:
            raise Problem(f"{memory.id} was superseded or retired. `subconscious memories` lists the current ones.")
    old = _read(path := _target(project.worktree))
    lines = [_line(memory, project, settings) for memory in chosen]
    there = {
        " ".join(line.split()).lstrip("\ufeff-*+ ") for line in re.sub(r"\r?[\r\n][ \t]+(?=\w)", " ", old).splitlines()
    }
    return Change(path, old, list(dict.fromkeys(line for fact, line in lines if there.isdisjoint((fact, line[2:])))))


def carry_out(change: Change, chosen: list[Memory], settings: Settings) -> None:
    with locks.Held(state.STORE):
        if _read(change.path) != change.old:
            raise Problem(f"{change.path} has changed meanwhile. Nothing was written. Run this again.")
        if change.lines:
            mode = stat.S_IMODE(os.stat(change.path).st_mode) if os.path.exists(change.path) else 0o644
            files.write(change.path, change.new(), durable=True, mode=mode)
        for memory in chosen:
            if not memory.promoted:
                memories.amend(memory.path, promoted=True)
        merge.bring_up_to_date(settings)


def claude_misses(path: str, worktree: str) -> bool:
    """Tell whether no CLAUDE.md is this file or imports it."""
    for own in (f"{worktree}/{name}" for name in _CLAUDES_FILES):
        if os.path.realpath(own) == path:
            return False
        if os.path.isfile(own):
            with open(own, encoding="utf-8-sig", errors="replace") as file:
                if _IMPORT.search(file.read(_MOST_BYTES)):
                    return False
    return True


def _target(worktree: str) -> str:
    """Find the file to write. A link is followed, as long as it stays among the checkout's own files."""
    if worktree in ("/", os.path.realpath(os.path.expanduser("~"))):
        raise Problem(f"{worktree} is no project's folder. Nothing was changed.")
    choices = [f"{worktree}/{name}" for name in ("AGENTS.md", *_CLAUDES_FILES)]
    named = next(filter(os.path.lexists, choices), choices[0])
    path = os.path.realpath(named)
    if not path.startswith(worktree + "/") or ".git" in path[len(worktree) :].split("/"):
        raise Problem(f"{named} is a link to {path}, outside the repository's files. Nothing was changed.")
    return path


def _read(path: str) -> str:
    if not os.path.lexists(path):
        return ""
    if not os.path.isfile(path) or os.path.getsize(path) > _MOST_BYTES or not os.access(path, os.W_OK):
        raise Problem(f"{path} is not a plain, writable file of at most {_MOST_BYTES:,} bytes. Nothing was changed.")
    try:
        with open(path, encoding="utf-8", newline="") as file:
            if "\0" not in (text := file.read()):
                return text
    except UnicodeDecodeError:
        pass
    raise Problem(f"{path} is not UTF-8. Nothing was changed. Save it as UTF-8, and run this again.")


def _line(memory: Memory, project: Project, settings: Settings) -> tuple[str, str]:
    """Give a memory's fact, and its line with the reason, in words that can be shared."""
    fact, why = (_shareable(text, memory, project, settings) for text in (memory.text, memory.why))
    return fact, f"- {fact} Why: {why}" if why else f"- {fact}"


def _shareable(text: str, memory: Memory, project: Project, settings: Settings) -> str:
    text = _ID.sub("", " ".join(redactor.redact(cleaning.plain(text), settings).split()))
    home = os.path.expanduser("~")
    homes = {home, os.path.realpath(home), *(found[0] for place in memory.places if (found := _HOME.match(place)))}
    roots = {project.worktree, project.root, *memory.places[-1:]} - homes
    roots |= {"~" + root[len(home) :] for root in roots for home in homes if root.startswith(home + "/")}
    for folder in sorted((roots | homes) - {"/"}, key=len, reverse=True):
        whole = rf"(?<![\w.]){re.escape(folder)}(?![\w-]|\.\w)"
        if folder in roots:
            text = re.sub(whole + r"/(?=[\w.*])", "", text)
        text = re.sub(whole, "." if folder in roots else "~", text)
    return _ACTIVE.sub(lambda found: found[1] or f"`{found[2]}`", text)
