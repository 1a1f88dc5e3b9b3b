"""A lock that is waited for excludes plain flock, keeps its file, and ends with its holder."""

import os
import threading

import pytest

from subconscious import locks, state
from subconscious.records import Problem


def test_a_held_lock_and_plain_flock_exclude_each_other_on_one_private_file():
    path = state.STORE.path()
    with locks.Held(state.STORE):
        first = os.stat(path)
        assert locks.is_taken(path)
    assert (first.st_mode & 0o777, os.stat(os.path.dirname(path)).st_mode & 0o777) == (0o600, 0o700)
    assert os.path.samestat(first, os.stat(path))
    descriptor = locks.take(path)
    with pytest.raises(Problem, match="Another process has been updating"), locks.Held(state.STORE, wait_s=0):
        pass
    os.close(descriptor)


def test_a_long_wait_is_told_once_and_ends_when_the_lock_is_free(monkeypatch):
    descriptor, told = locks.take(state.STORE.path()), []

    def tell(line):
        told.append(line)
        threading.Timer(0.1, os.close, [descriptor]).start()

    monkeypatch.setattr(locks, "tell_user", tell)
    with locks.Held(state.STORE):
        assert len(told) == 1 and told[0].startswith("Waiting for another process")


def test_a_forked_child_neither_keeps_the_lock_nor_frees_it():
    (started, has_started), (go, let_go) = os.pipe(), os.pipe()
    with locks.Held(state.STORE):
        if not (child := os.fork()):
            os.write(has_started, b".")
            os.read(go, 1)
            os._exit(0)
        os.read(started, 1)
        while_held = locks.is_taken(state.STORE.path())
    afterwards = locks.is_taken(state.STORE.path())
    os.write(let_go, b".")
    os.waitpid(child, 0)
    assert (while_held, afterwards) == (True, False)
