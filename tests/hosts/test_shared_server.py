"""Whose variables count for a session that Codex's shared server runs."""

import os

import pytest

from subconscious import settings
from subconscious.events import dispatch
from subconscious.hosts import codex
from subconscious.hosts.codex import server
from subconscious.records import Event, timestamp

MODE, EXCLUDE = settings.variable("mode"), settings.variable("exclude")
OFF, NOW = {MODE: "off"}, 1_800_000_000


@pytest.fixture
def adopted(monkeypatch):
    """The settings of a session that began just now in /app, under a server that was started switched off."""
    monkeypatch.setattr(os, "environ", os.environ | OFF)
    monkeypatch.setattr(server, "_is_server", lambda pid: True)
    monkeypatch.setattr(codex, "terminals", lambda event: server.terminals(1, "/app", timestamp(NOW)))

    def adopt(*running, source="startup"):
        terminals = [server._Terminal(folder, NOW - age, environment) for folder, age, environment in running]
        monkeypatch.setattr(server, "_running", lambda: terminals)
        event = Event("codex", "one", "/app")
        event.source = source
        dispatch.adopt(event, is_start=bool(source))
        return settings.load()

    return adopt


@pytest.mark.parametrize(
    ("running", "is_off"),
    [
        ([("/app", 1, {})], False),
        ([("/app", 600, {}), ("/other", 1, OFF)], False),
        ([("/app", 600, OFF), ("/app", 1, {})], False),
        ([("/app", 600, {}), ("/app", 1, OFF)], True),
        ([("/app", 600, {}), ("/app", 900, OFF)], True),
        ([("/app", 600, {}), ("/app", 900, {MODE: "false"})], True),
        ([], True),
    ],
)
def test_its_own_terminal_counts_and_in_doubt_the_strictest(adopted, running, is_off):
    assert adopted(*running).may_be_off() == is_off


def test_the_values_outlast_the_terminal_until_the_session_is_resumed(adopted):
    adopted(("/app", 1, {EXCLUDE: '["/app"]'}))
    later = adopted(source="")
    assert (later.mode, later.exclude) == ("every", ["/app"])
    assert adopted(("/app", 0, {}), source="resume").exclude == []
