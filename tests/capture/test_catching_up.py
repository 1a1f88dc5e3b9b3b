"""Session start takes in what the hooks missed, at a cost that doesn't grow with a long history."""

import os

import pytest
from support.transcripts import archived

from subconscious import refresh, settings, state


@pytest.fixture
def catch_up(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home.path))
    own = home.session("the first prompt", "the first reply")

    def run():
        refresh.catch_up(settings.load(), str(own.transcript))
        return [turn for turn in archived(home.data) if "missed" in turn]

    return run


def miss_two_sessions(home):
    home.session("missed here", "Yes.")
    home.session("missed elsewhere", "Yes.", cwd=home.project("other"))


def test_a_short_history_is_gone_through_every_time(home, catch_up):
    catch_up()
    miss_two_sessions(home)
    assert catch_up() == ["user: missed here", "user: missed elsewhere"]


def test_of_a_long_one_only_this_project_is_until_half_an_hour_has_passed(home, catch_up, monkeypatch):
    monkeypatch.setattr(refresh, "_LONG_HISTORY", 0)
    catch_up()
    miss_two_sessions(home)
    assert catch_up() == ["user: missed here"]
    earlier = os.path.getmtime(state.SURVEYED.path()) - 1801
    os.utime(state.SURVEYED.path(), (earlier, earlier))
    assert catch_up() == ["user: missed here", "user: missed elsewhere"]
