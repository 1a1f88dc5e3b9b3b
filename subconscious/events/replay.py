"""Run past sessions against only what was known at the time. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from subconscious.briefing import handover
from subconscious.briefing.materials import Outline
from subconscious.briefing.past import Past
from subconscious.fixes import lookup
from subconscious.fixes.casebook import Episode
from subconscious.index.reader import Reader
from subconscious.recall import block
from subconscious.recall import prompt as recall
from subconscious.recall.context import Context
from subconscious.records import Turn, exchanges, opens_exchange
from subconscious.settings import Settings
from subconscious.store import archive, scope
from subconscious.store.projects import Project


@dataclass
class Step:
    """A step's `note` is what the agent would have got at `turn`. `kind` is briefing, prompt or failure."""

    kind: str
    session: str
    turn: Turn
    note: str


class PastKnowledge(recall.Knowledge):
    """What a project knew at an earlier time."""

    def __init__(self, settings: Settings, reader: Reader, past: Past) -> None:
        super().__init__(settings, reader.scope.project, reader)
        self._past, self._time, self._branch = past, "", ""

    def turn_back(self, time: str, branch: str) -> None:
        self._time, self._branch = time, branch
        self.reader().rewind(time)

    def outlines(self) -> list[Outline]:
        return self._past.materials(self._time).outlines

    def branch(self) -> str:
        return self._branch


class Replay:
    """A replay runs the project's last `limit` prompts, of which there are `total`."""

    def __init__(self, settings: Settings, project: Project, limit: int) -> None:
        self._settings, self._reader = settings, Reader(settings, scope.Scope(settings, project))
        self._past = Past(settings, self._reader)
        self._known = PastKnowledge(settings, self._reader, self._past)
        self.total = min(limit, sum(session.prompts for _, session in self._past.entries))

    def steps(self) -> Iterator[Step]:
        """Yield the steps session by session, the latest session first."""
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
        briefing.at_start(header.session, header.worktree, turns[0].branch, header.places[0])
        yield Step("briefing", header.session, turns[0], briefing.page.text())
        context = Context(header.session)
        context.shown, context.briefed = set(briefing.ids), set(briefing.ids)
        for at in range(prompts[0], len(turns)):
            if turns[at].role == "user":
                yield Step("prompt", header.session, turns[at], self._recall(turns[:at], turns[at], context))
            elif turns[at].role == "error" and turns[at - 1].role == "ran":
                yield Step("failure", header.session, turns[at - 1], self._fix(turns[at - 1], turns[at], context))

    def _fix(self, command: Turn, error: Turn, context: Context) -> str:
        def is_usable(episode: Episode) -> bool:
            return episode.session != context.session and self._reader.scope.allows(
                episode.project_keys, episode.places
            )

        fix = lookup.look_up(self._past.folders, lookup.Result(command.text, error.text, True), is_usable, command.time)
        if not fix or not fix.is_news(context.shown - context.briefed, context.briefed):
            return ""
        context.note_shown(fix.shown_as)
        out = block.Block(self._settings.max_chars, brief=True)
        out.add(fix.label, fix.text)
        return out.text()

    def _recall(self, earlier: list[Turn], prompt: Turn, context: Context) -> str:
        if not opens_exchange(prompt, earlier[-1] if earlier else None):  # No hook runs for an answer in a dialog.
            return ""
        history = [turn for turn in earlier if turn.role in ("user", "assistant")][-2:]
        context.number = sum(exchange[0].role == "user" for exchange in exchanges(earlier)) + 1
        self._known.turn_back(prompt.time, prompt.branch)
        return recall.note(recall.for_prompt(prompt.text, history, context, self._known), context, self._settings)
