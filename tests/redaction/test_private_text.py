import json
from types import SimpleNamespace

import pytest

from subconscious.records import Turn
from subconscious.redaction import cleaning, redactor
from subconscious.redaction.echoes import Echoes

DEPOT = "Draft the letter. <private>I think the Leeds depot closes in March, and Maria Okafor gets £48,500</private>"


@pytest.fixture(scope="module")
def config(compiled_rules):
    return SimpleNamespace(cache_dir=str(compiled_rules))


def read(config, stored, *said):
    """One incremental read of (role, text) pairs, as capture does it. Returns the texts and what the ledger keeps."""
    echoes, turns = Echoes.load(stored), [Turn("", "", role, text) for role, text in said]
    for turn in turns:
        echoes.hear(turn)
        turn.text = cleaning.plain(turn.text)
    texts = redactor.redact_turns(turns, config, echoes, redactor.recognise([turn.text for turn in turns]))
    return texts, json.loads(json.dumps(echoes.stored()))


def reply_after(config, prompt, reply):
    """The same whether it comes in the same read or a later one."""
    together, _ = read(config, None, ("user", prompt), ("assistant", reply))
    apart, _ = read(config, read(config, None, ("user", prompt))[1], ("assistant", reply))
    assert together[1:] == apart
    return apart[0]


@pytest.mark.parametrize(
    "text",
    [
        "Run ssh -i <private key> ops@bastion, then http://<Private IP>:9100 and <private subnet id>.",
        "It is PKey<Private> or PKey::<Private>::new(), and <private-key> or <PrivateRoute>.",
        "A stray </private> closes nothing.",
    ],
)
def test_what_is_no_private_tag_stays(text):
    assert cleaning.plain(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <Private>b", "a [private]"),
        ("a<private>b", "a[private]"),
        ("a<PRIVATE>b", "a[private]"),
        ("是<Private>b", "是[private]"),
        ('a <private reason="pay">b', "a [private]"),
        ("a <" + " " * 20 + "private\n>b", "a [private]"),
        ("a<Private>b</Private> c", "a[private] c"),
        ("a <private note>b</private> c <private key>d</private key> e", "a [private] c [private] e"),
        ("a <private note>b PKey<Private> c</private> d", "a [private] d"),
        ("a <private>ssh -i <private key> b</private> c", "a [private] c"),
        ("a <private>b<Private>c</Private>d</private> e", "a [private] e"),
        ("<private key> a <private>b</private> PKey<Private> c", "<private key> a [private] PKey<Private> c"),
    ],
)
def test_every_other_spelling_hides(text, expected):
    assert cleaning.plain(text) == expected


@pytest.mark.parametrize(
    ("prompt", "reply", "expected"),
    [
        (DEPOT, "Here: the Leeds depot closes in March.", "Here: the [private]."),
        (DEPOT, "So the **LEEDS**\n_depot_ is shut.", "So the **[private]_ is shut."),
        (DEPOT, "About the depot in Leeds: done.", "About the [private]: done."),
        (DEPOT, "touch maria_okafor.md LeedsDepot.java", "touch [private].md [private].java"),
        (DEPOT, "ValueError: 48500 is too high", "ValueError: [private] is too high"),
        ("The client is <private>Northwind</private>.", "Mailed northwind today.", "Mailed [private] today."),
        (
            "Use <private>tiger4471",
            "mysql -ptiger4471 or ./open -ptiger4471",
            "mysql -p[private] or ./open -p[private]",
        ),
        ("<private>Zoë Müller</private>", "Hallo Zoe\u0308 Mu\u0308ller!", "Hallo [private]!"),
        ("写信。<private>上海仓库三月关闭</private>", "好的。上海仓库的信写好了。", "好的。[private]的信写好了。"),
        ("<private>DB password is tiger</private>", "db password is Otter771x", "[private] is [redacted]"),
        ("<private>the password is sunflower</private>", "Trying sunflower now.", "Trying [private] now."),
        (DEPOT, "I wrote to Okafor.", "I wrote to [private]."),
        ("<private>she has a bipolar disorder diagnosis</private>", "For bipolar disorder", "For [private]"),
    ],
)
def test_private_text_is_removed_when_it_is_repeated(config, prompt, reply, expected):
    assert reply_after(config, prompt, reply) == expected


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        (DEPOT, "I think the release is in March, and the depot table closes its cursor."),
        ("<private>yes</private> <private>it is not</private> <private>7</private>", "Yes, it is not 7."),
        ("Fix the Billing API. <private>the Billing API loses us money</private>", "The Billing API is fixed."),
    ],
)
def test_ordinary_phrases_stay(config, prompt, reply):
    assert reply_after(config, prompt, reply) == reply


def test_turns_before_the_private_text_stay_and_no_word_of_it_is_stored(config):
    texts, stored = read(config, None, ("user", "List the Leeds depot."), ("user", DEPOT))
    assert texts[0] == "List the Leeds depot."
    assert list(stored) == ["private"] and all(isinstance(mark, int) for mark in stored["private"])


def test_a_tool_can_show_private_text_but_talk_about_the_tag_hides_nothing_later(config):
    shown, talk = "<private>Leeds depot</private>", "A <private> tag hides Bristol office plans"
    _, stored = read(config, None, ("output", shown), ("assistant", talk))
    assert read(config, stored, ("ran", "echo Leeds depot, Bristol office"))[0] == ["echo [private], Bristol office"]


def test_private_text_reaches_no_file_when_later_replies_commands_and_errors_repeat_it(home):
    session = home.session(DEPOT, "Drafting.")
    home.run("index")
    tool = {"name": "Bash", "input": "make leeds_depot.md", "output": "Error: no letter for Okafor"}
    session.add("Go on.", {"role": "assistant", "text": "The LEEDS depot letter is ready.", "tool": tool})
    home.run("index")
    assert home.files_holding("letter is ready") and home.files_holding("no letter for")
    assert [word for word in ("Leeds", "LEEDS", "leeds", "Okafor") if home.files_holding(word)] == []


def test_a_subagent_inherits_what_was_secret_and_private(config):
    _, stored = read(config, None, ("user", f"{DEPOT} The password is Otter771x"))
    child = Echoes.load({"secrets": stored["secrets"]})
    assert read(config, child.stored(), ("ran", "open Otter771x"))[0] == ["open [redacted]"]
    child.inherit(Echoes.load(stored))
    assert read(config, child.stored(), ("subagent", "The Leeds depot it is."))[0] == ["The [private] it is."]
