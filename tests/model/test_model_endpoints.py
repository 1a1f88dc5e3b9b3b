"""The endpoints that people have, each mimicked on loopback from its documentation."""

import json
import os
import sys
from urllib.parse import urlsplit

import pytest
from support.asking import KEY, SYSTEM, asker, completion, refusal
from support.model import status
from support.socks import SocksProxy

from subconscious import settings
from subconscious.model import budget, call, client, dialect
from subconscious.model.errors import Outage, Rejected, TooLong
from subconscious.records import Problem
from subconscious.store import notices

ask = pytest.fixture(asker)
THOUGHT = completion("", "length")
PROSE = "The exporter was checked again, and its tests pass. "


def limit(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


def openai_reasoning(body):
    if "max_tokens" in body:
        return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in body:
        return refusal("Unsupported value: 'temperature' does not support 0 with this model.")
    if "reasoning_effort" in body:
        return refusal("Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
    return THOUGHT if limit(body) < 2000 else None


def lm_studio(body):
    if "response_format" in body:
        return status(400, json.dumps({"error": "'response_format.type' must be 'json_schema' or 'text'"}))


def ollama(body):
    return None if body.get("reasoning_effort") == "none" else THOUGHT


def gemini(body):
    if "reasoning_effort" in body:
        return status(400, json.dumps([{"error": {"message": "Budget 0 is invalid for this model."}}]))
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 59}
    return completion('{"cu', "length", usage=usage) if limit(body) < 2000 else None


def llama_cpp(body):
    return completion("fine" if "schema" in body["response_format"] else "Hello.", timings={})


def always_thinks(body):
    return THOUGHT if limit(body) < 2000 else None


def no_system_role(body):
    return refusal("System role not supported") if len(body["messages"]) > 1 else None


def names_nothing(body):
    return refusal("Invalid request.") if body.keys() - {"model", "messages", "max_tokens"} else None


def strict_schema(body):
    if "temperature" in body:
        return status(422, json.dumps({"detail": [{"loc": ["body", "temperature"], "msg": "Extra inputs"}]}))


@pytest.mark.parametrize(
    ("server", "first"),
    [
        *((openai_reasoning, 5), (lm_studio, 2), (ollama, 2), (gemini, 3), (always_thinks, 3)),
        *((no_system_role, 2), (names_nothing, 2), (strict_schema, 2), (llama_cpp, 2)),
    ],
)
def test_what_an_endpoint_refuses_is_paid_for_once(ask, model, server, first):
    model.always("other", lambda request: server(request.body) or "fine")
    assert (ask(), len(model.requests)) == ("fine", first)
    assert (ask(), len(model.requests), notices.take()) == ("fine", first + 1, [])
    assert SYSTEM in model.requests[-1].system


def test_what_was_learnt_stays_with_its_model(ask, model, home):
    model.script("other", lambda request: lm_studio(request.body))
    ask()
    home.set(model_name="another")
    ask()
    assert ["response_format" in request.body for request in model.requests] == [True, False, True]


def test_a_model_that_only_thinks_is_named_and_its_tokens_count(ask, model):
    model.always("other", THOUGHT)
    with pytest.raises(Rejected, match="thinking"):
        ask()
    assert budget.usage()[budget.today()]["generate"]["tokens"] > sum(limit(r.body) for r in model.requests) > 8000


@pytest.mark.parametrize("path", ["/deployments/x", "/deployments/x/", "/deployments/x/chat/completions"])
def test_azure_keeps_its_query_and_gets_its_own_header(ask, model, home, path):
    home.set(model_base_url=f"{model.url}{path}?api-version=2024-10-21", model_api_key_env="MY_KEY")
    home.env["MY_KEY"] = KEY
    ask()
    assert model.requests[0].path == "/v1/deployments/x/chat/completions?api-version=2024-10-21"
    assert model.requests[0].headers["api-key"] == KEY


@pytest.mark.parametrize("code", [400, 401, 404, 429, 500])
def test_the_servers_reason_reaches_the_user_without_any_part_of_a_key(ask, model, home, code):
    home.set(model_api_key_env="MY_KEY", model_base_url=model.url + "?token=querysecret")
    home.env["MY_KEY"] = KEY
    model.always("other", refusal(f"Retired.\x1b[2J {KEY}, '{KEY[:12]}…', ma***Qx2 or ?token=querysecret", code))
    with pytest.raises(Problem) as error:
        ask()
    assert str(error.value).endswith("It says: \"Retired. [2J [redacted], '[redacted]', [redacted] or [redacted]\"")
    assert notices.take(headless=True) == []
    assert notices.take() == [f"subconscious: {error.value} Local recall goes on."]


def test_a_refusal_is_told_once_and_stands_until_that_pass_works(ask, model):
    ask()
    model.script("other", refusal("Retired."), refusal("Retired."))
    told = []
    for _ in range(2):
        with pytest.raises(Rejected, match="Retired"):
            ask("critic")
        told.append(len(notices.take()))
    ask("generate")
    assert (told, len(model.requests), len(call.refusals(settings.load()))) == ([1, 0], 4, 1)
    ask("critic")
    assert call.refusals(settings.load()) == []


def windowed(tokens, too_long, chars_per_token=4):
    def serve(request):
        count = len(request.system + request.text) // chars_per_token
        return too_long if count > tokens else completion("whole", usage={"prompt_tokens": count})

    return serve


@pytest.mark.parametrize(
    ("too_long", "sentences"),
    [
        (completion("part", usage={"prompt_tokens": 2050}), 1000),
        (completion("part", usage={"prompt_tokens": 4096}), 330),
        (refusal("request (13000 tokens) exceeds the available context size (4096 tokens)"), 1000),
        (refusal("prompt is too long: 13000 tokens > 4096 maximum"), 1000),
        (refusal("Request too large on tokens per min (TPM): Limit 4096, Requested 13000.", 429), 1000),
        (status(413, "<html>"), 400),
    ],
)
def test_a_small_window_is_noticed_once_and_what_fits_is_answered(ask, model, too_long, sentences):
    model.always("other", windowed(4096, too_long))
    for _ in range(2):
        with pytest.raises(TooLong, match="reads only about"):
            ask(text=PROSE * sentences)
    room = call.room(settings.load(), SYSTEM, 50)
    assert (len(model.requests), notices.take()) == (1, [])
    assert 5000 < room < 4096 * 4
    assert ask(text=(PROSE * sentences)[:room]) == "whole"
    dialect.forget_all()
    assert call.room(settings.load(), SYSTEM, 50) == sys.maxsize


def test_dense_text_narrows_the_room_until_it_fits(ask, model):
    model.always("other", windowed(4096, refusal("The maximum context length is 4096 tokens."), chars_per_token=2))
    text, answer = "zx" * 20_000, None
    while not answer and len(model.requests) < 5:
        try:
            answer = ask(text=text)
        except TooLong:
            text = text[: call.room(settings.load(), SYSTEM, 50)]
    assert answer == "whole"


def test_a_reply_limit_beyond_the_window_is_lowered(ask, model):
    too_much = refusal("This model's maximum context length is 4096 tokens. Reduce max_tokens.")
    model.always("other", lambda request: too_much if limit(request.body) > 2000 else "fine")
    assert (ask(max_tokens=4000), len(model.requests)) == ("fine", 2)


@pytest.mark.parametrize(
    ("text", "counted"),
    [
        (PROSE * 1000, 11_000),
        (PROSE * 1000, 100),
        ("-" * 40_000, 1200),
        (" " * 40_000, 1200),
        ("支付代码" * 2000, 3000),
    ],
    ids=["prose", "made up", "rule", "spaces", "Chinese"],
)
def test_a_thrifty_tokenizer_is_no_cut(ask, model, text, counted):
    model.script("other", completion("whole", usage={"prompt_tokens": counted}))
    assert ask(text=text) == "whole"


@pytest.fixture
def proxy(model, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    yield (server := SocksProxy(urlsplit(model.url).port))
    server.close()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_carries_the_call_unless_that_is_local(ask, home, proxy, scheme):
    home.env["all_proxy"] = f"{scheme}://{proxy.address}/"
    assert (ask(), proxy.asked) == ('{"ok": true}', [])
    home.set(model_base_url="http://model.test:8080/v1")
    assert (ask(), proxy.asked) == ('{"ok": true}', [("model.test", 8080)])


def test_the_proxy_follows_the_usual_variables(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@127.0.0.1:1")
    monkeypatch.setenv("https_proxy", proxy.address)
    monkeypatch.setenv("no_proxy", ".inside.test")
    assert client.proxy_for("https://model.test/v1") == f"http://{proxy.address}"
    assert client.proxy_for("http://a.inside.test:8080/v1") is None
    with pytest.raises(Outage, match=r"^The proxy in your environment must be"):
        client.proxy_for("http://model.test/v1")
