import os
import shutil

import pytest
from support.home import SAMPLES
from support.transcripts import archived, claude_command, claude_row, extend, lines, pi_header, pi_row, put

from subconscious import hosts
from subconscious.capture import turn_ids
from subconscious.hosts import transcript
from subconscious.store import archive

FACT = ("why does the kiosk uploader stall overnight?", "The kiosk uploader stalls as the modem drops idle sockets.")
SAID = [f"user: {FACT[0]}", f"assistant: {FACT[1]}"]
PROMPT = "the kiosk uploader stalls overnight again, is the modem dropping sockets?"


def put_sample(home, host, name, age=0):
    path = put(home, name, (SAMPLES / host / name).read_bytes(), host)
    os.utime(path, (1e9 - age, 1e9 - age))
    return path


def test_claude_sample_with_its_subagent_and_fork(home):
    put_sample(home, "claude", "transcript.jsonl", age=10)
    put_sample(home, "claude", "subagent.jsonl")
    put_sample(home, "claude", "transcript-fork.jsonl")
    home.run("index")
    assert sorted(archived(home.data, "f0aea650")) == sorted([
        "user: Which database should the job queue use?", "assistant: SQLite, as decided earlier.",
        "user: Run the tests in sub.", "ran: cd sub && pwd", "ran: ls tests",
        "error: ls: cannot access 'tests': No such file or directory", "assistant: There is no tests folder in sub.",
        "user: Ask a subagent what is here.", "assistant: I have asked one.",
        "task: List the files.", "subagent: One folder: sub.", "assistant: The subagent found one folder.",
        "user: Wait for the build.", "ran: sleep 5", "user: Also, never touch the vendor folder.",
        "assistant: The build finished.", "user: Now add the migration.", "assistant: The migration is next.",
    ])  # fmt: skip
    assert archived(home.data, "c729674b") == ["user: Carry on.", "assistant: The migration is next."]
    assert len(list(home.data.glob("archive/*"))) == 1, "the subagent ran in a subfolder, but is the same project"


def test_pi_sample_keeps_the_live_branch_and_what_its_fork_adds(home):
    put_sample(home, "pi", "transcript.jsonl", age=10)
    put_sample(home, "pi", "transcript-fork.jsonl")
    home.run("index")
    turns = archived(home.data, "01a2d54d-9af0")
    assert turns[0] == "user: Which database should the job queue use?" and len(turns) == 13
    assert "user: Rename it to queued_at instead." in turns and "user: Rename it to created_at." not in turns
    assert archived(home.data, "01a2d54d-9df3") == ["user: Carry on.", "assistant: SQLite, as decided earlier."]


def test_an_old_pi_file_is_read_in_file_order(home):
    rows = [pi_row(1, 0, "user", FACT[0]), pi_row(2, 0, "assistant", FACT[1])]
    rows = [{key: value for key, value in row.items() if key not in ("id", "parentId")} for row in rows]
    put(home, "old.jsonl", lines([{"type": "session", "id": "old", "cwd": "/work/app"}, *rows]), "pi")
    home.run("index")
    assert archived(home.data) == SAID


def test_a_branch_that_pi_leaves_is_dropped_unless_a_fork_holds_it(home):
    cwd = home.project()
    trunk, left = pi_row(1, 0, "user", "pick a queue"), pi_row(3, 2, "user", "and paint it magenta")
    shared = [trunk, pi_row(2, 1, "assistant", "use beanstalk")]
    parent = put(home, "a.jsonl", lines([pi_header("parent", cwd), *shared, left]), "pi")
    home.run("index")
    put(home, "b.jsonl", lines([pi_header("fork", cwd), *shared, pi_row(4, 2, "user", "go on")]), "pi")
    home.run("index")
    extend(parent, lines([pi_row(5, 1, "assistant", "use sqlite")]))
    home.run("index")
    assert home.search("beanstalk") and home.search("sqlite") and not home.search("magenta")


def test_a_forks_copied_turns_are_stored_once_and_not_recalled_in_it(home):
    parent = home.session(*FACT)
    parent.stop()
    fork = home.session(id="fork")
    fork.transcript.write_text(parent.transcript.read_text().replace(parent.id, "fork"))
    extend(fork.transcript, lines([claude_row(9, "user", "carry on", "fork", fork.cwd)]))
    fork.stop()
    assert archived(home.data) == [*SAID, "user: carry on"]
    assert fork.prompt(PROMPT) == ""
    assert "idle sockets" in home.session().prompt(PROMPT)


