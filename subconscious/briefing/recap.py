"""Answer "where were we?", "what did we do yesterday?" and "continue where Claude left off" from past sessions.

Every prompt is tried on `is_asked`, so the rest is imported late.
"""

from __future__ import annotations

from subconscious.text import cues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Outline
    from subconscious.briefing.page import Story
    from subconscious.briefing.spots import Spot
    from subconscious.recall.block import Line
    from subconscious.recall.context import Context

_OPENING_CHARS, _SHORT_CHARS = 200, 80
_MOST_SESSIONS = 4
_MOST_QUOTES = 3


def is_asked(prompt: str, number: int) -> bool:
    """Tell whether a prompt, which has this number in its session, asks about past sessions as a whole."""
    looks_back = cues.asks_for_recap(prompt) and (number <= 1 or not cues.CARRYING_ON.is_in(prompt))
    return looks_back or _asks_to_carry_on(prompt, number)


def lines(prompt: str, outlines: list[Outline], here: Spot, context: Context) -> list[Line]:
    """Tell of the sessions that a prompt asks about. A briefing's gist of one isn't enough to carry it on."""
    from subconscious.recall.block import Line

    told = [one for one in outlines if one.session != context.session and (one.task or one.ending)]
    if _asks_to_carry_on(prompt, context.number):
        found = _to_carry_on(prompt, told, here)
    else:
        found = _looking_back(prompt, told, here)
        found = [story for story in found if story.outline.is_cut_off or story.outline.session not in context.shown]
    return [
        Line("recap", story.outline.session[:8], "", story.line(), story.outline.asked, [story.outline.session])
        for story in found
    ]


def _asks_to_carry_on(prompt: str, number: int) -> bool:
    """Later in a session, "continue where you left off" means this one, unless the prompt names a host."""
    opening = prompt[:_OPENING_CHARS]
    if not cues.CARRYING_ON.is_in(opening):
        return False
    names_a_host, is_short = bool(_hosts_in(opening)), len(prompt) <= _SHORT_CHARS
    if cues.LEFT_OFF.is_in(opening):
        return names_a_host or (number <= 1 and is_short)
    return names_a_host and number <= 1 and (is_short or cues.CARRYING_ON.count(opening) > 1)


def _hosts_in(prompt: str) -> list[str]:
    """A host's name within a path or a file's name, as in CLAUDE.md, doesn't count."""
    words = prompt[:_OPENING_CHARS].split()
    text = " ".join(word for word in words if "/" not in word and "." not in word.rstrip(".,:;!?)"))
    return [host for host, names in cues.HOSTS.items() if names.is_in(text)]


def _to_carry_on(prompt: str, outlines: list[Outline], here: Spot) -> list[Story]:
    """Tell all that matters of the last session here, in the host that the prompt names if it has had one."""
    from subconscious.briefing import page, spots

    named = _hosts_in(prompt)
    outlines = [outline for outline in outlines if outline.host in named] or outlines
    closest = spots.closest(outlines, here)
    stories = [page.Story(outline, here, page.TO_CARRY_ON) for outline in (closest or outlines)[:1]]
    for story in stories:
        likeliest = sorted(story.outline.remarks, key=lambda remark: -remark[1])[:_MOST_QUOTES]
        story.is_last_here, story.remarks = bool(closest), {text for text, _ in likeliest}
    return stories


def _looking_back(prompt: str, outlines: list[Outline], here: Spot) -> list[Story]:
    """Tell of the sessions of the time that the prompt names. If there are none, tell where we left off."""
    from subconscious.briefing import page, spots

    start, end = _period(prompt)
    closest = spots.closest(outlines, here)[:1]
    then = [outline for outline in outlines if start <= outline.last < end][:_MOST_SESSIONS]
    chosen = sorted(then, key=here.is_on_another_branch) or closest or outlines[:1]
    stories = [page.Story(outline, here, page.LONG) for outline in chosen]
    for story in stories:
        story.is_last_here = story.outline in closest
    return stories


def _period(prompt: str) -> tuple[str, str]:
    """Find the start and end of the time that a prompt names, by the local clock. Both are empty if it names none."""
    from subconscious import days
    from subconscious.records import timestamp

    today = days.local(timestamp())
    if cues.YESTERDAY.is_in(prompt):
        return days.start(today, -1), days.start(today)
    if cues.LAST_WEEK.is_in(prompt):
        return days.start(today, -14), timestamp()
    return "", ""
