"""Sloppy replies are read if they are unambiguous, and dropped if not."""

import contextlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious.advice import note, review
from subconscious.analysis import prompt_file
from subconscious.model import reply
from subconscious.model.errors import Unreadable

ANSWER = {"flag": True, "message": 'a, } "True" </think> ,]'}
CLEAN = json.dumps(ANSWER)

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "flag", "{"]), inner),
    max_leaves=8,
)
answers = st.fixed_dictionaries({"flag": values}, optional={"message": values})
prose = st.text(st.characters(exclude_characters="{<"))


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{CLEAN}\n```",
        f'Here is the 5" answer: {CLEAN} Hope {{that}} helps.',
        f'<think>maybe {{"flag": false}}</think>{CLEAN}',
        f'maybe {{"flag": false}}\n</think>\n{CLEAN}',
        f'{CLEAN} That is, in 5" of text: {CLEAN}',
        f"[{CLEAN}]",
        f'{{"response": {CLEAN}}}',
        f'{{"other": 1}} {CLEAN}',
        CLEAN[:-1] + ",\n}",
        CLEAN.replace("true", "True"),
        CLEAN.replace('"flag"', '"Flag"'),
    ],
)
def test_one_answer_is_found_in_any_wrapping(text):
    assert reply.parse(text, "flag") == ANSWER


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("  \n", "blank"),
        ('<think>I would say {"flag": true}', "blank"),
        ("No.", "no JSON object"),
        ('{"verdict": true}', "no JSON object"),
        ('{"flag": true} or {"flag": false}', "several answers"),
        ('{"flag": true, "FLAG": false}', "two values"),
        ('{"result": [{"flag": true}, {"fla', "cut off"),
        ('{"flag":' + "[" * 50_000, "broken"),
        ('{"flag":' + "9" * 5000 + "}", "broken"),
        ("".join(f'{{"flag":{number}}}' for number in range(25_000)), "several answers"),
        ("x" * (reply.MAX_CHARS + 1), "over 400,000"),
    ],
    ids=range(11),
)
def test_a_doubtful_reply_is_dropped_with_its_cause(text, why):
    with pytest.raises(Unreadable, match=why):
        reply.parse(text, "flag")


@given(answers, prose, prose, st.sampled_from([None, 2]), st.booleans())
def test_prose_never_changes_the_answer(answer, before, after, indent, escaped):
    assert reply.parse(before + json.dumps(answer, indent=indent, ensure_ascii=escaped) + after, "flag") == answer


@given(answers, st.data())
def test_no_part_of_an_answer_passes_for_the_whole(answer, data):
    text = json.dumps(answer)
    with pytest.raises(Unreadable):
        reply.parse(text[: data.draw(st.integers(0, len(text) - 1))], "flag")


@given(st.lists(st.sampled_from(['{"flag":', *'{}[],:"\\ 1', "True", '"\\ud800"', "<think>"]) | st.text(max_size=3)))
def test_any_text_gives_an_answer_or_unreadable(pieces):
    with contextlib.suppress(Unreadable):
        assert "flag" in reply.parse("".join(pieces), "flag")


def test_a_backslash_that_is_no_escape_stays():
    text = r"""{"flag": "it\'s \d+ in C:\users\\me\n\u00e9"}"""
    assert reply.parse(text, "flag") == {"flag": "it's \\d+ in C:\\users\\me\né"}


def test_half_a_surrogate_pair_becomes_storable_text():
    text = '{"memories": [{"text": "\\ud800", "cues": ["\\ud83d\\ude00"]}]}'
    assert reply.parse(text, "memories") == {"memories": [{"text": "?", "cues": ["😀"]}]}


@pytest.mark.parametrize(
    ("prompt", "key"),
    [(note.PROMPT, "note"), (review.PROMPT, "message"), (prompt_file.DEFAULT, "summary")],
    ids=["generate", "critic", "analyze"],
)
def test_a_placeholder_copied_from_the_prompt_is_no_answer(prompt, key):
    placeholder = re.search(f'"{key}": "([^"]+)"', prompt)[1]
    text = json.dumps({key: placeholder, "own": f"Not {placeholder}"})
    assert json.loads(reply.without_examples(text, prompt)) == {key: "", "own": f"Not {placeholder}"}


def test_wrong_types_are_read_where_their_meaning_is_plain():
    assert [reply.truth(value) for value in ("TRUE", 1, "no", False, "maybe", [True], None)] == [
        *(True, True, False, False, None, None, None)
    ]
    assert (reply.texts("one"), reply.texts([" a ", 1, None, ""])) == (["one"], ["a"])