def test_a_growing_transcript_costs_only_its_new_rows(tmp_path):
    path, seen = tmp_path / "t.jsonl", []
    path.write_bytes(lines(claude_row(number, "user", f"old {number}") for number in range(500)))
    first = transcript.read(str(path), hosts.get("claude"), transcript.Cursor(), lambda turn: turn)
    extend(path, lines([claude_row(500, "user", "new")]))
    transcript.read(str(path), hosts.get("claude"), first.cursor, seen.append)
    assert [turn.text for turn in seen] == ["new"]


def test_half_written_unknown_and_broken_rows(home):
    last = lines([claude_row(2, "assistant", FACT[1])])
    odd = lines([{"type": "hologram", "message": {"content": "unknown"}}, [1], None]) + b"{broken\n\n"
    path = put(home, "t.jsonl", odd + lines([claude_row(1, "user", FACT[0])]) + last[:60])
    home.run("index")
    assert archived(home.data) == SAID[:1] and "left out 3 lines" in home.log()
    extend(path, last[60:])
    home.run("index")
    assert archived(home.data) == SAID


def test_a_row_written_straight_after_a_torn_one_is_kept(home):
    """The host was killed in mid-line, and the resumed session appends with no line break."""
    torn = lines([claude_row(2, "assistant", [{"type": "text", "text": "never finished"}])])[:-20]
    put(home, "t.jsonl", lines([claude_row(1, "user", FACT[0])]) + torn + lines([claude_row(3, "assistant", FACT[1])]))
    home.run("index")
    assert archived(home.data) == SAID


@pytest.mark.parametrize(
    "save",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(),
        lambda data: data.replace(b"\n", b" \n\n"),
        lambda data: data.replace(b'"uuid"', b'"cut": "\\ud83d", "bytes": "\xff", "size": NaN, "uuid"'),
    ],
    ids=["bom and crlf", "no last newline", "blank lines", "not strict json"],
)
def test_transcripts_as_they_get_saved(home, save):
    put(home, "t.JSONL", save(lines([claude_row(1, "user", FACT[0]), claude_row(2, "assistant", FACT[1])])))
    home.run("index")
    assert archived(home.data) == SAID


@pytest.mark.parametrize("cwd", ["C:\\Users\\dev\\app", "sub", "/work/\ud800\0", "/work/\udcff"])
def test_a_strange_start_folder_is_archived_but_not_taken_for_this_project(home, cwd):
    put(home, "t.jsonl", lines([claude_row(1, "user", FACT[0], cwd=cwd)]))
    home.run("index")
    assert archived(home.data) == SAID[:1] and home.search("kiosk") == []


def test_a_reply_that_lands_after_stop_is_archived(home):
    session = home.session(FACT[0])
    session.hook("generate", last_assistant_message=FACT[1])
    session.add({"role": "assistant", "text": FACT[1]})
    home.settle()
    assert archived(home.data) == SAID


def test_session_start_catches_up_and_a_resume_adds_no_duplicates(home):
    missed = home.session(*FACT)
    home.session().start()
    assert archived(home.data) == SAID
    missed.add("and by day?", "It is fine by day.").start("resume")
    assert archived(home.data) == [*SAID, "user: and by day?", "assistant: It is fine by day."]


def test_bulk_output_codes_and_our_own_notes_are_dropped(home):
    note = "<fff_subconscious>\nrecalled\n</fff_subconscious>"
    read = {"type": "tool_use", "id": "r", "name": "Read", "input": {"file_path": "src/app.py"}}
    rows = [
        claude_row(1, "user", f"\x1b[1mbuild it\x1b[0m{note}<system-reminder>be brief</system-reminder>"),
        *claude_command(2, "make", "compiling\n" * 5000 + "\x1b[31mmain.c:3:1: error: no such type\x1b[0m", True),
        *claude_command(4, "subconscious search kiosk", "ValueError: an old one"),
        claude_row(6, "assistant", [{"type": "thinking", "thinking": "hmm"}, read]),
        claude_row(7, "user", [{"type": "tool_result", "tool_use_id": "r", "content": "KeyError: in a docstring"}]),
        claude_row(8, "user", "a summary", isCompactSummary=True),
    ]
    put(home, "t.jsonl", lines(rows))
    home.run("index")
    expected = ["user: build it", "ran: make", "error: main.c:3:1: error: no such type", "file: Read src/app.py"]
    assert archived(home.data) == expected


