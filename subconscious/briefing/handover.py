"""Choose what a briefing says, within its size."""

from __future__ import annotations

from subconscious import files
from subconscious.briefing import materials, page
from subconscious.briefing.page import Page, Story
from subconscious.recall import block
from subconscious.records import clip
from subconscious.store import sessions, staging
from subconscious.text import sentences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Fact, Materials, Outline
    from subconscious.settings import Settings

_COUNT_CHARS = 60  # kept free for the line that counts what didn't fit
_ENDING_CHARS = (330, 170, 130)  # of the last few sessions
_FILES = (5, 3, 2)
_LAST_SESSION_CHARS = 350  # Memories leave this much for it.
_SESSIONS_SHARE = 0.3  # A model's memories leave this share of the page for sessions.
_MOST_TRAPS = 3
_COMMANDS_CHARS = 220
_REMARKS_FADE = 0.5
_QUOTE_OVERHEAD = 100
_LEAST_WORTH = 0.05
_MOST_QUOTES = 9  # of one session
_SUMMARY_CHARS = 400
_LEAST_REPEATED_CHARS = 25  # A shorter sentence may well be said twice.


class Handover:
    """One briefing. `ids` are of what was given in full."""

    def __init__(self, found: Materials, limit: int) -> None:
        self.page, self.ids = Page(limit), list[str]()
        self.sessions: set[str] = set()  # that it tells of or quotes
        self._found, self._limit = found, limit
        self._waiting = materials.in_order(found.facts)
        self._disputed = staging.read().disputed if found.facts else []
        self._stories: dict[int, Story] = {}
        self._spare = _COUNT_CHARS if found.facts else 0

    def at_start(self, session: str, worktree: str) -> None:
        outlines = [outline for outline in self._found.outlines if outline.session != session]
        stories = [Story(outline, age) for age, outline in enumerate(outlines)]
        self._stories = dict(enumerate(stories))
        recent = _recent(stories, worktree)
        self._add_facts(materials.PREFERENCE, leaving=0)
        self._add_facts(materials.REMEMBERED, leaving=_LAST_SESSION_CHARS if recent else 0)
        self._add_traps()
        self._add_facts(materials.PROPOSED, leaving=int(_SESSIONS_SHARE * self._limit) if recent else 0)
        for rank, age in enumerate(recent):
            self._tell(age, rank)
        self._add_commands(self._found.commands, _COMMANDS_CHARS)
        self._add_remarks(page.SESSIONS, _MOST_QUOTES)
        self._add_facts(materials.PROPOSED, leaving=0)
        self._count_the_rest()

    def after_compaction(self, own: Outline | None) -> None:
        """Give what a summary tends to lose: the user's corrections, and the commands that worked."""
        self._add_facts(materials.PREFERENCE, leaving=_LAST_SESSION_CHARS if own else 0)
        self._add_traps()
        if own:
            self._stories = {0: Story(own, 0)}
            self._add_commands(own.commands, 2 * _COMMANDS_CHARS)
            self._add_remarks(page.THIS_SESSION, len(own.remarks))
        self._add_facts(materials.PREFERENCE, leaving=0)
        self._add_facts(materials.REMEMBERED, leaving=2 * self._limit // 3)  # The summary has what mattered of these.
        self._count_the_rest()

    def for_subagent(self) -> None:
        self._waiting = [fact for fact in self._waiting if fact.rank <= materials.PREFERENCE]
        self._add_facts(materials.PREFERENCE, leaving=0)
        self._add_traps()
        self._count_the_rest(further=False)

    def _add_facts(self, up_to_rank: int, leaving: int) -> None:
        """Add the waiting memories up to a rank, each whole or not at all."""
        left = []
        for fact in self._waiting:
            if fact.rank > up_to_rank or not self._add_fact(fact, leaving + self._spare):
                left.append(fact)
        self._waiting = left

    def _add_fact(self, fact: Fact, leaving: int) -> bool:
        """Add a memory if it fits, and tell whether it is dealt with. One whose file has changed needs no telling."""
        if len(fact.text) > self.page.room - leaving:
            return False
        if files.stamp(fact.source) != fact.stamp:
            return True
        is_preference = fact.rank <= materials.PREFERENCE
        label = fact.id if is_preference else f"{fact.type}, {fact.id}"
        if fact.id in self._disputed:
            label += f", {block.DISPUTED}"
        heading = page.PREFERENCES if is_preference else page.MEMORIES
        if not self.page.put(heading, len(self.ids), f"- [{label}] {fact.text}", leaving=leaving):
            return False
        self.ids += [fact.id, *fact.turns]
        return True

    def _add_traps(self) -> None:
        for position, (name, text) in enumerate(self._found.traps[:_MOST_TRAPS]):
            if self.page.put(page.TRAPS, position, f"- {text}", leaving=self._spare):
                self.ids.append(name)

    def _add_commands(self, commands: list[str], most_chars: int) -> None:
        chosen: list[str] = []
        for command in commands:
            line = page.command_line([*chosen, command])
            fits = len(line) <= most_chars
            if fits and self.page.put(page.COMMANDS, 0, line, leaving=self._spare):
                chosen.append(command)

    def _tell(self, age: int, rank: int) -> None:
        """Tell what a session was asked and how it ended, at length if there is room."""
        for chars, most_files in ((_ENDING_CHARS[rank], _FILES[rank]), (_ENDING_CHARS[-1], 0)):
            story = self._stories[age].copy()
            story.in_full, story.edited = True, story.outline.edited[:most_files]
            story.ending = clip(story.outline.ending, chars)
            summary = sessions.Summary.read(story.outline.session)
            if summary.until >= story.outline.last:
                story.summary = clip(summary.text, _SUMMARY_CHARS if chars == _ENDING_CHARS[0] else 2 * chars)
            if self._show(page.SESSIONS, story):
                if story.ending == story.outline.ending and not story.summary:
                    self.ids += story.outline.told_whole
                self.ids += [story.outline.session] if story.ending == story.outline.ending else []
                return

    def _add_remarks(self, heading: str, most: int) -> None:
        """Quote the remarks likeliest to matter for the room that they take. Older ones need more to be chosen."""
        ranked = [
            (worth / (1 + _REMARKS_FADE * age) / (len(text) + _QUOTE_OVERHEAD), age, text)
            for age, story in self._stories.items()
            for text, worth in story.outline.remarks
            if worth >= _LEAST_WORTH
        ]
        quoted: set[str] = set()
        for _, age, text in sorted(ranked, key=lambda row: -row[0]):
            story = self._stories[age]
            if len(text) >= self.page.room - self._spare or len(story.remarks) >= most:
                continue
            said = {sentence for sentence in sentences.split(text) if len(sentence) >= _LEAST_REPEATED_CHARS}
            if quoted.isdisjoint(said):  # A footer that many prompts share is quoted once.
                story = story.copy()
                story.remarks.add(text)
                if self._show(heading, story):
                    quoted |= said

    def _show(self, heading: str, story: Story) -> bool:
        fits = self.page.put(heading, story.age, story.line(), leaving=self._spare)
        if fits:
            self._stories[story.age] = story
            self.sessions.add(story.outline.session)
        return fits

    def _count_the_rest(self, *, further: bool = True) -> None:
        number = len(self._waiting) + (self._found.further_facts if further else 0)
        if number:
            among = (
                ", preferences among them" if any(fact.rank <= materials.PREFERENCE for fact in self._waiting) else ""
            )
            self.page.add_footer(f"{number} more{among}: `subconscious memories`")


def size(settings: Settings) -> int:
    return min(settings.briefing_chars, settings.max_chars, block.HOST_CAP)


def _recent(stories: list[Story], worktree: str) -> list[int]:
    """List the ages of the sessions to tell of. The last one in this very worktree matters most."""
    here = [story.age for story in stories if story.outline.worktree == worktree and story.outline.ending]
    return list(dict.fromkeys([*here[:1], *range(len(stories))]))[: len(_ENDING_CHARS)]
