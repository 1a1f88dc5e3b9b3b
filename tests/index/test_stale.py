"""A memory goes stale with the file that it names, in each checkout by itself."""

import subprocess

import pytest

from subconscious.index import stale
from subconscious.index.passage import Passage
from subconscious.store import projects

ODD_NAMES = ("web/(shop)/[id]/page.tsx", "web/My Notes.md", "web/Dockerfile")


class Repository:
    def __init__(self, path):
        self.root, self.shard = path / "app", str(path / "shard")
        for name in ("web/src/pricing.ts", "web/src/größe.ts", "README.md", *ODD_NAMES):
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(name)
        self.git("init"), self.git("add", "-A"), self.git("commit", "-m", "first")

    def git(self, *arguments):
        identity = ["-c", "user.name=x", "-c", "user.email=x@example.test"]
        env = {"HOME": str(self.root.parent), "PATH": "/usr/bin:/bin"}
        subprocess.run(["git", *identity, *arguments], cwd=self.root, env=env, check=True, capture_output=True)

    def remember(self, text, type="learning"):
        memory = Passage("m1", "memory", type=type, text=text.format(root=self.root))
        memory.places = [str(self.root)]
        stale.update(self.shard, {"m1.md": memory})

    def gone(self, worktree=None):
        return stale.among(["m1"], [self.shard], str(worktree or self.root)).get("m1")


@pytest.fixture
def app(tmp_path):
    return Repository(tmp_path)


@pytest.mark.parametrize(
    "text",
    ["VAT is in web/src/pricing.ts.", "See `./src/pricing.ts:12`", "(pricing.ts)", "税はsrc/pricing.tsで計算する",
     "In {root}/web/src/pricing.ts", "Sizes are in größe.ts"],
)  # fmt: skip
def test_a_file_that_went_before_the_memory_was_seen_is_known_however_it_is_named(app, text):
    app.git("rm", "-r", "web"), app.git("commit", "-m", "drop")
    app.remember(text)
    assert app.gone().endswith(".ts")
    app.git("checkout", "HEAD~1")
    assert not app.gone()


@pytest.mark.parametrize(
    ("text", "type"),
    [("Never bring web/src/pricing.ts back.", "preference"), ("Write docs/plan.md.", "todo"),
     ("The server reads /etc/app/pricing.ts and ~/pricing.ts.", "learning")],
)  # fmt: skip
def test_a_preference_and_a_file_that_the_repository_never_had_are_not_stale(app, text, type):
    app.git("rm", "-r", "web")
    app.remember(text, type)
    assert not app.gone()


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_name_with_brackets_spaces_or_no_ending(app, name):
    app.remember(f"It is in `{name.removeprefix('web/')}`.")
    assert not app.gone()
    app.git("rm", "-r", "web")
    assert app.gone() == name.removeprefix("web/")


def test_a_memory_from_another_machine_is_checked_against_the_clone_here(app, monkeypatch):
    monkeypatch.setattr(projects, "clones", {"origin:example.test/app": [str(app.root)]}.get)
    memory = Passage("m1", "memory", type="learning", text="VAT is in web/src/pricing.ts.")
    memory.places, memory.keys = ["/elsewhere/app"], ["dir:/elsewhere/app", "origin:example.test/app"]
    app.git("rm", "-r", "web")
    stale.update(app.shard, {"m1.md": memory})
    assert app.gone() == "web/src/pricing.ts"


def test_each_worktree_has_its_own_answer(app, tmp_path):
    app.remember("VAT is in web/src/pricing.ts.")
    app.git("worktree", "add", tmp_path / "other"), app.git("rm", "web/src/pricing.ts")
    assert app.gone() == "web/src/pricing.ts" and not app.gone(tmp_path / "other")


def test_a_bare_name_follows_its_file_and_a_later_file_is_learned(app):
    app.remember("VAT is in pricing.ts, and soon in vat.ts.")
    app.git("mv", "web/src/pricing.ts", "pricing.ts"), app.git("mv", "README.md", "vat.ts")
    stale.update(app.shard, {})
    assert not app.gone()
    (app.root / "vat.ts").unlink()
    assert app.gone() == "vat.ts"
    stale.update(app.shard, {"m1.md": None})
    assert not app.gone()
