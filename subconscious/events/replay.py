"""Run past sessions against only what was known at the time. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from subconscious.briefing import handover
from subconscious.briefing.past import Past
from subconscious.fixes import lookup
from subconscious.fixes.episode import Episode
from subconscious.index.reader import Reader
from subconscious.recall import block, eligibility, selection
from subconscious.recall.context import Context, shown_as
from subconscious.records import Turn
from subconscious.settings import Settings
from subconscious.store import archive, scope
from subconscious.store.projects import Project


@dataclass
class Step:
    """`kind` is briefing, prompt or failure. `note` is what the agent would have got at `turn`."""

    kind: str
    session: str
    turn: Turn
    note: str


class Replay:
    """The project's last `limit` prompts, of which there are `total`."""

    def __init__(self, settings: Settings, project: Project, limit: int) -> None:
        self._settings, self._reader = settings, Reader(settings, scope.Scope(settings, project))
        self._past = Past(settings, self._reader)
        self.total = min(limit, sum(session.prompts for _, session in self._past.entries))

    def steps(self) -> Iterator[Step]:
        """Session by session, the latest session first."""
        left = self.total
        for entry, session in self._past.entries:
            if left > 0 and session.prompts:
                yield from self._session(*self._past.session(entry.path), left)
                left -= session.prompts

    def _session(self, header: archive.Header, turns: list[Turn], most: int) -> Iterator[Step]:
        prompts = [at for at, turn in enumerate(turns) if turn.role == "user"][-most:]
        if not prompts:
            return
        briefing = handover.Handover(self._past.materials(turns[0].time), handover.size(self._settings))
        briefing.at_start(header.session, header.worktree)
        yield Step("briefing", header.session, turns[0], briefing.page.text())
        context = Context(header.session)
        context.shown.update(briefing.ids)
        for at in range(prompts[0], len(turns)):
            if turns[at].role == "user":
                yield Step("prompt", header.session, turns[at], self._recall(turns[:at], turns[at], context))
            elif turns[at].role == "error" and turns[at - 1].role == "ran":
                yield Step(
                    "failure", header.session, turns[at - 1], self._fix(turns[at - 1], turns[at], context, briefing)
                )

    def _fix(self, command: Turn, error: Turn, context: Context, briefing: handover.Handover) -> str:
        def is_usable(episode: Episode) -> bool:
            return episode.session != context.session and self._reader.scope.allows(
                episode.project_keys, episode.places
            )

        fix = lookup.look_up(self._past.folders, lookup.Result(command.text, error.text, True), is_usable, command.time)
        if not fix or not context.shown.difference(briefing.ids).isdisjoint(fix.ids):
            return ""
        context.shown.update(fix.shown_as)
        briefing.ids = [name for name in briefing.ids if name not in fix.shown_as]  # It has now come once more.
        out = block.Block(self._settings.max_chars, brief=True)
        out.add(fix.label, fix.text)
        return out.text()

    def _recall(self, earlier: list[Turn], prompt: Turn, context: Context) -> str:
        is_dialog = bool(earlier) and earlier[-1].role in ("question", "refused")  # No hook runs for those.
        if is_dialog or eligibility.is_too_short(prompt.text, self._settings):
            return ""
        self._reader.rewind(prompt.time)
        history = [turn for turn in earlier if turn.role in ("user", "assistant")][-2:]
        found = selection.select(self._reader, prompt.text, history, context)
        context.shown.update(name for item, _ in found.items for name in shown_as(item))
        return render(found, self._settings)


def render(found: selection.Selection, settings: Settings) -> str:
    out = block.Block(settings.max_chars)
    for item, text in found.items:
        out.add(block.label(item, item.branch), text)
    return out.text()
