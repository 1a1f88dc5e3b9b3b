"""A missed deadline is no verdict on a file, a wait is not silent, and the log says where things went wrong."""

import fcntl
import json
import subprocess
import sys

import pytest
from support.kiosk import STALL

from subconscious import log, refresh, settings
from subconscious.forget import erase, forgotten
from subconscious.processes import Overdue
from subconscious.store import archive


@pytest.fixture
def inside(home, monkeypatch):
    """The settings, with this process moved into the home."""
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    return settings.load()


def overdue(*arguments):
    raise Overdue("gave up after 1 s")


def test_a_deadline_while_indexing_drops_no_passage(home, inside, monkeypatch):
    home.session(*STALL)
    with monkeypatch.context() as patch, pytest.raises(Overdue):
        patch.setattr(archive, "parse_turns", overdue)
        refresh.run(inside)
    assert refresh.run(inside).problems == []
    assert home.search("keepalive_idle")


def test_a_deadline_while_erasing_does_not_delete_the_whole_file(home, inside, monkeypatch):
    home.session(*STALL, "and the walrus?", "It is fine.")
    refresh.run(inside)
    entry = forgotten.Entry()
    entry.add_text("walrus")
    monkeypatch.setattr(archive, "parse_turns", overdue)
    with pytest.raises(Overdue):
        erase.scrub(archive.paths(), forgotten.Forgotten({"new": entry}))
    assert len(archive.paths()) == 1


def test_a_command_that_waits_for_a_lock_says_so(home):
    home.run("index")
    command = [sys.executable, "-I", "-m", "subconscious", "index"]
    with (home.data / "state/locks/store.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert waiting.stderr.readline().startswith("Waiting for another process that is updating the archive")
    assert waiting.communicate(timeout=60)[0].startswith("Archived")


def test_the_log_has_every_frame_and_none_of_the_text(home, inside):
    log.configure(inside)
    try:
        json.loads("{walrus")
    except ValueError as error:
        log.failure("inject", error)
    (line,) = home.unexpected_failures()
    assert "JSONDecodeError" in line and "walrus" not in line
    assert all(f"{name}.py:" in line for name in ("json/decoder", "json/__init__", "events/test_deadlines"))
    home.expect_failure("JSONDecodeError")
