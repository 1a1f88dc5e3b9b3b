"""Answer "where were we?" and "what did we do yesterday?" from the outlines of past sessions."""

from __future__ import annotations

import time

from subconscious.briefing.page import Story
from subconscious.records import timestamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Outline

_LONGEST_PROMPT = 120
_MOST_SESSIONS = 4
_ASKING = (
    "where were we", "where was i", "where did we leave", "where did we stop", "where did i leave", "where did we get",
    "we left off", "i left off", "what did we do", "what did i do", "what did you do yesterday", "what were we doing",
    "what was i doing", "what were we working", "what was i working", "what did we work on", "what have we been",
    "what did we get done", "catch me up", "recap the last", "recap our last", "recap yesterday",
    "wo waren wir", "was haben wir gestern", "où en étions", "où on en était", "dónde nos quedamos", "qué hicimos",
    "onde paramos", "onde estávamos", "на чём мы остановились", "на чем мы остановились", "что мы делали",
    "どこまでやった", "どこまで進", "前回の続き", "昨日何を", "昨日は何",
    "前回何を", "做到哪", "昨天做了", "上次做了", "어디까지 했",
)  # fmt: skip
_ABOUT_SOMETHING = (" about ", " to ", " for ", " with the ", " when ", " wrong")
_YESTERDAY = ("yesterday", "gestern", "hier ", "ayer", "ontem", "вчера", "昨日", "昨天", "어제")
_LAST_WEEK = ("last week", "this week", "letzte woche", "先週", "上周")


def is_asked_for(prompt: str) -> bool:
    """ "What did we do about the timeouts?" is a question for search."""
    text = prompt.lower() if len(prompt) <= _LONGEST_PROMPT else ""
    rests = [text.partition(words)[2] for words in _ASKING if words in text]
    return any(not rest.startswith(_ABOUT_SOMETHING) for rest in rests)


def stories(prompt: str, outlines: list[Outline], worktree: str) -> list[Story]:
    """Of the time that the prompt names, if anything was done then; otherwise the last ones, starting here."""
    told = [outline for outline in outlines if outline.ending]
    start, end = _period(prompt.lower())
    then = [outline for outline in told if start <= outline.last < end]
    here = [outline for outline in told if outline.worktree == worktree]
    chosen = then[:_MOST_SESSIONS] or list(dict.fromkeys([*here[:1], *told]))[:2]
    return [_story(outline, age) for age, outline in enumerate(chosen)]


def _story(outline: Outline, age: int) -> Story:
    story = Story(outline, age)
    story.in_full, story.edited, story.ending = True, outline.edited, outline.ending
    return story


def _period(prompt: str) -> tuple[str, str]:
    """By the local clock. Empty if the prompt names none."""
    midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))
    if any(word in prompt for word in _YESTERDAY):
        return timestamp(midnight - 86400), timestamp(midnight)
    if any(words in prompt for words in _LAST_WEEK):
        return timestamp(midnight - 14 * 86400), timestamp()
    return "", ""
