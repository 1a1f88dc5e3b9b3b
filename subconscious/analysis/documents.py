"""Files that the user hands to `analyze`."""

import os
from collections.abc import Callable

from subconscious import files, locks, state
from subconscious.analysis import chunks
from subconscious.capture import recording, turn_ids
from subconscious.forget import forgotten
from subconscious.hosts import transcript
from subconscious.records import Problem, Turn, count, timestamp
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import archive, scope
from subconscious.store.projects import Project

MAX_TEXT_BYTES = 50_000_000
_TURN_CHARS = 4000


def take_in(path: str, project: Project, settings: Settings, warn: Callable[[str], None]) -> str:
    """The session that a file holds. Text that is no transcript is archived as one, in the current project."""
    if owner := transcript.identify(path):
        return str(owner["session"])
    if not scope.may_use_model(settings, [*project.places, path]):
        raise Problem(f"{path} or the current folder is in `exclude` or `model.exclude`.")
    if os.path.getsize(path) > MAX_TEXT_BYTES:
        raise Problem(f"{path} is over {MAX_TEXT_BYTES // 10**6} MB. Split it.")
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        raw = file.read()
    if ((unreadable := raw.count("\ufffd")) + raw.count("\0")) * 10 > len(raw):
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.")
    if unreadable:  # A recording may hold a few stray bytes.
        warn(f"{path} has {count(unreadable, 'character')} that can't be read as UTF-8. The rest is used.")
    if not (text := redactor.redact(shown := recording.screen_text(raw), settings)):
        raise Problem(f"{path} holds no text.")
    when, hidden = timestamp(os.path.getmtime(path)), forgotten.load()
    # Up to 0.2.0 the id came from the redacted text, which changes with the rules for secrets.
    session = "file-" + archive.make_id(project.root + text)
    if session not in hidden.sessions and session not in archive.by_session([archive.project_folder(project.root)]):
        session = "file-" + turn_ids.of_document(project.root, shown)
    header = archive.header_for(session, "file", project)
    # Nothing in it is known to be the user's own words, so it can't set a preference.
    parts = enumerate(chunks.parts(text, _TURN_CHARS))
    turns = [Turn(archive.make_id(f"{header.session}{n}"), when, "document", part.strip("\n")) for n, part in parts]
    with locks.Held(state.STORE):
        if not files.stamp(target := archive.path_for(header)):
            archive.write(target, header, [turn for turn in turns if not hidden.covers_turn(turn, header)])
    return header.session
