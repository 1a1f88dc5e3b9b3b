"""Show proposed memories, rules first, and let the user choose among them a screen at a time."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from typing import Literal

import typer

from subconscious.analysis import merge
from subconscious.cli import output
from subconscious.records import Problem, clip, count
from subconscious.store import memories, workspaces
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Workspace

SCREEN = 20  # proposals at most
_ORDER = ("preference", "pattern", "decision", "learning", "todo")
_KEYS = """Enter: keep these   2 4-6: drop those, keep the others   ?3: quote   e3: edit
k or d, with numbers or a type: keep or drop   a: keep all   q: rest for later"""
_COMMAND = re.compile(r"(?:(k|keep|d|drop|e|edit)(?![^\W\d])|(\?))?\s*(.*)", re.S)
_VERDICTS = {
    workspaces.DONE_WITH: ("retire, done", "shown by"),
    workspaces.OVERTURNED: ("retire, overturned", "by"),
    workspaces.CONFLICT: ("retire, in conflict", "with the later"),
    workspaces.ASIDE: ("take out of the briefing", ""),
}

Fate = Literal["open", "kept", "dropped", "later"]


@dataclass(eq=False)
class _Proposal:
    number: int
    memory: Memory
    space: Workspace
    fate: Fate = "open"
    is_shown: bool = False
    is_broken: bool = False  # by an edit

    @property
    def is_verdict(self) -> bool:
        return self.space.is_verdict(self.memory)


class Review:
    """A review of the `spaces` that can be read. A proposal that another replaces is shown under that one.

    It shares that one's fate, but comes up by itself if that one is dropped.
    """

    def __init__(self, spaces: list[Workspace]) -> None:
        self.spaces, found = [], []
        for space in spaces:
            try:
                found += [_Proposal(0, memory, space) for memory in merge.standing(space)]
                self.spaces.append(space)
            except Problem as problem:
                output.warn(str(problem))
        self._all = sorted(found, key=_place)
        self._replacers: dict[str, list[_Proposal]] = {}
        for proposal in self._all:
            for name in proposal.memory.supersedes if proposal.memory.type != workspaces.ASIDE else ():
                self._replacers.setdefault(name, []).append(proposal)
        self._has_several_projects = len({space.places[-1] for space in spaces}) > 1
        self._all.sort(key=self._is_replaced)
        for number, proposal in enumerate(self._all, 1):
            proposal.number = number

    def open(self) -> list[_Proposal]:
        return [proposal for proposal in self._all if proposal.fate == "open" and not self._is_replaced(proposal)]

    def left(self) -> int:
        """Count what the next review will list, which leaves out the proposals that those replace."""
        return sum(proposal.fate == "later" for proposal in self._all)

    def _is_replaced(self, proposal: _Proposal) -> bool:
        replacers = self._replacers.get(proposal.memory.id, ())
        return bool(proposal.memory.superseded_by) or any(other.fate != "dropped" for other in replacers)

    def _with_replaced(self, proposals: list[_Proposal]) -> list[_Proposal]:
        """List these proposals and the open ones that they replace, however indirectly, which share their fate."""
        found = list(proposals)
        for proposal in found:  # This also goes through those that it adds.
            for name in proposal.memory.supersedes:
                found += [one for one in self._all if one.memory.id == name and one.fate == "open" and one not in found]
        return found

    def keep_all(self, *, in_full: bool) -> merge.Choice:
        for proposal in self.open():
            self._show(proposal, in_full=in_full)
        return self._choice()

    def ask(self) -> merge.Choice:
        output.say(f"{count(len(self.open()), 'proposal')}. Ctrl-C changes nothing.", bold=True)
        while waiting := self.open():
            screen = self._show_screen(waiting)
            output.say(
                f"{len(waiting) - len(screen)} more after these. " * (waiting != screen) + "\n" + _KEYS, dim=True
            )
            while any(proposal.fate == "open" for proposal in screen):
                try:
                    self._obey(typer.prompt("Your choice", "", show_default=False).strip().lower(), screen)
                except Problem as problem:
                    output.warn(str(problem))
        return self._choice()

    def _choice(self) -> merge.Choice:
        later = self._with_replaced([proposal for proposal in self._all if proposal.fate == "later"])
        return merge.Choice(
            {proposal.memory.path for proposal in self._all if proposal.fate == "dropped"},
            {proposal.memory.path for proposal in later},
            {proposal.memory.path for proposal in self._all if proposal.is_shown},
        )

    def _show_screen(self, waiting: list[_Proposal]) -> list[_Proposal]:
        room, screen = shutil.get_terminal_size().lines - 4, list[_Proposal]()
        for proposal in waiting[:SCREEN]:
            room -= len(self._lines(proposal, in_full=False))
            if screen and room < 0:
                break
            screen.append(proposal)
            self._show(proposal, in_full=False)
        return screen

    def _obey(self, typed: str, screen: list[_Proposal]) -> None:
        if typed in ("a", "all"):
            return _settle(self.open(), "kept")
        if typed in ("q", "quit"):
            return _settle(self.open(), "later")
        letters, mark, rest = parts.groups("") if (parts := _COMMAND.fullmatch(typed)) else ("", "", typed)
        verb = letters[:1] or mark
        named = self._named(rest, with_types=bool(verb))
        if verb and not named:
            raise Problem(f"Give {verb} a number, a range such as 1-3, or a type.")
        if verb in ("k", "d"):
            _settle(named, "kept" if verb == "k" else "dropped")
            output.say(f"{'Kept' if verb == 'k' else 'Dropped'} {len(named)}; {len(self.open())} to go.", dim=True)
        elif verb:
            for proposal in named:
                if verb == "?" or _edit(proposal):
                    self._show(proposal, in_full=True)
        else:
            _settle([proposal for proposal in screen if proposal.fate == "open" and proposal not in named], "kept")
            _settle(named, "dropped")

    def _named(self, typed: str, *, with_types: bool) -> list[_Proposal]:
        """Read numbers, ranges and types. A type stands for all of its proposals that are still open."""
        named, total = [], len(self._all)
        for word in typed.replace(",", " ").split():
            span = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word)
            of_type = [one for one in self.open() if with_types and one.memory.type in (word, word.removesuffix("s"))]
            if span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= total:
                named += self._all[int(span[1]) - 1 : int(span[2] or span[1])]
            elif of_type:
                named += of_type
            else:
                types = ", ".join(dict.fromkeys(proposal.memory.type for proposal in self.open()))
                raise Problem(f"Give numbers from 1 to {total}, a range such as 1-{total}, or after k or d: {types}.")
        return named

    def _show(self, proposal: _Proposal, *, in_full: bool) -> None:
        proposal.is_shown = True
        first, *rest = self._lines(proposal, in_full=in_full)
        output.say(first, bold=proposal.memory.is_global)
        for line in rest:
            output.say(line, dim=in_full, color=None if in_full else "yellow")

    def _lines(self, proposal: _Proposal, *, in_full: bool) -> list[str]:
        """Write a proposal's line. What it would hold or replace is never left out, and a hold is never cut."""
        memory, space = proposal.memory, proposal.space
        width = shutil.get_terminal_size().columns - 6 if sys.stdout.isatty() and not in_full else memories.MAX_CHARS
        marks, details = [memory.type], []
        if proposal.is_verdict:
            marks[0], evidence = _VERDICTS[memory.type]
            details.append((evidence, memory.why))
        else:
            names = dict.fromkeys(name for one in self._with_replaced([proposal]) for name in one.memory.supersedes)
            details += [(f"supersedes {name}", _text_of(name)) for name in names]
            if in_full:
                details += [("why", memory.why), ("quote", memory.quote), ("when", " | ".join(memory.when))]
        if memory.is_global:
            marks.append("global: every project")
        elif self._has_several_projects or in_full:
            marks.append(os.path.basename(space.places[-1]) if self._has_several_projects else "this project")
        marks += [f"told {memory.told} times"] * (memory.told > 1) + ["not briefed"] * (in_full and not memory.brief)
        details += [("from", f"{space.id}, in {space.places[0]}")] * in_full
        lines = [f"{proposal.number:3}. " + clip(f"[{', '.join(marks)}] {memory.text}", width)]
        lines += [f"     holds once a turn, before: {clip(command, memories.MAX_CHARS)}" for command in memory.before]
        return lines + ["     " + clip(f"{label}: {text}", width) for label, text in details if text]


