"""Who is told that there is no model yet, and which command they are given."""

import sys

import pytest

from subconscious import settings
from subconscious.store import notices


@pytest.fixture
def invite(home, monkeypatch):
    def invite(*, packaged=True, headless=False):
        monkeypatch.setattr("os.environ", dict(home.env))
        monkeypatch.setattr(sys, "executable", str(home.data / "envs/venv/bin/python") if packaged else "/bin/python")
        notices.invite(settings.load())
        return notices.take(headless)

    return invite


def test_only_someone_who_was_never_asked_is_told_and_only_once(home, invite):
    assert invite(packaged=False) == []
    home.env["DEEPSEEK_API_KEY"] = "made-up"
    assert [len(invite(packaged=False)), len(invite())] == [1, 0]


def test_a_choice_withdraws_an_invitation_that_still_waits(home, invite):
    assert invite(headless=True) == []
    home.set(model_provider="none")
    assert invite() == []


@pytest.mark.parametrize(
    ("launcher", "on_path", "ending"),
    [
        ("exec python run_module.py", True, ": subconscious install"),
        ("exec python run_module.py", False, ": ~/.local/bin/subconscious install"),
        ("another program", True, "run_module.py subconscious install"),
    ],
)
def test_the_command_is_the_shortest_that_runs_ours(home, invite, launcher, on_path, ending):
    (path := home.path / ".local/bin/subconscious").parent.mkdir(parents=True)
    path.write_text(launcher)
    path.chmod(0o700)
    home.env["PATH"] += f":{path.parent}" if on_path else ""
    [told] = invite()
    assert told.endswith(ending)
