"""One request to DeepSeek or any other OpenAI-compatible endpoint."""

import asyncio
import json
import os
from typing import Any
from urllib.parse import urlsplit

from subconscious import log
from subconscious.model.errors import Outage, TimedOut, Unreadable, for_status
from subconscious.settings import PROVIDERS, Model

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_MAX_BYTES = 4_000_000
_PARTS = ("prompt", "completion")
_WHY_BLANK = {
    "length": "the model spent all its tokens on thinking. Choose a model.name that answers directly",
    "content_filter": "the provider's content filter withheld it",
}


def key_variable(model: Model) -> str:
    """DeepSeek's key is implied only for DeepSeek itself, or a local relay that was declared to be it."""
    own = origin(model.base_url) == PROVIDERS["deepseek"][0] or _is_local(model)
    return model.api_key_env or ("DEEPSEEK_API_KEY" if model.provider == "deepseek" and own else "")


def key(model: Model) -> str:
    return os.environ.get(key_variable(model), "").strip()


def describe(model: Model) -> str:
    """Without any credentials in the URL."""
    return origin(model.base_url).partition("://")[2] or "The model endpoint"


def origin(url: str) -> str:
    """Scheme, host and port: who gets the key. Empty if the URL can't be called."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return ""
    usable = usable and url.isprintable() and " " not in parts.netloc
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}" if usable else ""


def check(model: Model) -> None:
    if not origin(model.base_url):
        raise Outage("model.base_url must be an http:// or https:// URL. Set it with `subconscious config`.", 1800)
    variable, value = key_variable(model), key(model)
    if variable and not (value and value.isascii() and value.isprintable()):
        named = variable if variable.isupper() and variable.isidentifier() else "The variable in model.api_key_env"
        raise Outage(f"{named} holds no usable key. Export it where you start your agent.", 1800)


def send(model: Model, system: str, user: str, max_tokens: int, seconds: float) -> tuple[str, int | None]:
    """The reply's text, and the tokens used if the server says."""
    # The client would send these to any URL.
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        secret = hidden.get(key_variable(model), "").strip() or key(model)
        data = asyncio.run(_request(model, secret, system, user, max_tokens, seconds))
    finally:
        os.environ.update(hidden)
    text, tokens = _completion(data, model)
    return text.replace(secret, "[redacted]") if len(secret) >= 8 else text, tokens


def _completion(data: bytes, model: Model) -> tuple[str, int | None]:
    who = describe(model)
    try:
        body = json.loads(data)
        # Gateways that have already sent 200 put the real status in the body.
        if isinstance(error := body.get("error"), dict) and error.get("code") in range(400, 600):
            raise for_status(error["code"], who, key_variable(model))
        choice = body["choices"][0]
        content, ending = choice["message"].get("content") or "", choice.get("finish_reason")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
        text = content if isinstance(content, str) else json.dumps(content)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable(f"{who} sent something other than a chat completion") from None
    if ending in ("insufficient_system_resource", "aborted"):
        raise Outage(f"{who} broke off the reply ({ending}). Calls resume by themselves.", 120, passing=True)
    if not text.strip() and isinstance(ending, str) and ending in _WHY_BLANK:
        log.write("model", f"the reply is blank because {_WHY_BLANK[ending]}")
    used = body["usage"] if isinstance(body.get("usage"), dict) else {}
    parts = [used["total_tokens"]] if used.get("total_tokens") else [used.get(f"{part}_tokens") for part in _PARTS]
    return text, sum(part for part in parts if isinstance(part, int) and part > 0) or None


async def _request(model: Model, secret: str, system: str, user: str, max_tokens: int, seconds: float) -> bytes:
    extra: dict[str, Any] = {"thinking": {"type": "disabled"}} if _is_deepseek(model) else {}
    try:
        async with asyncio.timeout(seconds):  # The client's own timeout starts anew with every byte.
            import openai

            http = openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not _is_local(model))
            async with (
                openai.AsyncOpenAI(
                    base_url=model.base_url, api_key=secret or "none", max_retries=0, timeout=None, http_client=http
                ) as client,
                client.chat.completions.with_streaming_response.create(
                    model=model.name or "default",
                    messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
                    response_format={"type": "json_object"},
                    max_tokens=max_tokens,
                    temperature=0,
                    extra_body=extra,
                    extra_headers=None if secret else {"Authorization": openai.Omit()},
                ) as response,
            ):
                return await _body(response, model)
    except TimeoutError:
        raise TimedOut(
            f"{describe(model)} did not answer within {seconds:.0f} s. Check it, or raise timeout_ms."
        ) from None
    except openai.APIStatusError as error:  # Its text may echo the key, so only the status is used.
        wait = error.response.headers.get("retry-after", "")
        raise for_status(
            error.status_code, describe(model), key_variable(model), float(wait) if wait.isdecimal() else 0
        ) from None
    except openai.APIConnectionError:
        raise Outage(
            f"{describe(model)} can't be reached. Check model.base_url and the network.", 60, passing=True
        ) from None


async def _body(response: Any, model: Model) -> bytes:
    data = bytearray()
    try:
        async for piece in response.iter_bytes():
            data += piece
            if len(data) > _MAX_BYTES:
                break
    except Exception as error:  # Mid-body, the HTTP library's own errors come through unwrapped.
        raise Outage(f"{describe(model)} broke off the reply ({type(error).__name__}).", 60, passing=True) from None
    return bytes(data)


def _host(model: Model) -> str:
    return urlsplit(origin(model.base_url)).hostname or ""


def _is_local(model: Model) -> bool:
    return _host(model) in _LOOPBACK


def _is_deepseek(model: Model) -> bool:
    return model.provider == "deepseek" or _host(model) == "api.deepseek.com"
