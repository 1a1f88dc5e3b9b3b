"""Which project a turn belongs to, and what exclusion keeps out."""

import os
import shutil
import unicodedata

import pytest
from support.transcripts import agent, bash, pi_tool, tool, user

from subconscious.store import archive, projects

FACT = [user("batch size?"), agent("250")]


def at(folder, rows):
    return [row | {"cwd": str(folder)} for row in rows]


def test_a_repository_keeps_its_history_through_renames_moves_and_a_new_remote(history):
    app = history.repository("app", "git@example.com:one/app.git")
    history.claude(FACT, cwd=app)
    history.capture()
    shop = app.rename(app.with_name("shop"))
    history.git(shop, "remote", "set-url", "origin", "git@example.com:two/shop.git")
    assert "250" in history.seen_from(shop)
    history.claude([user("as shop")], "two", shop)
    history.capture()
    moved = shutil.copytree(shop, history.path / "disk/shop")
    history.git(moved, "remote", "remove", "origin")
    assert not history.seen_from(moved), "a copy is its own project while the original is there"
    shutil.rmtree(shop)
    assert {"250", "as shop"} <= history.seen_from(moved)
    assert set(projects.identify(str(app)).keys) & set(projects.identify(str(moved)).keys), "for `project: ~/code/app`"


@pytest.mark.parametrize("origins", [("git@example.com:one/a.git", "git@example.com:two/b.git"), (None, None)])
def test_a_repository_does_not_inherit_by_taking_a_path(history, origins):
    old = history.claude(FACT, cwd=(app := history.repository("app", origins[0])))
    history.capture()
    former = app.rename(app.with_name("former"))
    history.claude([user("new here")], "two", history.repository("app", origins[1]))
    os.utime(old, (1e9, 1e9))  # So that it is read again.
    assert (history.seen_from(app), history.seen_from(former)) == ({"new here"}, {"batch size?", "250"})


def test_a_fresh_clone_from_another_remote_is_the_same_repository(history):
    history.claude(FACT, cwd=(app := history.repository("app")))
    history.capture()
    history.git(history.path, "clone", "--bare", app, "hub.git")
    history.git(history.path / "hub.git", "gc")
    shutil.rmtree(app)
    history.git(history.path, "clone", "hub.git", app)
    assert "250" in history.seen_from(app)


def test_turns_belong_to_the_repository_that_they_were_about(history, read):
    app, lib = history.repository("app"), history.repository("lib")
    rows = [user("hello"), user("into app"), *at(app, [*bash("ls"), agent("250")]), user("now lib")]
    rows += [*tool("Edit", {"file_path": f"{lib}/a.py"}, "ok"), agent("300")]
    read(history.claude(rows, cwd=app.parent))
    assert history.seen_from(app) == {"into app", "ls", "250"}
    assert history.seen_from(lib) == {"now lib", f"Edit {lib}/a.py", "300"}
    assert len(history.seen_from(app.parent)) == 7
    assert [turn.text for turn in archive.turns_of("one")[1]][:5] == ["hello", "into app", "ls", "250", "now lib"]


def test_in_pi_commands_show_the_repository(history):
    app = history.repository("app")
    history.pi([FACT[0], *pi_tool("bash", {"command": "cd app && ls"}, "a"), FACT[1]], cwd=app.parent)
    assert history.seen_from(app) == {"batch size?", "cd app && ls", "250"}


def test_an_excluded_projects_worktree_stays_out_until_it_is_no_longer_excluded(history):
    client = history.repository("client")
    history.git(client, "worktree", "add", "../hotfix")
    history.set(exclude=["~/code/client"])
    history.claude(FACT, cwd=client.with_name("hotfix"))
    assert history.turns() == []
    history.git(client, "worktree", "remove", "../hotfix")
    shutil.rmtree(history.data / "state")
    assert history.turns() == []
    history.set(exclude=[])
    assert "250" in history.seen_from(client)


def test_so_does_one_that_was_deleted_before_we_saw_it(history):
    client = history.repository("client")
    history.git(client, "worktree", "add", "../hotfix")
    history.set(exclude=["~/code/client"])
    history.claude(FACT, cwd=client.with_name("hotfix") / "src")
    shutil.rmtree(client.with_name("hotfix"))
    assert history.turns() == []


def test_exclusion_follows_each_rows_folder_in_either_unicode_form(history, read):
    app, client = history.repository("app"), history.repository(unicodedata.normalize("NFD", "café"))
    history.set(exclude=["~/code/CAFÉ"])
    peek = bash(f"cd {client} && make", "error: in the client", True)
    rows = [user("before"), *at(client / "src", FACT), user("after"), *peek]
    assert read(history.claude(rows, cwd=app)) == ["user: before", "user: after"]
    history.set(exclude=[])
    assert "250" in history.seen_from(client)


@pytest.mark.parametrize("folder", ["client", "app/vault"])
def test_model_exclude_follows_each_rows_folder(history, folder):
    app, _ = history.repository("app"), history.repository("client")
    history.claude([user("before"), *at(app.parent / folder, FACT)], cwd=app)
    history.capture()
    history.set(model_exclude=[f"~/code/{folder}"])
    assert "250" in history.seen_from(app.parent / folder)
    assert "250" not in history.seen_from(app.parent / folder, for_model=True) | history.seen_from(app, for_model=True)
    assert str(app.parent / folder) in archive.turns_of("one")[0].places


REACHING = [
    "for f in ../client/*.txt; do wc $f; done",
    "make -C ../client sync", "npm --prefix=../client run sync", "tool --any-option ~/code/client/quokka.txt",
    "make && cd .. && ./client/sync.sh", 'cat "$HOME/code/client/a b" | wc', "DIR=../client make",
    "docker run -v ../client:/src image", "make > ../client/log", "ls ../hotfix/src", "make -C link",
    "cd .. && cd client", "wc < ../client/a", "bash -c 'make -C ../client'", "echo $(cat ../client/a)",
    "cc -I../client/inc a.c", "cd ..; ls client", "make -C ../client 'never closed",
    "(cd ../client && make)", "python ../client/a.py <<E\nquit\nE",
]  # fmt: skip
STAYING = ["make client", "curl https://example.com/client/a", "ls ../client-docs", "git commit -m 'the client'"]


def beside_a_client(history):
    app, client = history.repository("app"), history.repository("client")
    history.git(client, "worktree", "add", "../hotfix")
    (app / "link").symlink_to(client)
    return app


@pytest.mark.parametrize("glob", ["~/code/client", "client"])
def test_a_command_that_names_any_path_in_an_excluded_project_is_left_out(history, glob):
    app = beside_a_client(history)
    history.set(exclude=[glob])
    rows = [row for command in REACHING for row in bash(command, "Error: quokka is unreachable", True)]
    history.claude([user("sync"), *rows, *(row for command in STAYING for row in bash(command))], cwd=app)
    assert history.turns() == ["user: sync", *(f"ran: {command}" for command in STAYING)]
    assert [path for path in history.data.rglob("*") if path.is_file() and b"quokka" in path.read_bytes()] == []
    history.set(exclude=[])
    assert {f"ran: {command}" for command in REACHING} <= set(history.turns())


def test_such_a_command_keeps_its_session_from_the_model(history):
    app = beside_a_client(history)
    history.set(model_exclude=["~/code/client"])
    for number, command in enumerate(REACHING + STAYING):
        history.claude(bash(command), f"s{number}", app)
    assert history.seen_from(app) == {*REACHING, *STAYING}
    assert history.seen_from(app, for_model=True) == set(STAYING)
