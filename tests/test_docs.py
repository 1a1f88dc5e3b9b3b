"""The reference pages say what the code does."""

import json
import re

import typer.main
from support.home import ROOT
from typer.testing import CliRunner

from subconscious import __version__, settings
from subconscious.cli.main import application


def rows(page):
    lines = (ROOT / "docs" / page).read_text().splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| `")]


def test_the_commands_page_has_every_command_and_option():
    documented = {row[0].strip("`").split()[0]: set(re.findall(r"--[\w-]+", row[1])) for row in rows("commands.md")}
    assert documented == {
        name: {option for parameter in command.params for option in parameter.opts if option.startswith("--")}
        for name, command in typer.main.get_command(application()).commands.items()
    }


def test_the_settings_page_has_every_key_and_default():
    documented = {row[0].strip("`"): json.loads(row[1].strip("`")) for row in rows("settings.md")}
    assert documented == settings.read_file(settings.DEFAULTS)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [(page, *link) for page in pages for link in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text())]
    for page, target, anchor in links:
        text = (page.parent / target).read_text().replace("'", "")  # Anchors drop them.
        assert not anchor or re.search(rf"^#+ {anchor.replace('-', '.')}$", text, re.I | re.M), (page, anchor)
    assert {target for page, target, _ in links if page == pages[0]} >= {f"docs/{page.name}" for page in pages[1:]}


def test_every_manifest_has_the_changelogs_version():
    versions = {
        json.loads((ROOT / name).read_text())["version"] for name in ("package.json", ".claude-plugin/plugin.json")
    }
    versions.add(__version__)
    assert versions == {re.search(r"^## (\d\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1]}


def test_help_leads_with_everyday_commands_and_gives_flags_no_value():
    pages = [CliRunner().invoke(application(), [*words, "--help"]).output for words in ([], ["search"], ["forget"])]
    assert pages[0].index("remember") < pages[0].index("uninstall") < pages[0].index("reprocess")
    assert all("--help" in page and "bool" not in page.lower() for page in pages)
