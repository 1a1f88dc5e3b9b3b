"""Stores that releases 0.1.0 and 0.2.0 wrote (see make_old_store.py), with the transcripts that still exist."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.faults import after_each_interruption
from support.home import SAMPLES
from support.transcripts import archived, user

from subconscious.redaction import cleaning
from subconscious.shell import failures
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


ONLY_IN_0_2_0 = [
    "user: said in Codex", "user: push", "ran: make check",
    "user: keep <b>this</b>", "ran: make it", "error: error: no rule", "assistant: <i>Kept</i>.",
    "user: build", "ran: make", "ran: make all",
]  # fmt: skip


def restore(history, version):
    sample, home = SAMPLES / f"release-{version}", str(history.path)
    for folder in filter(Path.is_dir, sample.iterdir()):
        shutil.copytree(folder, history.path / f".{folder.name}", dirs_exist_ok=True)
    with closing(sqlite3.connect(history.data / "state/capture.db")) as ledger:
        dump = (sample / "ledger.sql").read_text()
        ledger.executescript(dump.replace("{home}", home).replace("{hex}", home.encode().hex()))
        for path, text in ledger.execute("SELECT path, record FROM transcripts"):
            record = json.loads(text)
            archives = record.get("archives") or {record.get("archive", ""): record.get("archive_stamp")}
            for file, stamp in ((path, record["stamp"]), *archives.items()):
                if os.path.exists(file):  # Git keeps no times, and nothing may look changed.
                    os.utime(file, ns=(0, int(stamp.partition(":")[2])))
    return history


@pytest.fixture
def old(history):
    return restore(history, "0.1.0")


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


def test_a_session_that_was_excluded_stays_so_though_its_worktree_is_gone(old):
    path = old.claude([user("for the client")], "excluded", "/work/removed-worktree")
    record = {"host": "claude", "session": "excluded", "folder": "/work/removed-worktree", "excluded": True}
    with closing(sqlite3.connect(old.data / "state/capture.db")) as ledger, ledger:
        ledger.execute("INSERT INTO transcripts VALUES (?, ?)", (os.fsencode(path), json.dumps(record)))
    old.set(exclude=["~/code/client"])
    assert old.turns("excluded") == old.turns("excluded") == []
    old.set(exclude=[])
    assert old.turns("excluded") == ["user: for the client"]


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_store_of_0_2_0_keeps_its_ids_and_loses_only_imports_and_denied_calls(history, has_ledger):
    restore(history, "0.2.0")
    before = ids()
    if not has_ledger:
        (history.data / "state/capture.db").unlink()
    assert sorted(history.turns()) == sorted(UPGRADED + ONLY_IN_0_2_0)
    lost = sorted(text for key, text in before.items() if key not in ids())
    assert lost == ["Imported.", "Only imported.", "PreToolUse:Bash hook error: no", "git push", "walrus"]
    assert [turn.text for turn in archive.turns_of("denied")[1] if turn.passed] == ["make check"]


@pytest.mark.slow
@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_an_upgrade_that_is_killed_at_any_write_is_finished_by_the_next_run(home, version):
    *interrupted, whole = [turns for turns, *_ in after_each_interruption(restore(home, version), "kill")]
    assert len(whole) == len(UPGRADED + ONLY_IN_0_2_0 * (version == "0.2.0"))
    assert [turns for turns in interrupted if turns != whole] == []


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_other_cleaning_rules_change_no_id_and_bring_nothing_forgotten_back(history, version, monkeypatch):
    restore(history, version).capture()
    before = ids()
    plain, own_errors = cleaning.plain, failures.own_errors
    monkeypatch.setattr(cleaning, "plain", lambda text: re.sub("</?[bi]>", "", plain(text)).upper())
    monkeypatch.setattr(failures, "own_errors", lambda *given: [f"{line}!" for line in own_errors(*given)])
    (history.data / "state/capture.db").unlink()
    assert {"user: FIX LOGIN", "error: ERROR: NO RULE!"} <= set(history.turns())
    assert ids().keys() == before.keys()


@pytest.mark.parametrize("is_replaced", [True, False])
def test_an_old_header_tells_a_new_remote_from_a_new_repository(history, is_replaced):
    app = str(history.repository("app", "git@example.com:two/shop.git"))
    header = archive.Header("s", "pi", ["dir:" + app, "origin:example.com/one/kiosk"], [app], app, app)
    archive.write(path := archive.path_for(header), header, archive.read(str(min(OLD.glob("*/archive/*/gone*"))))[1])
    if is_replaced:
        os.utime(path, (1e9, 1e9))  # Written before this repository was made.
    assert bool(history.seen_from(app)) != is_replaced
