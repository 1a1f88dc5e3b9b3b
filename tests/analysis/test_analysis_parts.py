"""The chunker, the memory file, recordings and the handling of proposals, without processes."""

import dataclasses
import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from subconscious.analysis import chunks, proposals
from subconscious.capture.recording import screen_text
from subconscious.records import Turn
from subconscious.store import memories, memory_file
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Workspace

ROLES = st.sampled_from(["user", "assistant", "subagent", "document", "ran", "file", "error"])
PARTS = st.sampled_from(["word ", "\n", "\n\n", "\n$ ls", ". ", "漢。", "x" * 150, "Now ", "\u2028"])
TEXTS = st.lists(PARTS | st.text(max_size=5), max_size=40).map("".join)
LINE = st.text(min_size=1, max_size=30).map(lambda text: " ".join(text.split())).filter(lambda t: t and t.isprintable())
DAY = "2026-06-01"


def turns_of(pairs):
    return [Turn(str(number), DAY, role, text) for number, (role, text) in enumerate(pairs)]


@given(st.lists(st.tuples(ROLES, TEXTS), max_size=20), st.integers(200, 2000))
def test_chunks_fit_and_lose_nothing(pairs, size):
    found = list(chunks.split(turns := turns_of(pairs), size))
    assert all(0 < len(chunks.render(chunk)) <= size for chunk in found)
    assert all(len(chunks.render(chunk).splitlines()) == len(chunk) for chunk in found)
    pieces = [(part.id, part.role, letter) for chunk in found for part in chunk for letter in part.text]
    assert pieces == [(turn.id, turn.role, letter) for turn in turns for letter in turn.text]


def test_cuts_prefer_a_new_task_then_the_end_of_a_command():
    filler = [("assistant", "a" * 280), ("assistant", "b" * 280)]
    rest = [("ran", "pytest"), ("error", "boom"), ("assistant", "c" * 50), ("assistant", "d" * 400)]
    task = [("user", "Next, the docs"), ("user", "and hurry")]
    assert list(chunks.split(turns_of(filler + task + rest), 1000))[1][0].text == "Next, the docs"
    assert list(chunks.split(turns_of(filler + rest), 1000))[1][0].text == "c" * 50
    assert list(chunks.parts("x" * 60 + "\nme@box:~$ make\n\n" + "y" * 60, 100))[1].startswith("me@box:~$ make")


@given(LINE, LINE, LINE, st.lists(LINE, max_size=3), st.booleans())
def test_a_memory_reads_back_as_it_was_written(text, why, quote, cues, is_global):
    assume(not {"null", "~"} & set(cues))
    written = Memory(text, "todo", why, quote, is_global, ["dir:/a b"], ["/a b"], cues, cues, path="x.md")
    assert memory_file.parse(memory_file.render(written), "x.md") == written
    marked = memory_file.with_field(memory_file.render(written), "superseded_by", "m1")
    assert memory_file.parse(marked, "x.md") == dataclasses.replace(written, superseded_by="m1")


@given(st.lists(st.sampled_from(["\n", "id: ", "project: ", "date: ", "[", "{", "&a ", "*a", "- ", "? "]) | st.text()))
def test_any_front_matter_gives_a_memory_or_a_reason(parts):
    try:
        found = memory_file.parse(f"---\n{''.join(parts)}\n---\nThe fact.", __file__)
    except ValueError as error:
        assert str(error).startswith(("it", "`"))
    else:
        assert found.text and found.keys and "/" not in found.id


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\r\nType: Decisions\r\ndate: 2026/6/1\r\n---\r\nUse tabs.\r\n\r\n**Why:** make\r\n",
        "\n\n  ---\n  type:\xa0decision\n  date: 1 June 2026\n  ---\nUse tabs.\nwhy: make",
        "---\n{type: decision, date: 'June 1, 2026', why: make}\n...\nUse tabs.",
    ],
)
def test_handwritten_forms_are_read_and_can_be_superseded(text, tmp_path):
    (path := tmp_path / "tabs.md").write_bytes(text.encode())
    found = memories.read(str(path))
    assert (found.text, found.why, found.type, found.date) == ("Use tabs.", "make", "decision", DAY)
    memories.mark_superseded(str(path), "m1")
    assert memories.read(str(path)) == dataclasses.replace(found, superseded_by="m1")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\nproject: app\n---\nx", "full path"),
        ("---\nglobal: false\n---\nx", "names no `project`"),
        ("---\nglobal: maybe\n---\nx", "true or false"),
        ("---\ndate: 01/02/2026\n---\nx", "YYYY-MM-DD"),
        ("project: ~/secret\n---\nx", "front matter"),
        ("---\nwhen: [*.ts]\n---\nx", "in quotes"),
        ("x\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n", "merge conflict"),
        ("---\na: " + "[" * 7900 + "\n---\nx", "not valid YAML"),
        ("---\na: " + "[" * 90_000 + "\n---\nx", "over 8,000"),
    ],
    ids=range(9),
)
def test_doubtful_files_are_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        memory_file.parse(text, __file__)


