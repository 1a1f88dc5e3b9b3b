"""Sentences, whole words and cues, in several scripts."""

import random
import subprocess
import sys

import pytest

from subconscious.text import cues, sentences, words


@pytest.mark.parametrize(
    "text",
    [
        "NEVER push to main", "don’t push", "You can't.", "Using --force is forbidden.", "Das ist verboten!",
        "¡No lo hagas!", "mainへのpushは禁止です", "不要用sudo", "푸시하지 마세요", "«нельзя»", "_never_ do it",
    ],
)  # fmt: skip
def test_a_negation_is_known(text):
    assert cues.negates(text)


@pytest.mark.parametrize(
    "text", ["commit with --no-verify", "set no_cache", "another note", "非常好", "git log -n 3", ""]
)
def test_a_name_or_a_part_of_a_word_is_no_negation(text):
    assert not cues.negates(text)


def test_a_phrase_is_held_only_as_whole_words():
    assert words.holds("run the test.", "test")
    assert words.holds("先にtestを実行", "test")
    assert words.holds("本番へデプロイする", "デプロイ")
    assert not words.holds("the latest tests", "test")
    assert words.split("¿qué pasó—con npmを?") == ["qué", "pasó", "con", "npm"]


def test_a_cue_may_leave_its_ending_open_and_be_asked_for_at_the_start():
    cue = words.Cue("remain*, next step\n残り")
    assert cue.count("Two remaining. Next  step: 残りの件, but no next steps") == 3
    assert cue.opens("  Remains to be seen")
    assert not cue.opens("It remains")


def test_sentences_end_in_any_script_and_lose_their_decoration():
    text = "## Done\r\n---\r\n1. **Port** is 80.80. Why? 直した。本当？はい\n```sh\nls dist/**\n```"
    assert sentences.split(text) == ["Done", "Port is 80.80.", "Why?", "直した。", "本当？", "はい", "ls dist/**"]


def test_splitting_loses_no_word_and_gives_no_empty_sentence():
    chance = random.Random(1)
    pieces = ["word", "語", ". ", "。", "? ", "\n", "\r\n", " ", "**", "## ", "-", "！"]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=20))
        found = sentences.split(text)
        assert all(found)
        assert [sentences.join(found).count(word) for word in ("word", "語")] == [text.count("word"), text.count("語")]


def test_a_recap_is_not_a_question_about_something():
    assert cues.asks_for_recap("Where were we? To be brief")
    assert cues.asks_for_recap("昨日何をした？")
    assert not cues.asks_for_recap("what did we do about the timeouts?")


def test_cues_of_written_text_load_neither_tantivy_nor_re():
    code = (
        f"import sys; sys.path = {sys.path!r}; from subconscious.text import cues, sentences; cues.negates('no');"
        "print({'re', 'tantivy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-IS", "-c", code], text=True) == "set()\n"
