"""`subconscious grep`, with the real fff wheel and with the scan that stands in for it."""

import json
import os
import subprocess
import sys

import pytest
from support.calls import needs_fff
from support.checkout import run
from support.home import wait_for

from subconscious import settings
from subconscious.recall import fff, fff_child
from subconscious.store import projects, scope


@pytest.fixture(params=[pytest.param("fff", marks=needs_fff), "scan"])
def notes(home, request):
    (folder := home.path / "notes").mkdir()
    python = os.environ["TEST_FFF_PYTHON"] if request.param == "fff" else ""
    home.set(fff_python=python, fff_canon_roots=[str(folder)])
    return folder


def grep(home, pattern, *options):
    return [hit["text"] for hit in home.json("grep", *options, "--", pattern)]


LINES = {
    "RETRYpol": "Set maxRetryPolicy here.",
    "привет мир": "ПРИВЕТ, он сказал: ПриВет Мир",
    "ÉCOLE Normale": "une école normale",
    "字幕": "中文字幕文件",
    "!x": "Negate with !x only.",
    "*.py": "Lint *.py files.",
    "src/ a.b (c": "See src/ a.b (c) there.",
    "--force": "Never push --force.",
    "needle": "hay " * 200 + "needle",
}


def test_the_pattern_is_plain_text_in_any_case_and_script(home, notes):
    for number, line in enumerate(LINES.values()):
        (notes / f"{number}.md").write_text(f"{line}\n\nA decoy: x, main.py, src/ aXb (c\n", encoding="utf-8")
    assert {pattern: grep(home, pattern) for pattern in LINES} == {pattern: [line] for pattern, line in LINES.items()}


def test_every_match_is_found_up_to_the_limit(home, notes):
    for number in range(450):
        (notes / f"{number}.md").write_text(f"quokka file {number}\n")
    (notes / "long.md").write_text("".join(f"quokka line {number}\n\n" for number in range(60)))
    assert len(set(grep(home, "quokka", "--limit", 1000))) == 510
    assert len(grep(home, "quokka", "--limit", 7)) == 7


def test_it_covers_this_projects_archive_and_the_memories_even_in_a_dotfiles_repository(home, notes):
    subprocess.run(["git", "init", "-q", home.path], env=home.env, check=True)
    (home.path / ".gitignore").write_text(".subconscious/\n")
    home.session("where is libquokka?", "In vendor.")
    home.session("elsewhere, libquokka is banned", "Noted.", cwd=home.project("other"))
    home.run("remember", "Pin libquokka to 2.1")
    home.run("index")
    assert sorted(hit["kind"] for hit in home.json("grep", "bquokk")) == ["memory", "turn"]
    assert len(grep(home, "bquokk", "--all-projects")) == 3


def test_a_file_over_ten_mebibytes_is_searched(home, notes):
    (notes / "big.md").write_text((" " * 1023 + "\n") * 11_000 + "the last quokka\n")
    assert grep(home, "quokka") == ["the last quokka"]


def test_linked_notes_and_single_files_are_searched(home, notes):
    for name in ("linked", "single"):
        (home.path / f"{name}.md").write_text(f"{name} quokka\n")
    (notes / "link.md").symlink_to(home.path / "linked.md")
    home.set(fff_canon_roots=[str(notes), str(home.path / "single.md"), str(home.path / "missing")])
    home.run("index")
    assert sorted(grep(home, "quokka")) == ["linked quokka", "single quokka"]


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
def test_a_chosen_interpreter_without_fff_is_an_error_that_says_how_to_get_it(home, python):
    home.set(fff_python=python)
    done = home.run("grep", "quokka", check=False)
    assert done.returncode and "pip install" in done.stderr


@needs_fff
def test_the_scan_finds_the_very_lines_that_fff_does_for_several_patterns(home):
    (notes := home.path / "notes").mkdir()
    (notes / "a.md").write_bytes(("Quokka\r\n\r\nÉmu and quokka\r\n" + "filler\n" * 200_000 + "ému").encode())
    (notes / "b.md").write_text("quokka quokka\n" * 9)
    (notes / "c.jsonl").write_text("quokka\n")
    request = json.dumps({"roots": [str(notes)], "patterns": ["QUOKKA", "ému"], "seconds": 60, "needs_fff": False})
    pythons = (os.environ["TEST_FFF_PYTHON"], sys.executable)
    real, scan = (json.loads(run(home, python, "-I", fff_child.__file__, input=request).stdout) for python in pythons)
    assert real["with_fff"] and not scan["with_fff"]
    assert sorted(scan["lines"]) == sorted(real["lines"]) and len(scan["lines"]) == 9


def test_an_interpreter_that_hangs_is_ended_and_the_note_is_still_written(home, model):
    (python := home.path / "python").write_text("#!/bin/sh\nsleep 600\n")
    python.chmod(0o700)
    home.set(fff_python=str(python))
    home.session("where is libquokka kept?", "In vendor.").stop()
    wait_for(lambda: not home.processes())
    assert "fff did not answer" in home.log() and len(model.requests) == 1


def test_a_replay_finds_nothing_from_later_days(home, monkeypatch):
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    for month in ("06", "08"):
        home.session("which daemon is it?", f"It is zorblink{month}.", date=f"2026-{month}-01")
    home.run("index")
    config = settings.load()
    visible = scope.Scope(config, projects.identify(str(home.project())))
    found = fff.grep(["zorblink"], config, visible, seconds=30, most_files=1, before="2026-07-01")
    assert [item.text for item in found] == ["It is zorblink06."]