@pytest.mark.parametrize(
    ("raw", "seen"),
    [
        ("10%\r100% done\r\nnext", "100% done\nnext"),
        ("mkae\b\b\b\x1b[Kake\n", "make"),
        ("a 1\nb 1\n\x1b[2Aa 2\n\x1b[1Bend\n", "a 2\nb 1\nend"),
        ("old\nolder\n\x1b[2F\x1b[Jnew\n", "new"),
        ("one\x1b[1Ctwo\n", "one two"),
        ("kept\x1b[H\x1b[2Jafter clear\n", "kept\nafter clear"),
        ("first\rsecond\r", "first\nsecond"),
        ('{"version": 2}\n' + json.dumps([0.1, "o", "\x1b[1mhi\r\n"]) + '\n[0.2, "i", "pw"]\n[0.3, "o", "cu', "hi"),
    ],
)
def test_a_recording_reads_as_the_screen_looked(raw, seen):
    assert screen_text(raw).strip() == seen


@pytest.mark.parametrize(
    "pair", [("Use C++", "Use C#"), ("x < 5", "x > 5"), ("Pass -f", "Pass f"), ("使う", "使わない"), ("Do", "Do not")]
)
def test_facts_that_differ_in_a_sign_or_a_negation_are_both_kept(pair):
    assert len(proposals.distinct(map(Memory, pair))) == 2


def test_superseding_a_repeat_removes_the_fact_and_inherits_what_it_superseded():
    found = [Memory("Use X", id="a", supersedes=["old"]), Memory("use X.", id="b"), Memory("Use Y", supersedes=["b"])]
    assert [(memory.text, memory.supersedes) for memory in proposals.distinct(found)] == [("Use Y", ["old"])]


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("---\nprojct: ~/code/app\n---\nx", "projct"),
        ("---\nrepo: kiosk\n---\nx", "repo"),
        ("---\nproject_dir: kiosk\n---\nx", "project_dir"),
        ("---\nプロジェクト: ~/code/app\n---\nx", "プロジェクト"),
        ("---\nglobl: false\n---\nx", "globl"),
        ("---\nproject:\n---\nx", "project"),
        ("---\nproject: ~\n---\nx", "project"),
        ("---\nmeta:\n  project: ~/code/app\n---\nx", "project"),
        ("---\ntype: preference\n  project:~/code/app\n---\nx", "project"),
        ("---\ntype: preference\n---\nproject: ~/code/app\nx", "project"),
        ("# Deploys\n\n**Project:** ~/code/app\n\nx", "Project"),
        ('+++\nproject = "~/code/app"\n+++\nx', "project"),
        ("projct: ~/code/app\nx", "projct"),
    ],
)
def test_a_mistyped_or_misplaced_project_is_named_and_not_taken_for_global(text, key):
    with pytest.raises(ValueError, match=f"`{key}`"):
        memory_file.parse(text, __file__)


@pytest.mark.parametrize(
    "text",
    [
        "Use tabs.",
        "Logs: /var/log/app\nEvery project: use tabs.",
        "---\ntitle: Tabs\ntags: [style]\nsubject: x\nsource: ~/notes/style.md\nwhen: [/etc/hosts]\n---\nUse tabs.",
        "---\nglobal: true\nrepo: kiosk\n---\nUse tabs.",
    ],
)
def test_a_file_that_names_no_project_is_global(text):
    assert memory_file.parse(text, __file__).is_global


def test_a_session_that_visited_many_folders_can_still_store_a_memory():
    visited = [f"/code/app/packages/a-rather-long-name-{number}/src" for number in range(500)]
    space = Workspace("s", "s", ["dir:/code/app"], ["/code", *visited, "/worktrees/x", "/code/app"], 1000)
    found = memories.read(memories.save(Memory("A fact.", project=space.keys, places=space.places_for_memories)))
    assert (*found.places[:2], found.places[-1]) == ("/code", "/worktrees/x", "/code/app")


def test_two_lines_of_a_command_do_not_read_as_one():
    turns = turns_of([("ran", "echo done\nrm -r build"), ("assistant", "It is\ngone.")])
    assert chunks.render(turns) == "ran: echo done⏎rm -r build\nassistant: It is gone.\n"
