"""A loose quote is found and gives the source's own words. One that says something else is not."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious.model import quotes

SAID = "no conosle logs in the payment code, please, they end up in the **shared** dashboard and we got burned by that"
START = "no conosle logs in the payment code"


@pytest.mark.parametrize(
    ("quote", "source", "own"),
    [
        ("no console logs in the payment code", SAID, START),
        ("no console logs in payment code.", SAID, START),
        (f"[3] {START}", SAID, START),
        (f'[3] (2026-12-01, user) "{START}" [3]', SAID, START),
        (f"**User:** {START}…", SAID, START),
        ("no conosle logs ... end up in the shared dashboard", SAID, SAID.partition(" and")[0]),
        ("no conosle logs [...] the shared dashboard", SAID, SAID.partition(" and")[0]),
        ("User: they end up in shared dashboard", SAID, "they end up in the **shared** dashboard"),
        ("console logs in the payment code", SAID, START),
        ("“THE library\n is”", "The 'library' is about 4TB", "The 'library' is"),
        ("the flag not set", *["the flag is not set"] * 2),
        ("4 TB", "about 4TB, I think", "4TB"),
        ("limit is 1000 rows", "the limit is 1,000 rows", "limit is 1,000 rows"),
        ("do not roll back the schema", "Don’t rollback schema", "Don’t rollback schema"),
        ("we will use the queue", "we'll use teh queue", "we'll use teh queue"),
        ("see the guide first", "see [the guide](http://x.test/2) first", "see [the guide](http://x.test/2) first"),
        ("build it, tag it", "1. build it\r\n2. tag it", "build it\r\n2. tag it"),
        ("--force is banned", "so `--force` is banned", "`--force` is banned"),
        ("use tabs ... wrap lines", "use tabs. " + "Yes. " * 40 + "wrap lines", "use tabs … wrap lines"),
        ("we chose Postgres ... for joins", *["we chose Postgres, not Mongo, for joins"] * 2),
        ("不要在支付代码里打印日志", "请不要在支付的代码里打印日志。", "不要在支付的代码里打印日志"),
        ("本番ではログを出さない", "本番では、ログを出さないで", "本番では、ログを出さない"),
        ("не пиши логи в платёжном коде", *["Не пиши логи в платженом коде"] * 2),
        ("भुगतान कोड में लॉग मत लिखो", *["भुगतान कोड में लॉग मत लिखो"] * 2),
        ("wir nutzen Redis", *["wir nutzen Redis nicht"] * 2),
        (unicodedata.normalize("NFD", "결제 코드 café"), *["결제 코드 café"] * 2),
    ],
)
def test_a_loose_quote_gives_the_sources_own_words(quote, source, own):
    assert quotes.find(quote, [source]) == ([(0, own)], "")


@pytest.mark.parametrize(
    ("quote", "source", "why"),
    [
        ("console logs in the payment code are welcome", SAID, "not in"),
        ("no console logs in the billing code", SAID, "not in"),
        ("the shared dashboard ... no conosle logs", SAID, "not in"),
        ("batch size is 500", "batch size is 250", "number"),
        ("batch size is 25", "batch size is 250", "number"),
        ("batch size is 2", "batch size is 2.5", "number"),
        ("the offset is 5", "the offset is -5", "number"),
        ("pin numpy>2 for now", "pin numpy<2 for now", "number"),
        ("retry the call times", "retry the call three times", "number"),
        ("batch size is ... 500", "batch size is 250 and the timeout 500", "number"),
        ("we do use Redis for this", "we do not use Redis for this", "negation"),
        ("we should use Redis for this", "we shouldn't use Redis for this", "negation"),
        ("we never use Redis for this", "we use Redis for this", "negation"),
        ("we should ... use Redis", "we should never ever use Redis", "negation"),
        ("мы используем редис для этого", "мы не используем редис для этого", "negation"),
        ("我们要在支付代码里打印", "我们不要在支付代码里打印", "negation"),
        ("ログを出さでください", "ログを出さないでください", "negation"),
        ("the cache holds 5 GB", "the cache holds 5 MB", "not in"),
        ("always use the async client", "always use the sync client", "not in"),
        ("we should decrease the pool", "we should increase the pool", "not in"),
        ("the store runs on mssql", "the store runs on mysql", "not in"),
        ("serve it over https", "serve it over http", "not in"),
        ("the", SAID, "too short"),
        ("[3] ...", SAID, "too short"),
        ("", SAID, "missing"),
        ("word " * 500, "word " * 500, "over 2,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_quote_that_says_something_else_is_refused_with_the_reason(quote, source, why):
    search = quotes.find(quote, ["Something else entirely.", source])
    assert not search.matches
    assert why in search.why_not


def test_a_source_that_repeats_itself_costs_no_more_than_its_length(monkeypatch):
    walks, walk = [], quotes._walk
    monkeypatch.setattr(quotes, "_walk", lambda *given: walks.append(1) or walk(*given))
    assert not quotes.find("alpha " * 300 + "beta", ["alpha " * 3000]).matches
    assert len(walks) < 100


def test_the_closest_sources_win():
    sources = ["keep all the exports small", "keep the exports small", "other", "So keep the exports small."]
    assert [match.source for match in quotes.find("keep the exports small", sources).matches] == [1, 3]


@given(st.lists(st.sampled_from([*SAID.split(), "250", "isn't", "日志", "não"]), min_size=6, max_size=30), st.data())
def test_an_exact_quote_is_always_found(said, data):
    start = data.draw(st.integers(0, len(said) - 6))
    [match] = quotes.find(" ".join(said[start : start + 6]), [" ".join(said)]).matches
    assert match.text in " ".join(said)


@given(st.text(), st.text(), st.text())
def test_any_text_gives_a_match_or_a_reason(before, quote, after):
    search = quotes.find(quote, [before + quote + after, before])
    assert bool(search.matches) != bool(search.why_not)
