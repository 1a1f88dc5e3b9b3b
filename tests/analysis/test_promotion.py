"""promote: the one command that writes into a project."""

import pytest
from support.analysis import on_terminal

from subconscious.analysis import promotion

RULE = "Never mock the database."
NEW = f"## Notes for agents\n\n- {RULE}\n"


def remember(home, *arguments, cwd=None):
    return home.run("remember", *arguments, cwd=cwd).stdout.partition("Remembered as ")[2].partition(":")[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", NEW),
        ("# Shop\r\r## Notes for agents\r- Old\r\r# End", f"# Shop\r\r## Notes for agents\r- Old\r- {RULE}\r\r# End"),
        ("# Shop", "# Shop\n\n" + NEW),
        ("\ufeff# Shop\r\n", "\ufeff# Shop\r\n\r\n" + NEW.replace("\n", "\r\n")),
        ("## Notes for agents\n\n- Old\n  one.\n\n# End", f"## Notes for agents\n\n- Old\n  one.\n- {RULE}\n\n# End"),
        ("\ufeff## Notes for agents\r\n\r\n- Old", f"\ufeff## Notes for agents\r\n\r\n- Old\r\n- {RULE}\r\n"),
    ],
)
def test_the_file_keeps_its_bytes_and_mode_and_gets_a_rule_once(home, old, new):
    (path := home.project() / "AGENTS.md").write_bytes(old.encode())
    path.chmod(0o664)
    (below := home.project() / "src").mkdir()
    name = remember(home, RULE)
    assert "@AGENTS.md" in home.run("promote", name, name, "--yes", cwd=below).stdout
    assert "already" in home.run("promote", name).stdout
    assert path.read_bytes() == new.encode() and path.stat().st_mode & 0o777 == 0o664
    assert home.json("memories")[0]["promoted"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("```\n## Notes for agents\n```\n", "```\n## Notes for agents\n```\n\n" + NEW),
        ("## Notes for agents", NEW),
        ("## Notes For Agents\n\nProse.\n\n## Next\n", f"## Notes For Agents\n\nProse.\n\n- {RULE}\n\n## Next\n"),
        ("## Notes for agents\n- a\n\n  more\n- b\n", f"## Notes for agents\n- a\n\n  more\n- b\n- {RULE}\n"),
        ("## Notes for agents\n```\n# a\n```\n", f"## Notes for agents\n```\n# a\n```\n\n- {RULE}\n"),
        ("a\r\nb\nc\n\n\n", "a\r\nb\nc\n\n\n" + NEW),
    ],
)
def test_a_rule_goes_at_the_end_of_our_section_and_never_into_code(old, new):
    assert promotion.Change("AGENTS.md", old, [f"- {RULE}"]).new() == new


def test_claudes_file_in_its_folder_counts_and_a_retired_rule_is_said_to_stay_there(home):
    (path := home.project() / ".claude/CLAUDE.md").parent.mkdir()
    path.write_text("")
    name = remember(home, RULE)
    assert "@AGENTS.md" not in home.run("promote", name, "--yes").stdout and path.read_text() == NEW
    assert "still has" in home.run("retire", name).stdout


def test_it_shows_the_change_and_asks(home):
    name, path = remember(home, RULE), home.project() / "AGENTS.md"
    assert home.run("promote", name, check=False).returncode == 1
    assert f"+ - {RULE}" in on_terminal(home, "n\n", "promote", name).stdout
    assert not path.exists() and not home.json("memories")[0]["promoted"]
    on_terminal(home, "y\n", "promote", name)
    assert path.read_text() == NEW


@pytest.mark.parametrize("link", [None, ("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")])
def test_claudes_own_file_and_links_between_the_two(home, link):
    app = home.project()
    (real := app / (link[1] if link else "CLAUDE.md")).write_text("")
    if link:
        (app / link[0]).symlink_to(link[1])
    assert "@AGENTS.md" not in home.run("promote", remember(home, RULE), "--yes").stdout
    assert real.read_text() == NEW and ((app / link[0]).is_symlink() if link else not (app / "AGENTS.md").exists())


def test_a_worktree_gets_it_in_its_own_file(home):
    (own := home.project() / ".git/worktrees/fix").mkdir(parents=True)
    (own / "commondir").write_text("../..\n")
    (tree := home.path / "code/fix").mkdir()
    (tree / ".git").write_text(f"gitdir: {own}\n")
    home.run("promote", remember(home, RULE), "--yes", cwd=tree)
    assert (tree / "AGENTS.md").read_text() == NEW and not (home.project() / "AGENTS.md").exists()


def test_what_is_refused_changes_nothing(home):
    own, path = remember(home, RULE), home.project() / "AGENTS.md"
    others = {"global": remember(home, "--global", "Be brief."), "No memory": "mz"}
    others["another project"] = remember(home, "Use tabs.", cwd=home.project("other"))
    for why, name in others.items():
        assert why in home.run("promote", own, name, "--yes", check=False).stderr and not path.exists()
    path.write_text("# Shop", encoding="utf-16")
    assert "not UTF-8" in home.run("promote", own, "--yes", check=False).stderr
    path.unlink()
    path.symlink_to(outside := home.path / "outside.md")
    assert "outside" in home.run("promote", own, "--yes", check=False).stderr and not outside.exists()


def test_no_quote_id_secret_or_home_path_is_written_and_text_stays_text(home):
    token, app = "ghp_" + "a1B2c3D4e5F6" * 3, home.project()
    text = f"Run {app}/bin/x in ~/code/app with {home.path}/key\n# and {token} (m0123456789ab), ask @ops <!-- now"
    (path := home.data / "memories/rule.md").parent.mkdir(parents=True)
    path.write_text(f"---\nid: mine\nproject: {app}\n---\n{text}\n\nWhy: it is safe\n\nQuote:\n> ugh, just do it\n")
    home.run("promote", "mine", "--yes")
    line = (app / "AGENTS.md").read_text().splitlines()[2]
    assert line.startswith("- Run bin/x in . with ~/key # and ") and token not in line and "m0123" not in line
    assert line.endswith(", ask `@ops` `<!--` now Why: it is safe")


@pytest.mark.parametrize("end", ["</private>", ""])
def test_a_private_section_that_spans_the_reason_is_not_promoted_or_recalled(home, end):
    name = remember(home, RULE)
    path = home.data / f"memories/{name}.md"
    path.write_text(path.read_text().rstrip() + f" <private>Ask Ana.\n\nWhy: the quokka outage{end}\n")
    home.run("promote", name, "--yes")
    assert "quokka" not in (home.project() / "AGENTS.md").read_text() and not home.search("quokka outage")
