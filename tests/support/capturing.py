"""Capture in the test's own process, with no index: a fraction of the cost of running `index`."""

import json
import subprocess

from subconscious import refresh, settings
from subconscious.capture import transcripts
from subconscious.forget import forgotten
from subconscious.store import archive, projects, scope
from support.transcripts import archived, claude_rows, lines, pi_rows, put


class History:
    def __init__(self, path, monkeypatch):
        self.path, self.data, self._monkeypatch = path, path / ".subconscious", monkeypatch

    def set(self, **values):
        for key, value in values.items():
            self._monkeypatch.setenv(f"FFF_SUBCONSCIOUS_{key.upper()}", json.dumps(value))

    def claude(self, rows, session="one", cwd="/work/app", name=None):
        return put(self, name or f"{session}.jsonl", lines(claude_rows(rows, session, cwd)))

    def pi(self, messages, session="one", cwd="/work/app", name=None):
        return put(self, name or f"{session}.jsonl", lines(pi_rows(messages, session, cwd)), "pi")

    def capture(self, only=None):
        given = [str(only)] if only else []
        return transcripts.capture(settings.load(), forgotten.load(), given, refresh.quietly, only=bool(only))

    def turns(self, session=""):
        """The archive, once it is up to date."""
        self.capture()
        return archived(self.data, session)

    def row_by_row(self, path):
        """The same, if a capture ran after each row of this transcript."""
        rows = path.read_bytes().splitlines(keepends=True)
        for end in range(1, len(rows) + 1):
            path.write_bytes(b"".join(rows[:end]))
            self.capture()
        return archived(self.data)

    def seen_from(self, folder, for_model=False):
        """The texts that a session in this folder may be given."""
        self.capture()
        view = scope.Scope(settings.load(), projects.identify(str(folder)), for_model=for_model)
        parts = map(archive.read, archive.paths())
        return {turn.text for header, turns in parts if view.allows(header.keys, header.places) for turn in turns}

    def git(self, folder, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)

    def repository(self, name, origin=None):
        (folder := self.path / "code" / name).mkdir(parents=True)
        self.git(folder, "init")
        self.git(folder, "commit", "--allow-empty", "-m", f"{name} {origin} {len(list(self.path.rglob('*.jsonl')))}")
        if origin:
            self.git(folder, "remote", "add", "origin", origin)
        return folder
