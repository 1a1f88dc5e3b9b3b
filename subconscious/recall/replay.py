"""Run past prompts against only what was known at the time. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from subconscious.index import manifest
from subconscious.index.reader import Reader
from subconscious.recall import block, eligibility, selection
from subconscious.recall.context import Context, shown_as
from subconscious.records import Turn
from subconscious.settings import Settings
from subconscious.store import archive, forgotten, scope
from subconscious.store.projects import Project


@dataclass
class Step:
    session: str
    prompt: Turn
    note: str
    reason: str
    total: int


def run(settings: Settings, project: Project, limit: int) -> Iterator[Step]:
    """The project's last `limit` prompts, session by session, the latest session first."""
    reader, hidden = Reader(settings, scope.Scope(settings, project)), forgotten.load()
    own = [(entry, session) for entry, session in manifest.sessions(settings, project.keys) if session.prompts]
    left = total = min(limit, sum(session.prompts for _, session in own))
    for entry, _ in own:
        header, turns = archive.read(entry.path)
        if not reader.scope.allows(header.keys, header.places):
            continue
        said = [turn for turn in turns if turn.role in ("user", "assistant") and not hidden.covers_turn(turn, header)]
        context = Context(header.session)
        for at in [at for at, turn in enumerate(said) if turn.role == "user"][-left:]:
            reader.rewind(said[at].time)
            found = selection.Selection(eligibility.TOO_SHORT)
            if not eligibility.is_too_short(said[at].text, settings):
                found = selection.select(reader, said[at].text, said[max(0, at - 2) : at], context)
            context.shown.update(name for item, _ in found.items for name in shown_as(item))
            yield Step(header.session, said[at], render(found, settings), found.reason, total)
            left -= 1
        if left <= 0:
            return


def render(found: selection.Selection, settings: Settings) -> str:
    out = block.Block(settings.max_chars)
    for item, text in found.items:
        out.add(block.label(item, item.branch), text)
    return out.text()
