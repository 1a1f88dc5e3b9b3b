"""What a prompt gets without a model. The prompt hook, `why`, `replay` and the benchmarks all call `for_prompt`.

What few prompts need is imported late.
"""

from __future__ import annotations

import os

from subconscious.briefing import recap
from subconscious.index import layout
from subconscious.index.reader import Reader
from subconscious.recall import block, excerpts, selection
from subconscious.recall.context import shown_as
from subconscious.store import projects, scope
from subconscious.text import scripts, wrappers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Outline
    from subconscious.index.passage import Passage
    from subconscious.recall.context import Context
    from subconscious.records import Turn
    from subconscious.settings import Settings

_TOO_SHORT = "the prompt is shorter than min_chars"


class Knowledge:
    """What a project knows now. Each part is read only if a prompt needs it."""

    def __init__(self, settings: Settings, project: projects.Project, reader: Reader | None = None) -> None:
        self.settings, self.project, self._reader = settings, project, reader

    def reader(self) -> Reader:
        self._reader = self._reader or Reader(self.settings, scope.Scope(self.settings, self.project))
        return self._reader

    def is_stale(self) -> bool:
        """Tell whether a search met a note or memory that has changed since it was indexed."""
        return bool(self._reader and self._reader.stale)

    def outlines(self) -> list[Outline]:
        from subconscious.briefing import materials

        return materials.read(self.settings, self.project).outlines

    def branch(self) -> str:
        return projects.branch(self.project)


class Recalled:
    """The lines that a prompt gets, most urgent first. `reason` and the scored `candidates` are for `why`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.lines: list[block.Line] = []
        self.candidates: list[tuple[str, float]] = []


def for_prompt(prompt: str, history: list[Turn], context: Context, known: Knowledge) -> Recalled:
    """Find the memories that the prompt triggers, and a recap or the passages that match. Most prompts get nothing.

    `history` has the messages before the prompt. A damaged index raises `layout.Unusable`.
    """
    typed = wrappers.strip(prompt)
    refusal = why_not(prompt, history, context, known.settings)
    found = Recalled(refusal)
    if not refusal or (refusal == _TOO_SHORT and known.settings.mode == "every"):  # "push" names an action.
        found.lines = _triggered(typed, context, known)
    if refusal:
        return found
    context.has_recalled = True
    if recap.is_asked(typed, context.number):
        found.reason = "the prompt asks about past sessions, which their outlines answer"
        found.lines += _recap(typed, context, known)
        return found
    in_context = [turn for turn in history if turn.time >= context.since]
    chosen = selection.select(known.reader(), typed, in_context, context)
    triggered = {line.id for line in found.lines}
    found.reason, found.candidates = chosen.reason, chosen.candidates
    if chosen.talks:
        from subconscious.recall import decisions

        found.lines.append(decisions.line(chosen.talks, known.branch()))
    found.lines += _labelled([(item, text) for item, text in chosen.items if item.id not in triggered], known)
    return found


def why_not(prompt: str, history: list[Turn], context: Context, settings: Settings) -> str:
    """Name the setting that keeps this prompt from being searched for, if any does."""
    if is_too_short(wrappers.strip(prompt), settings):
        return _TOO_SHORT
    if max(len(history) + 1, 2 * context.number - 1) < settings.min_messages:
        return "the session has fewer than min_messages"
    if settings.mode == "first" and context.has_recalled:
        return "mode = first, and this session has had its recall"
    return ""


def is_too_short(typed: str, settings: Settings) -> bool:
    return scripts.letters(typed.strip(), settings.min_chars) < settings.min_chars


def note(found: Recalled, context: Context, settings: Settings) -> str:
    """Write the note as the hook does when no model has left mail. What it holds counts as shown from then on."""
    out = block.Block(min(settings.max_chars, block.HOST_CAP))
    for line in out.add_lines(found.lines):
        context.note_shown(line.shown_as)
    return out.text()


def _triggered(typed: str, context: Context, known: Knowledge) -> list[block.Line]:
    folders = layout.folders_of(known.settings, known.project)
    if not any(os.path.exists(layout.triggers_file(folder)) for folder in folders):
        return []
    from subconscious.recall import triggered

    ids = triggered.requested(typed, context, folders, known.project.worktree)
    return triggered.lines(ids, known.reader()) if ids else []


def _recap(typed: str, context: Context, known: Knowledge) -> list[block.Line]:
    from subconscious.briefing.spots import Spot

    here = Spot(known.project.worktree, known.branch(), known.project.folder)
    return recap.lines(typed, known.outlines(), here, context)


def _labelled(items: list[tuple[Passage, str]], known: Knowledge) -> list[block.Line]:
    if not items:
        return []
    from subconscious.store import staging

    branch = known.branch() if any(item.branch for item, _ in items) else ""
    disputed = staging.read().disputed if any(item.kind == "memory" for item, _ in items) else []
    found = []
    for item, text in items:
        label = block.label(item, branch, item.id in disputed)
        if item.kind != "note" and item.time > items[0][0].time and item.source != items[0][0].source:
            label = f"later: {label}"  # It may have changed what the first one says.
        found.append(block.Line("match", item.id, label, text, excerpts.headline(item, text), shown_as(item)))
        found[-1].may_cut = item.kind != "memory"
    return found
