"""Rollouts that are compressed, and those whose folder is not on this machine."""

import pytest
import zstandard
from support.rollouts import rollout, said

from subconscious.capture import transcripts
from subconscious.forget import forgotten
from subconscious.hosts import compressed
from subconscious.store import archive

TALK = [said("user", "batch size?"), said("assistant", "250")]
KEPT = ["user: batch size?", "assistant: 250"]
OTHER = "01a00000-0009-7000-8000-000000000002"
GIT = {"repository_url": "https://ann:hunter2@example.test/team/app.git"}
ORIGIN = "git@example.test:team/app.git"


def compress(path, pack=zstandard.compress):
    (packed := path.with_suffix(".jsonl.zst")).write_bytes(pack(path.read_bytes()))
    path.unlink()
    return packed


def streamed(data):
    """A frame that doesn't say its size."""
    return zstandard.ZstdCompressor(write_content_size=False).compress(data)


@pytest.mark.parametrize("pack", [zstandard.compress, lambda data: streamed(data[:50]) + streamed(data[50:])])
def test_a_compressed_rollout_is_read(history, pack):
    compress(rollout(history, TALK), pack)
    assert history.turns() == KEPT and transcripts.problems() == []


def test_compressing_and_resuming_change_nothing_that_is_archived(history):
    path = rollout(history, TALK)
    history.capture()
    before = {file: archive.whole(*archive.read(file)) for file in archive.paths()}
    packed = compress(path)
    assert history.capture().turns == 0
    assert {file: archive.whole(*archive.read(file)) for file in archive.paths()} == before
    rollout(history, [*TALK, said("user", "raise it")])
    assert history.turns() == [*KEPT, "user: raise it"]
    packed.unlink()
    assert history.turns() == [*KEPT, "user: raise it"]


@pytest.mark.parametrize(
    ("pack", "cause"),
    [
        (lambda data: streamed(data)[:-9], "cut off"),
        (lambda data: streamed(data) + streamed(data)[:-9], "cut off"),
        (lambda data: data, "not compressed"),
        (lambda data: streamed(data + b"\n" * 3_000_000), "more than 2 MB"),
        (lambda data: zstandard.compress(data + b"\n" * 3_000_000), "more than 2 MB"),
    ],
)
def test_one_that_cannot_be_read_is_named_and_nothing_is_lost(history, monkeypatch, pack, cause):
    monkeypatch.setattr(compressed, "MAX_UNPACKED", 2_000_000)
    path = rollout(history, TALK)
    history.capture()
    packed = compress(path, pack)
    assert history.turns() == KEPT
    (problem,) = transcripts.problems()
    assert str(packed) in problem and cause in problem


def test_two_containers_at_one_path_are_told_apart_by_their_remotes(history):
    rollout(history, TALK, git=GIT)
    rollout(history, [said("user", "other")], OTHER, git={"repository_url": "git@example.test:team/site"})
    assert history.seen_from(history.repository("app", ORIGIN)) == {"batch size?", "250"}
    assert not any(b"hunter2" in file.read_bytes() for file in history.data.rglob("*") if file.is_file())


@pytest.mark.parametrize("glob", ["~/code/app", "~/code", "~/code/a*"])
def test_excluding_a_clone_excludes_its_container(history, glob):
    history.repository("app", ORIGIN)
    history.set(exclude=[glob])
    rollout(history, TALK, git=GIT)
    assert history.turns() == []


@pytest.mark.parametrize("setting", ["exclude", "model_exclude"])
def test_exclusion_reaches_what_was_archived_before_the_clone_was_known(history, monkeypatch, setting):
    rollout(history, TALK, git=GIT)
    monkeypatch.setenv("FFF_SUBCONSCIOUS_SCOPE", "all")
    assert history.seen_from(history.path, for_model=True)
    history.repository("app", ORIGIN)
    history.set(**{setting: ["~/code/app"]})
    assert not history.seen_from(history.path, for_model=True)


def test_a_session_that_was_filed_under_its_folder_moves_to_its_remote(history):
    rollout(history, TALK)
    history.capture()
    rollout(history, TALK, git=GIT)
    assert history.seen_from(history.repository("app", ORIGIN)) and history.turns() == KEPT


def test_a_project_that_was_forgotten_under_its_folder_stays_forgotten(history):
    entry = forgotten.Entry()
    entry.projects = [entry.hash("dir:/work/app")]
    forgotten.save(entry)
    rollout(history, TALK, git=GIT)
    assert history.turns() == []