def test_an_excluded_project_is_read_only_once_it_no_longer_is(home):
    session = home.session(*FACT, cwd=home.project("client") / "api")
    home.set(exclude=["~/code/client"])
    home.run("index")
    session.add("more on the kiosk", "Yes.")
    home.run("index")
    assert not home.files_holding("kiosk")
    home.set(exclude=[])
    home.run("index")
    assert archived(home.data)[:2] == SAID


def test_a_session_run_with_mode_off_is_skipped_for_good_even_through_a_fork(home):
    home.set(mode="off")
    session = home.session(*FACT)
    session.prompt("anything at all")
    home.run("index")
    home.set(mode="every")
    session.add("resumed: more on the kiosk", "Yes.").stop()
    fork = session.transcript.read_text().replace(session.id, "fork").encode()
    put(home, "fork.jsonl", fork + lines([claude_row(9, "user", "carry on", "fork", session.cwd)]))
    home.run("index")
    assert archived(home.data) == ["user: carry on"] and not home.files_holding("kiosk")


def test_the_archive_outlives_the_transcript_and_the_cache_comes_back_by_itself(home):
    old = home.session(*FACT)
    old.stop()
    old.transcript.unlink()
    shutil.rmtree(home.cache)
    session = home.session()
    assert session.prompt(PROMPT) == ""
    home.settle()
    assert "idle sockets" in session.prompt(PROMPT)


def test_all_that_is_written_is_private(home):
    home.session(*FACT).stop()
    assert [path for path in home.data.rglob("*") if path.stat().st_mode & 0o077 and "rules" not in str(path)] == []


@pytest.mark.parametrize("setting", ["fff_canon_roots", "fff_transcripts_root"])
def test_note_folders_follow_edits_renames_and_deletions(home, setting):
    notes = home.path / "notes"
    (notes / "ops").mkdir(parents=True)
    home.set(**{setting: ["~/notes", "~/missing"]})
    note = notes / "ops/kiosk.md"
    note.write_text("# Kiosk\n\nThe modem drops sockets.\n\n## Power\n\nIt runs on a walrus battery.\n")
    home.run("index")
    assert home.search("walrus") == ["Kiosk > Power\nIt runs on a walrus battery."]
    assert f"{home.path}/missing: it does not exist" in home.log()
    note.write_text("# Kiosk\n\nIt runs on a narwhal battery.\n")
    assert home.search("narwhal") and not home.search("walrus modem")
    note = note.rename(notes / "moved.txt")
    assert [hit["path"] for hit in home.json("search", "narwhal")] == [str(note)]
    note.unlink()
    assert not home.search("narwhal")


def test_a_note_that_cannot_be_used_is_named_and_the_others_are_indexed(home):
    notes = home.path / "notes"
    notes.mkdir()
    home.set(fff_canon_roots=[str(notes)])
    (notes / "windows.MD").write_bytes("\ufeff# Küche\r\n\r\nThe walrus is here.\r\n".encode())
    (notes / "latin.md").write_bytes("café".encode("latin-1"))
    (notes / "wide.txt").write_bytes("text".encode("utf-16-le"))
    (notes / "dangling.md").symlink_to("nowhere")
    os.mkfifo(notes / "pipe.md")
    with (notes / "huge.txt").open("wb") as file:
        file.truncate(30_000_000)
    complaints = "".join(home.run("index").stderr.split())
    assert all(f"{name}isleftout" in complaints for name in ("latin.md", "wide.txt", "pipe.md", "huge.txt"))
    assert home.search("walrus") == ["Küche\nThe walrus is here."]


def test_a_large_history_with_notes_is_indexed_by_workers_without_loss(home):
    notes = home.path / "notes"
    notes.mkdir()
    home.set(fff_canon_roots=[str(notes)])
    for number in range(12):
        home.session(f"question {number}", ("filler words " * 20 + "\n") * 3000 + f"walrus{number}")
        (notes / f"{number}.md").write_text(f"narwhal{number}")
    home.run("index")
    for word in ("walrus", "narwhal"):
        assert len(home.search(" ".join(f"{word}{number}" for number in range(12)), "--limit", "50")) == 12


def test_a_documents_id_is_of_its_text_before_redaction_without_what_is_private():
    assert turn_ids.of_document("/app", "pw <private>x</private> ok\r\n") == archive.make_id("/apppw [private] ok")
