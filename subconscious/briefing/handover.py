"""Choose what a briefing says, within its size."""

from __future__ import annotations

import time

from subconscious import files
from subconscious.briefing import materials, page, spots
from subconscious.briefing.page import Detail, Page, Story
from subconscious.recall import block
from subconscious.records import clip, timestamp
from subconscious.store import sessions, staging
from subconscious.text import sentences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Fact, Materials, Outline
    from subconscious.settings import Settings

_COUNT_CHARS = 60  # kept free for the line that counts what didn't fit
_TRAPS_FLOOR, _TODOS_FLOOR, _LAST_SESSION_FLOOR, _UNFINISHED_FLOOR, _LATEST_FLOOR = 0.09, 0.08, 0.12, 0.35, 0.08
"""The shares of a page that these get however many rules there are. Rules get the rest before anything else does."""
_SESSIONS_SHARE = 0.2  # A model's memories leave this share of the page for other sessions.
_DETAILS = (page.TO_CARRY_ON, page.LONG, page.MEDIUM, page.SHORT)
_OTHER_SESSIONS = 3
_FRESH_S = 3 * 86400  # An unfinished turn that is older has probably been given up.
_MOST_TRAPS = 3
_COMMANDS_CHARS = 220
_REMARKS_FADE = 0.5
_QUOTE_OVERHEAD = 100
_LEAST_WORTH = 0.1
_MOST_QUOTES = 9  # of one session
_LEAST_REPEATED_CHARS = 25  # A shorter sentence may well be said twice.
_HEADINGS = {"preference": page.PREFERENCES, "todo": page.TODOS}


