"""Properties of the term and passage splitters."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious.index import splitting
from subconscious.recall import block
from subconscious.records import Turn, clip
from subconscious.text import terms

prose = st.text(st.sampled_from("ab Z.\n#-=`:。語"), max_size=300) | st.text(max_size=100)


@given(prose, st.integers(2, 50))
def test_pieces_fit_and_add_up_to_the_text(text, size):
    pieces = list(splitting.pieces(text, size))
    assert "".join(pieces) == text and all(0 < len(piece) <= size for piece in pieces)


@given(
    st.lists(st.tuples(st.sampled_from(["assistant", "ran", "error", "subagent"]), st.integers(1, 400))), st.booleans()
)
def test_an_exchange_keeps_every_word_under_distinct_ids(shape, asked):
    shape = [("user", 30 * len(shape) + 1)] * asked + shape or [("user", 1)]
    turns = [
        Turn(f"{n + 1:010x}000000", "2026", role, " ".join(f"t{n}w{k}." for k in range(words)))
        for n, (role, words) in enumerate(shape)
    ]
    found = splitting.exchange(turns)
    kept = " ".join(f"{part.asked} {part.clues} {part.text}" for part in found).split()
    assert {word for turn in turns for word in turn.text.split()} <= set(kept)
    assert len({part.id for part in found}) == len(found)


@given(st.lists(st.sampled_from(["# ", "## ", "- ", "", "  ", "\n", "```\n", "1. "]), max_size=25))
def test_a_note_keeps_every_word(starts):
    text = "".join(f"{start}word{n}\n" for n, start in enumerate(starts))
    kept = " ".join(f"{headings} {body}" for headings, body in splitting.sections(text)).split()
    assert {f"word{n}" for n in range(len(starts))} <= set(kept)


def test_a_note_is_split_by_heading_and_paragraph():
    text = "Ops\n===\n\n## Deploys\nNever on Fridays.\n\nRun this:\n\n```\n# not a heading\n\nmake\n```\n"
    assert list(splitting.sections(text)) == [
        ("Ops > Deploys", "Never on Fridays."),
        ("Ops > Deploys", "Run this:\n```\n# not a heading\n\nmake\n```"),
    ]


@given(st.text(st.characters(), max_size=60))
def test_any_text_gives_the_same_terms_whatever_its_spacing(text):
    assert terms.of(f"\n {text}\r\n".replace(" ", " \t")) == terms.of(text)


@given(st.lists(prose | st.just("</fff_subconscious>"), max_size=5), st.integers(0, 600))
def test_a_block_is_bounded_and_has_one_line_an_item(texts, limit):
    out = block.Block(limit)
    added = sum(out.add("label", text) for text in texts)
    assert len(out.text()) <= limit
    tags = out.text().count("<fff_subconscious") + out.text().count("</fff_subconscious")
    assert (tags, len(out.text().splitlines())) == ((2, added + 3) if added else (0, 0))


@given(prose, st.integers(1, 40))
def test_clip_gives_one_bounded_line(text, limit):
    assert len(clip(text, limit)) <= limit and "\n" not in clip(text, limit)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("RÉSUMÉ", "resume"),
        ("re\u0301sume\u0301", "résumé"),
        ("Größe", "grosse"),
        ("ＡＰＩ", "api"),
        ("платежам", "Платеж"),
    ],
)
def test_accents_case_width_and_endings_do_not_matter(text, same):
    assert terms.of(text) == terms.of(same) != []


@given(st.lists(st.sampled_from(["café", "数据库", "λόγος", "שלום", "데이터", "ไทย", "ありがとう", "naïve", "x1"])))
def test_no_word_of_any_script_is_lost(words):
    assert all(terms.of(word) for word in words)
    assert terms.of(" ".join(words)) == [term for word in words for term in terms.of(word)]
