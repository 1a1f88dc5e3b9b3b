"""What the agent wrote, for `critic.edits`. It goes from the transcript into one request, and is kept nowhere."""

from subconscious import hosts
from subconscious.capture import ledger, turn_ids
from subconscious.forget import forgotten
from subconscious.hosts import tail
from subconscious.records import Event, Turn
from subconscious.redaction import cleaning, redactor
from subconscious.redaction.echoes import Echoes
from subconscious.settings import Settings

_TAIL_BYTES = 2_000_000
_MOST = 20
_LONGEST = 200_000  # A longer text is left out whole, since half a secret can't be recognised.


def written(event: Event, settings: Settings, turns: list[Turn]) -> dict[str, str]:
    """Give the new lines of the latest edits among `turns`, redacted, by the turn's id.

    Only an edit that is among `turns` is read, so whatever is kept from the archive or the model is kept out here too.
    """
    wanted = [turn.id for turn in turns if turn.edited][-_MOST:]
    if not wanted:
        return {}
    with ledger.opened() as book:
        record = book.records_of([event.transcript]).get(event.transcript)
    if not record:  # Without it, we can't know what the user marked as private.
        return {}
    found = tail.edits(hosts.get(event.host), tail.read(event.transcript, _TAIL_BYTES), record.cwd or event.cwd)
    changes = {turn_ids.of(turn, "file", ""): (old, new) for turn, old, new in found if len(new) <= _LONGEST}
    ids, echoes, hidden = [name for name in wanted if name in changes], Echoes.load(record.echoes), forgotten.load()
    for name in ids:
        echoes.hear(Turn("", "", "file", changes[name][1]))
    texts = redactor.redact_cleaned([cleaning.plain(changes[name][1]) for name in ids], settings, echoes)
    pairs = zip(ids, texts, strict=True)
    return {name: _added(changes[name][0], text) for name, text in pairs if not hidden.covers_text(text)}


def _added(old: str, new: str) -> str:
    kept = {"", *map(str.strip, old.splitlines())}
    return " ⏎ ".join(line for line in map(str.strip, new.splitlines()) if line not in kept)