def _place(proposal: _Proposal) -> tuple[object, ...]:
    memory = proposal.memory
    rank = _ORDER.index(memory.type) if memory.type in _ORDER else len(_ORDER)
    return proposal.is_verdict, rank, memory.type, proposal.space.places[-1], -memory.told, memory.date, memory.text


def _text_of(name: str) -> str:
    return old.text if (old := merge.find(name)) else "(deleted)"


def _settle(proposals: list[_Proposal], fate: Fate) -> None:
    if broken := [proposal.number for proposal in proposals if proposal.is_broken and fate != "dropped"]:
        raise Problem(f"Number {broken[0]} can't be read. Edit it again, or drop it.")
    for proposal in proposals:
        proposal.fate = fate


def _edit(proposal: _Proposal) -> bool:
    """Open a proposal in the editor, and tell whether its file can still be read."""
    if proposal.is_verdict:
        raise Problem(f"Number {proposal.number} adds no memory, so it can only be kept or dropped.")
    editor, path = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi", proposal.memory.path
    if subprocess.run(f"{editor} {shlex.quote(path)}", shell=True).returncode:  # As git runs it.
        output.warn(f"The editor ({editor}) failed. Set EDITOR, or edit {path} yourself.")
    try:
        proposal.memory, proposal.is_broken = memories.read(path), False
    except Problem as problem:
        output.warn(str(problem))
        proposal.is_broken, proposal.fate = True, "open"
    return not proposal.is_broken
