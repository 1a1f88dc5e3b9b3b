"""`subconscious grep`, with the real fff wheel."""

import os
import subprocess

import pytest
from support.calls import needs_fff
from support.home import wait_for


@pytest.fixture
def notes(home):
    (folder := home.path / "notes").mkdir()
    home.set(fff_python=os.environ.get("TEST_FFF_PYTHON", ""), fff_canon_roots=[str(folder)])
    return folder


def grep(home, pattern, *options):
    return [hit["text"] for hit in home.json("grep", *options, "--", pattern)]


@needs_fff
@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("RETRYpol", "Set maxRetryPolicy here."),
        ("привет мир", "ПРИВЕТ, он сказал: ПриВет Мир"),
        ("ÉCOLE Normale", "une école normale"),
        ("字幕", "中文字幕文件"),
        ("!x", "Negate with !x only."),
        ("*.py", "Lint *.py files."),
        ("src/ a.b (c", "See src/ a.b (c) there."),
        ("--force", "Never push --force."),
        ("needle", "hay " * 200 + "needle"),
    ],
)
def test_the_pattern_is_plain_text_in_any_case_and_script(home, notes, pattern, line):
    (notes / "a.md").write_text(f"{line}\n\nA decoy: x, main.py, src/ aXb (c\n", encoding="utf-8")
    assert grep(home, pattern) == [line]


@needs_fff
def test_every_match_is_found_up_to_the_limit(home, notes):
    for number in range(450):
        (notes / f"{number}.md").write_text(f"quokka file {number}\n")
    (notes / "long.md").write_text("".join(f"quokka line {number}\n\n" for number in range(60)))
    assert len(set(grep(home, "quokka", "--limit", 1000))) == 510
    assert len(grep(home, "quokka", "--limit", 7)) == 7


@needs_fff
def test_it_covers_this_projects_archive_and_the_memories_even_in_a_dotfiles_repository(home, notes):
    subprocess.run(["git", "init", "-q", home.path], env=home.env, check=True)
    (home.path / ".gitignore").write_text(".subconscious/\n")
    home.session("where is libquokka?", "In vendor.")
    home.session("elsewhere, libquokka is banned", "Noted.", cwd=home.project("other"))
    home.run("remember", "Pin libquokka to 2.1")
    home.run("index")
    assert sorted(hit["kind"] for hit in home.json("grep", "bquokk")) == ["memory", "turn"]
    assert len(grep(home, "bquokk", "--all-projects")) == 3


@needs_fff
def test_a_file_over_ten_mebibytes_is_searched(home, notes):
    (notes / "big.md").write_text((" " * 1023 + "\n") * 11_000 + "the last quokka\n")
    assert grep(home, "quokka") == ["the last quokka"]


@needs_fff
def test_linked_notes_and_single_files_are_searched(home, notes):
    for name in ("linked", "single"):
        (home.path / f"{name}.md").write_text(f"{name} quokka\n")
    (notes / "link.md").symlink_to(home.path / "linked.md")
    home.set(fff_canon_roots=[str(notes), str(home.path / "single.md"), str(home.path / "missing")])
    home.run("index")
    assert sorted(grep(home, "quokka")) == ["linked quokka", "single quokka"]


@needs_fff
def test_what_is_private_is_never_shown_and_takes_no_place(home, notes):
    secret = "Zx9" * 5
    subprocess.run(["git", "init", "-q", notes], env=home.env, check=True)
    (notes / "open.md").write_text(f"quokka DB_PASSWORD={secret}\n")
    (notes / "diary.md").write_text("<private>\n\nquokka hush\n\n</private>\n")
    (notes / "keys.env").write_text("quokka hush\n")
    (notes / ".trash").mkdir()
    (notes / ".trash/old.md").write_text("quokka hush\n")
    assert grep(home, "quokka", "--limit", 1) == ["quokka DB_PASSWORD=[redacted]"]
    assert grep(home, "hush") == grep(home, secret) == []


@pytest.mark.parametrize("python", ["/no/such/python", "/bin/cat", "/bin/echo"])
def test_without_fff_it_says_how_to_get_it(home, python):
    home.set(fff_python=python)
    done = home.run("grep", "quokka", check=False)
    assert done.returncode and "pip install" in done.stderr


def test_an_interpreter_that_hangs_is_ended_and_the_note_is_still_written(home, model):
    (python := home.path / "python").write_text("#!/bin/sh\nsleep 600\n")
    python.chmod(0o700)
    home.set(fff_python=str(python))
    home.session("where is libquokka kept?", "In vendor.").stop()
    wait_for(lambda: not home.processes())
    assert "fff did not answer" in home.log() and len(model.requests) == 1
