"""Put together what one prompt or tool result gets: the critic's flag, the model's note, then what recall adds."""

from __future__ import annotations

from subconscious import log
from subconscious.recall import block
from subconscious.records import Answer, clip, count
from subconscious.store import projects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store import mailbox
    from subconscious.store.sessions import Prompts

_HEADLINE_CHARS = 90
_SAME_FACT = 0.7  # of the shorter text's terms
_TOO_LATE = "This came after your earlier reply. Check that reply against it: "


class Delivery:
    """A delivery's `ids` are the sources that it used, and `mail` names the letters that it took."""

    def __init__(self, event: Event, settings: Settings, project: projects.Project, prompts: Prompts) -> None:
        self._event, self._settings, self._project, self._prompts = event, settings, project, prompts
        # pi hands over the briefing with the first prompt, and the cap is on all that one prompt gets.
        self.block = block.Block(min(settings.max_chars, block.HOST_CAP) - prompts.briefed, brief=bool(event.tool))
        prompts.briefed = 0
        self.ids: list[str] = []
        self.mail: list[str] = []
        self._answer = Answer()
        self._headlines: list[str] = []
        self._note: mailbox.Note | None = None

    def add_mail(self, box: mailbox.Mailbox) -> None:
        from subconscious.store import mailbox  # Without a model there is none.

        if self._settings.critic.enabled:
            self._answer.flag_file = box.path(mailbox.Flag.FILE)
        if flag := box.take(mailbox.Flag):
            self._add_flag(flag)
        if note := box.take(mailbox.Note):
            self._add_note(note)

    def add_lines(self, lines: list[block.Line]) -> None:
        """Add what recall found, as far as it fits and the model's note has not said it."""
        news = [line for line in lines if not (line.kind == "match" and self._note and _repeats(line, self._note))]
        for line in self.block.add_lines(news):
            prompts, headline = self._prompts, f"{clip(line.headline, _HEADLINE_CHARS)} [{line.id}]"
            prompts.shown += line.shown_as
            prompts.briefed_ids = [name for name in prompts.briefed_ids if name not in line.shown_as]
            if line.kind != "recap":
                self.ids.append(line.id)
            if line.kind in ("recap", "match"):
                self._headlines.append(headline)
                continue
            self.record(line.kind, ids=[line.id])
            if self._settings.announce:
                what = " a fix" if line.kind == "fix" else ""
                self._answer.lines.append(f"subconscious recalled{what}: {block.printable(headline)}")

    def add_rules(self, lines: list[block.Line]) -> None:
        """Add the rules that the briefing left out. They don't count as shown, so each can still come at its moment."""
        if ids := [line.id for line in self.block.add_rules([line for line in lines if line.id not in self.ids])]:
            self.ids += ids
            self.record("rules", ids=ids)
            if self._settings.announce:
                self._answer.lines.append(f"subconscious gave the agent {count(len(ids), 'more preference')}")

    def record(self, kind: str, **details: object) -> None:
        """Log what was given, for `why` and `report`."""
        event = self._event
        at = "tool" if event.tool else "prompt"
        mark = log.mark(event.prompt or event.command or "".join(event.paths[:1]))
        log.activity(kind, places=self._project.places, at=at, mark=mark, agent=event.agent, **details)

    def answer(self) -> Answer:
        self._answer.context = self.block.text()
        if self._headlines and self._settings.announce:
            first, *rest = self._headlines
            more = f" (+{len(rest)})" if rest else ""
            self._answer.lines.append(f"subconscious recalled: {block.printable(first)}{more}")
        return self._answer

    def _add_flag(self, flag: mailbox.Flag) -> None:
        self.mail.append("the critic's flag")
        if not self.block.add(flag.label, flag.text):
            return
        if not self._event.flag_shown:
            self._answer.lines.append(flag.chip)
        self.record("flag", text=flag.message)

    def _add_note(self, note: mailbox.Note) -> None:
        self.mail.append("the model's note")
        is_news = not set(note.facts) <= set(self._prompts.shown)
        lead_in = "" if note.prompt == self._prompts.count else _TOO_LATE
        if not (is_news and self.block.add(note.label, lead_in + note.text)):
            return
        self._note = note
        self.ids += note.ids
        self._prompts.shown += note.facts
        self._headlines.append(clip(note.text, _HEADLINE_CHARS))
        self.record("note", text=note.text, ids=note.ids)


def _repeats(line: block.Line, note: mailbox.Note) -> bool:
    """Tell whether the model's note already gives this line's fact."""
    from subconscious.text import cues, terms  # They bring tantivy, which a tool's result can do without.

    one, other = (set(terms.of(words)) - cues.STOP for words in (line.text, note.text))
    return line.id in note.ids or len(one & other) >= _SAME_FACT * min(len(one), len(other)) > 0
