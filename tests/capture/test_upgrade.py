"""A store that release 0.1.0 wrote (see make_old_store.py), with the transcripts that the hosts still have."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.home import SAMPLES
from support.transcripts import archived, user

from subconscious.store import archive

OLD = SAMPLES / "release-0.1.0"
UPGRADED = [
    "plan: # Cache in memcached", "ran: npm install", "refused: Bash", "user: use pnpm", "ran: make",
    "error: error: no rule", 'task: <teammate-message teammate_id="t">drop it</teammate-message>',
    "assistant: It is PKey<Private> now, rotated monthly.", "user: fix login",
    "user: go on",
    "user: kept",
    "user: its transcript is gone",
    "task: summarise the diff",
    "user: ask a helper", "task: Task: survey", "subagent: 40 tests.",
]  # fmt: skip


@pytest.fixture
def old(history):
    for name in ("claude", "pi", "subconscious"):
        shutil.copytree(OLD / name, history.path / f".{name}")
    home = str(history.path)
    with closing(sqlite3.connect(history.data / "state/capture.db")) as ledger:
        dump = (OLD / "ledger.sql").read_text()
        ledger.executescript(dump.replace("{home}", home).replace("{hex}", home.encode().hex()))
        for path, text in ledger.execute("SELECT path, record FROM transcripts"):
            record = json.loads(text)
            for file, stamp in ((path, record["stamp"]), (record["archive"], record["archive_stamp"])):
                if os.path.exists(file):  # Git keeps no times, and nothing may look changed.
                    os.utime(file, ns=(0, int(stamp.partition(":")[2])))
    return history


def ids():
    return {turn.id: turn.text for path in archive.paths() for turn in archive.read(path)[1]}


def test_what_was_dropped_is_recovered_and_nothing_kept_out_comes_back(old):
    before = ids()
    assert old.turns() == UPGRADED
    lost = sorted(text for key, text in before.items() if key not in ids())
    assert lost == ["Operation stopped by hook: locked", "use 250", "use pnpm"], "all other ids must still match"
    assert old.capture().turns == 0


def test_the_first_reply_after_the_upgrade_does_it_all(old):
    old.capture(only=old.claude([user("new")], "new"))
    assert archived(old.data) == [*UPGRADED, "user: new"]


def test_it_needs_no_ledger(old):
    (old.data / "state/capture.db").unlink()
    (old.data / "state/machine").unlink()
    assert sorted(old.turns()) == sorted(UPGRADED)


@pytest.mark.parametrize("is_replaced", [True, False])
def test_an_old_header_tells_a_new_remote_from_a_new_repository(history, is_replaced):
    app = str(history.repository("app", "git@example.com:two/shop.git"))
    header = archive.Header("s", "pi", ["dir:" + app, "origin:example.com/one/kiosk"], [app], app, app)
    archive.write(path := archive.path_for(header), header, archive.read(str(min(OLD.glob("*/archive/*/gone*"))))[1])
    if is_replaced:
        os.utime(path, (1e9, 1e9))  # Written before this repository was made.
    assert bool(history.seen_from(app)) != is_replaced
