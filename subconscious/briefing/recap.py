"""Answer "where were we?" and "what did we do yesterday?" from the outlines of past sessions."""

from __future__ import annotations

import time

from subconscious.briefing.page import Story
from subconscious.records import timestamp
from subconscious.text import cues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Outline

_MOST_SESSIONS = 4


def stories(prompt: str, outlines: list[Outline], worktree: str) -> list[Story]:
    """Tell of the sessions of the time that the prompt names, or if there are none, of the last, starting here."""
    told = [outline for outline in outlines if outline.ending]
    start, end = _period(prompt)
    then = [outline for outline in told if start <= outline.last < end]
    here = [outline for outline in told if outline.worktree == worktree]
    chosen = then[:_MOST_SESSIONS] or list(dict.fromkeys([*here[:1], *told]))[:2]
    return [_story(outline, age) for age, outline in enumerate(chosen)]


def _story(outline: Outline, age: int) -> Story:
    story = Story(outline, age)
    story.in_full, story.edited, story.ending = True, outline.edited, outline.ending
    return story


def _period(prompt: str) -> tuple[str, str]:
    """Find the start and end of the time that a prompt names, by the local clock. Both are empty if it names none."""
    midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))
    if cues.YESTERDAY.is_in(prompt):
        return timestamp(midnight - 86400), timestamp(midnight)
    if cues.LAST_WEEK.is_in(prompt):
        return timestamp(midnight - 14 * 86400), timestamp()
    return "", ""
