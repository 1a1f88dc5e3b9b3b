"""A tagged block around a prompt is not the user's words. Pasted markup is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious.text import wrappers

RULES = "You are working inside Shipyard. Work only in /srv/oslo. Rename the branch first."
BLOCKS = [
    f"<system_instruction>\n{RULES}\n</system_instruction>",
    "<system-instruction>Be brief.</system-instruction>",
    f'<workspace_rules id="7">\r\n{RULES}\r\n</workspace_rules>',
    f"<context>{RULES}</context>",
    f"<INSTRUCTIONS>\n{RULES}\n</INSTRUCTIONS>",
    '<memories>\n<memory id="7">We never deploy on Sundays at all.</memory>\n</memories>',
    "<note>作業は指定のフォルダの中だけで行ってください。</note>",
]


@given(
    st.lists(st.sampled_from(BLOCKS), max_size=3),
    st.sampled_from(["fix the cart", "why is a < b > c?\nSee <b>this</b>", "カートを直して", "what is <context>?"]),
    st.lists(st.sampled_from(BLOCKS), max_size=3),
)
def test_only_the_users_words_are_left(before, typed, after):
    assert wrappers.strip("\n\n".join([*before, typed, *after])) == typed


@pytest.mark.parametrize(
    "prompt",
    [
        '<div class="cart">Your basket is empty for now</div>\nwhy is this not centred?',
        "<Banner>Your basket is empty for now</Banner>\nwhy is this not centred?",
        "why does this fail?\n<dependency>\n<groupId>org.acme</groupId>\n</dependency>",
        "<script>\nlet a = f(1); b[2] = {c: 3};\n</script>\nwhy does this throw?",
        "why is <system_instruction> in my logs?",
        "shorten <p>the words of this long line</p>",
        f"<task>{RULES}</task>",
        f"{RULES}\n\nfix the cart",
    ],
)
def test_markup_and_untagged_text_stay(prompt):
    assert wrappers.strip(prompt) == prompt


def test_it_stays_out_of_the_query_the_note_and_the_briefing(home):
    home.session(f"{BLOCKS[0]}\n\nwhy does the kiosk uploader stall?", "It drops idle sockets: keepalive=41.")
    home.run("index")
    note = home.session().prompt(f"{BLOCKS[0]}\n\nthe kiosk uploader stalls again")
    assert "keepalive=41" in note and "Shipyard" not in note + home.session().start()
    assert home.search("Shipyard") == [] and home.session().prompt(f"{BLOCKS[0]}\n\nwrite a haiku about rain") == ""


def test_what_the_user_put_in_a_tag_is_still_found(home):
    home.session("<error_text>The frobnicator refused the last upload</error_text>\nwhat is this?", "A full disk.")
    home.run("index")
    (hit,) = home.json("search", "frobnicator")
    assert "frobnicator refused" in home.run("show", hit["id"]).stdout
