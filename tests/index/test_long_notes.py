"""A long note that grows costs only its end, and gives what one reading of it would."""

import pytest

from subconscious import files, settings
from subconscious.forget.forgotten import Forgotten
from subconscious.index.loading import Loader
from subconscious.index.sources import Source

JOURNAL = "# Journal\n\n## Ops\n\n" + "".join(f"Entry {n} is about the kiosk and its modem.\n\n" for n in range(3000))
SECRET = "Zk1x9Qw3Lr7Tn5Vb"


@pytest.fixture
def load(tmp_path, compiled_rules, monkeypatch):
    monkeypatch.setenv("FFF_SUBCONSCIOUS_CACHE_DIR", str(compiled_rules))
    loader, path = Loader(settings.load(), Forgotten({})), tmp_path / "journal.md"

    def run(text, old=None):
        path.write_text(text)
        return loader.load(Source(str(path), "note", files.stamp(str(path))), old and old.entry)

    return run


def texts(passages):
    return [(item.asked, item.text) for item in passages]


@pytest.mark.parametrize(
    ("before", "added", "is_resumed"),
    [
        ("", "The walrus is new.\n", True),
        ("", "More.\n\n" * 3000 + "## Dev\n\nThe walrus is new.\n", True),
        (f"DB_PASSWORD={SECRET}\n\n", f"It is {SECRET} again.\n", True),
        (f"It is {SECRET} again.\n\n", f"DB_PASSWORD={SECRET}\n", False),
        ("<private>\n", f"Still {SECRET}.\n", False),
        ("```\n", "```\n\nThe walrus is new.\n", False),
    ],
    ids=["a line", "pages", "an old secret", "a new secret", "private", "code"],
)
def test_it_gives_what_one_reading_would(load, before, added, is_resumed):
    first = load(before + JOURNAL)
    second = load(before + JOURNAL + added, first)
    together = first.passages[: second.first] + second.passages
    assert (second.first > 2500) == is_resumed
    assert texts(together) == texts(load(before + JOURNAL + added).passages)
    assert not any(SECRET in item.text for item in together)


def test_an_edit_further_up_is_read(load):
    assert load(JOURNAL.replace("Entry 7 ", "Walrus 7 "), load(JOURNAL)).first == 0


def test_old_and_new_paragraphs_are_found_until_the_file_is_edited(home):
    (path := home.path / "journal.md").write_text("The narwhal daemon restarts at 03:00.\n\n" + JOURNAL)
    home.set(fff_canon_roots=[str(path)])
    home.run("index")
    path.write_text(path.read_text() + "The walrus is new.\n")
    assert home.search("walrus") and "03:00" in home.session().prompt("when does the narwhal daemon restart?")
    path.write_text(path.read_text().replace("03:00", "4:30"))
    assert "03:00" not in home.session().prompt("when does the narwhal daemon restart?")