class Handover:
    """One briefing. `ids` are of what was given in full."""

    def __init__(self, found: Materials, limit: int) -> None:
        self.page, self.ids = Page(limit), list[str]()
        self.sessions: set[str] = set()  # that it tells of or quotes
        self._found, self._limit = found, limit
        self._waiting = materials.in_order(found.facts)
        self._disputed = staging.read().disputed if found.facts else []
        self._stories: list[Story] = []  # by age
        self._spare = _COUNT_CHARS if found.facts else 0

    def at_start(self, session: str, worktree: str, branch: str = "", folder: str = "") -> None:
        here = spots.Spot(worktree, branch, folder)
        outlines = [outline for outline in self._found.outlines if outline.session != session]
        self._stories = [Story(outline, here) for outline in outlines]
        told = [outline for outline in outlines if outline.task or outline.ending]
        closest = spots.closest(told, here)
        ages = list(map(outlines.index, dict.fromkeys([*closest, *told])))
        last, others = ages[:1], ages[1 : 1 + _OTHER_SESSIONS]

        for age in last:
            self._tell_last(age, is_here=outlines[age] in closest)
        if others and outlines[ages[0]] is not told[0]:  # The latest work went on at another spot.
            self._tell(outlines.index(told[0]), page.SHORT, self._beyond(_LATEST_FLOOR))
        self._add_traps(self._beyond(_TRAPS_FLOOR))
        self._add_facts(materials.REMEMBERED, materials.PROPOSED, leaving=self._beyond(_TODOS_FLOOR), only="todo")
        self._add_facts(materials.LEADING_RULE, materials.RULE)

        for age in last:
            if self._stories[age].detail not in (page.TO_CARRY_ON, page.LONG):
                self._tell(age, page.LONG)
        self._add_traps()
        self._add_facts(materials.REMEMBERED)
        self._add_facts(materials.PROPOSED, leaving=int(_SESSIONS_SHARE * self._limit) if others else 0)
        for age in others:
            self._tell(age, page.MEDIUM)
        self._add_commands(self._found.commands, _COMMANDS_CHARS)
        self._add_facts(materials.PROMOTED)
        self._add_remarks(page.SESSIONS, _MOST_QUOTES)
        self._add_facts(materials.PROPOSED)
        self._count_the_rest()

    def after_compaction(self, own: Outline | None) -> None:
        """Give what a summary tends to lose: the rules, the user's corrections, and the commands that worked."""
        self._add_traps(self._beyond(_TRAPS_FLOOR))
        floor = int(_LAST_SESSION_FLOOR * self._limit) if own else 0
        self._add_facts(materials.LEADING_RULE, materials.RULE, leaving=floor)
        self._add_traps()
        if own:
            self._stories = [Story(own, spots.of_outline(own))]
            self._add_commands(own.commands, 2 * _COMMANDS_CHARS)
            self._add_remarks(page.THIS_SESSION, len(own.remarks))
        self._add_facts(materials.LEADING_RULE, materials.RULE, materials.PROMOTED)
        self._add_facts(materials.REMEMBERED, leaving=2 * self._limit // 3)  # The summary has these.
        self._count_the_rest()

    def for_subagent(self) -> None:
        self._waiting = [fact for fact in self._waiting if fact.type == "preference"]
        self._add_traps(self._beyond(_TRAPS_FLOOR))
        self._add_facts(materials.LEADING_RULE, materials.RULE)
        self._add_traps()
        self._add_facts(materials.PROMOTED)
        self._count_the_rest(further=False)

    def rules_left(self) -> list[str]:
        """List the rules that didn't fit, as many as fill half a page. They come when the agent's work begins."""
        ids, room = [], self._limit // 2
        for fact in self._waiting if self.ids else ():
            if fact.rank <= materials.RULE and (size := len(fact.id + fact.text)) <= room:
                ids.append(fact.id)
                room -= size
        return ids

    def _beyond(self, share: float) -> int:
        """Give the room that is left once a share of the page is used."""
        return max(0, self.page.room - self._spare - int(share * self._limit))

    def _add_facts(self, *ranks: int, leaving: int = 0, only: str = "") -> None:
        """Add the waiting memories of these ranks, or `only` those of one type, each whole or not at all."""
        left = []
        for fact in self._waiting:
            is_wanted = fact.rank in ranks and only in ("", fact.type)
            if not (is_wanted and self._add_fact(fact, leaving + self._spare)):
                left.append(fact)
        self._waiting = left

    def _add_fact(self, fact: Fact, leaving: int) -> bool:
        """Add a memory if it fits, and tell whether it is dealt with. One whose file has changed needs no telling."""
        if len(fact.text) > self.page.room - leaving:
            return False
        if files.stamp(fact.source) != fact.stamp:
            return True
        heading = page.PROMOTED if fact.rank == materials.PROMOTED else _HEADINGS.get(fact.type, page.MEMORIES)
        # A page holds two more rules for the room that their ids would take.
        label = {page.PREFERENCES: [], page.TODOS: [fact.id]}.get(heading, [fact.type, fact.id])
        label += [f"told {fact.told} times"] if fact.told > 1 else []
        label += [block.DISPUTED] if fact.id in self._disputed else []
        line = f"- [{', '.join(label)}] {fact.text}" if label else f"- {fact.text}"
        if not self.page.put(heading, len(self.ids), line, leaving=leaving):
            return False
        self.ids += [fact.id, *fact.turns]
        return True

    def _add_traps(self, leaving: int = 0) -> None:
        leaving += self._spare
        for position, trap in enumerate(self._found.traps[:_MOST_TRAPS]):
            if trap.id not in self.ids and self.page.put(page.TRAPS, position, f"- {trap.text}", leaving=leaving):
                self.ids.append(trap.id)

    def _add_commands(self, commands: list[str], most_chars: int) -> None:
        chosen: list[str] = []
        for command in commands:
            line = page.command_line([*chosen, command])
            fits = len(line) <= most_chars
            if fits and self.page.put(page.COMMANDS, 0, line, leaving=self._spare):
                chosen.append(command)

    def _tell_last(self, age: int, is_here: bool) -> None:
        """Tell of the last session within its floor. One that has just broken off gets enough to be carried on."""
        story = self._stories[age]
        story.is_last_here, outline = is_here, story.outline
        is_fresh = outline.last > timestamp(time.time() - _FRESH_S)
        if outline.is_cut_off and is_fresh and not story.here.is_on_another_branch(outline):
            self._tell(age, page.TO_CARRY_ON, self._beyond(_UNFINISHED_FLOOR))
        else:
            self._tell(age, page.LONG, self._beyond(_LAST_SESSION_FLOOR))

    def _tell(self, age: int, most: Detail, leaving: int = 0) -> None:
        """Tell what a session was asked and how it ended, in as much detail as there is room for."""
        outline = self._stories[age].outline
        summary = sessions.Summary.read(outline.session)
        for detail in _DETAILS[_DETAILS.index(most) :]:
            story = self._stories[age].copy()
            story.detail = detail
            story.summary = clip(summary.text, detail.ending) if summary.until >= outline.last else ""
            if self._show(page.SESSIONS, age, story, leaving):
                if len(outline.ending) <= detail.ending:
                    self.ids += [outline.session] if story.summary else [*outline.told_whole, outline.session]
                return

    def _add_remarks(self, heading: str, most: int) -> None:
        """Quote the remarks likeliest to matter for the room that they take. Older ones need more to be chosen."""
        ranked = [
            (worth / (1 + _REMARKS_FADE * age) / (len(text) + _QUOTE_OVERHEAD), age, text)
            for age, story in enumerate(self._stories)
            for text, worth in story.outline.remarks
            if worth >= _LEAST_WORTH
        ]
        last_words = [story.outline.last_words for story in self._stories if story.detail and story.detail.last_words]
        quoted = {sentence for words in last_words for sentence in sentences.split(words)}
        for _, age, text in sorted(ranked, key=lambda row: -row[0]):
            story = self._stories[age]
            if len(text) >= self.page.room - self._spare or len(story.remarks) >= most:
                continue
            said = {sentence for sentence in sentences.split(text) if len(sentence) >= _LEAST_REPEATED_CHARS}
            if quoted.isdisjoint(said):  # A footer that many prompts share is quoted once.
                story = story.copy()
                story.remarks.add(text)
                if self._show(heading, age, story):
                    quoted |= said

    def _show(self, heading: str, age: int, story: Story, leaving: int = 0) -> bool:
        fits = self.page.put(heading, -1 if story.is_last_here else age, story.line(), leaving=leaving + self._spare)
        if fits:
            self._stories[age] = story
            self.sessions.add(story.outline.session)
        return fits

    def _count_the_rest(self, *, further: bool = True) -> None:
        number = len(self._waiting) + (self._found.further_facts if further else 0)
        if number:
            among = ", preferences among them" if any(fact.rank <= materials.RULE for fact in self._waiting) else ""
            self.page.add_footer(f"{number} more{among}: `subconscious memories`")


def size(settings: Settings) -> int:
    return min(settings.briefing_chars, settings.max_chars, block.HOST_CAP)
