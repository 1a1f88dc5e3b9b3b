"""Two machines, with the same repository at different paths, that share archive/, memories/ and forgotten/."""

import shutil
import subprocess

import pytest
from support.analysis import stored
from support.traces import traces

SHARED = ("archive", "memories", "forgotten")
ORIGIN = "git@example.com:team/app.git"


@pytest.fixture
def machines(make_home):
    one, two = make_home("one"), make_home("two")
    one.project("app", ORIGIN)
    two.project("app", "https://example.com/team/app")
    return one, two


def git(home, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    done = subprocess.run(["git", *identity, *arguments], cwd=home.data, env=home.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def sync_by_git(one, two):
    for home in (one, two):
        git(home, "init")
        (home.data / ".gitignore").write_text("/*\n!/.gitattributes\n" + "".join(f"!/{name}\n" for name in SHARED))
        (home.data / ".gitattributes").write_text("archive/** merge=union\n")
        git(home, "add", "-A")
        git(home, "commit", "--allow-empty", "-m", "Sync")
    for home, other in ((one, two), (two, one)):
        git(home, "pull", "--no-rebase", "--no-edit", "--allow-unrelated-histories", str(other.data), "main")
    for home in (one, two):
        home.run("index")


def test_git_carries_history_memories_and_forgetting(machines):
    one, two = machines
    one.session("The walrus bucket holds receipts.", "Fine.").end()
    session = two.session("The ocelot cluster runs payroll.", "Fine.", "The quokka account is in Lisbon.", id="second")
    session.end()
    one.run("remember", "Narwhal builds run nightly.")
    two.run("remember", "The quokka account is audited.")
    sync_by_git(one, two)
    assert one.search("ocelot") and two.search("walrus") and len(stored(one)) == 2 and stored(one) == stored(two)
    one.run("forget", "--yes", "quokka")
    session.add("Gibbon backups rotate weekly.", "Fine.", "And the quokka account again.").end()
    for _ in range(2):
        sync_by_git(one, two)
        for home in machines:
            assert not traces(home, "quokka") and home.search("gibbon") and home.search("ocelot")
    two.session("Only this machine has seen the tapir queue.", id="third").end()
    two.run("forget", "--yes", "--project", "app")
    sync_by_git(one, two)
    assert not [trace for home in machines for word in ("walrus", "narwhal", "tapir") for trace in traces(home, word)]


def test_conflict_copies_and_stale_files_bring_nothing_back(machines):
    one, two = machines
    two.session("The quokka account is in Lisbon.", "Fine.", "The walrus bucket holds receipts.").end()
    two.run("remember", "The quokka account is audited.")
    two.run("remember", "Narwhal builds run nightly.")
    originals = [path.relative_to(two.data) for name in SHARED for path in (two.data / name).rglob("*.*")]

    def arrive(spell):
        for path in originals:
            (target := one.data / spell(path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(two.data / path, target)

    def as_conflict(path):
        return path.with_stem(path.stem + ".sync-conflict-20260601-101010-ABCDEFG")

    arrive(lambda path: path)
    arrive(as_conflict)
    assert len(stored(one)) == 2
    one.run("forget", "--yes", "quokka")
    for spell in (lambda path: path, as_conflict, lambda path: path.parent / ".stversions" / path.name):
        arrive(spell)
        one.run("index")
        assert not traces(one, "quokka") and len(one.search("walrus")) == 1
    shutil.copytree(one.data / "forgotten", two.data / "forgotten")
    two.run("index")
    assert not traces(two, "quokka") and stored(two) == ["Narwhal builds run nightly."]
