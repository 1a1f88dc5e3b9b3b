"""One chat completion through the `openai` library, which is slow to load, so only a call imports this module.

The library's defaults don't suit a stranger's server. Here it makes no retry, follows no redirect, takes no header from
the environment, and stops at a total deadline.
"""

import asyncio
import json
import time
import urllib.request
from collections.abc import AsyncIterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2
import openai
from openai.types.chat import ChatCompletion
from socksio import SOCKSError

from subconscious import log
from subconscious.model.dialect import Completion
from subconscious.model.errors import Outage, TimedOut, Unreadable

MAX_BYTES = 4_000_000
_PROXY_SCHEMES = {
    "": "http", "http": "http", "https": "https", "socks": "socks5", "socks5": "socks5", "socks5h": "socks5",
}  # fmt: skip


class Server(NamedTuple):
    name: str  # for messages, so it holds no credentials
    base_url: str  # without its query
    query: dict[str, str]
    credentials: dict[str, str]  # as headers
    is_local: bool


class Refusal(Exception):
    """The server answered with an error. Its `reason` may still hold a key."""

    def __init__(self, status: int, body: object, retry_after: str = "") -> None:
        self.status, self.reason = status, _reason(body)
        self.retry_after = float(retry_after) if retry_after.isdecimal() else 0


def complete(server: Server, fields: dict[str, Any], deadline: float) -> Completion:
    """`fields` are the arguments of `chat.completions.create`."""
    proxy, seconds = None if server.is_local else proxy_for(server.base_url), deadline - time.monotonic()
    try:
        # The library's own timeout starts anew with every byte.
        answer = asyncio.run(asyncio.wait_for(_create(server, fields, proxy), seconds))
        return _read(answer, server.name)
    except TimeoutError:
        advice = "Check it, or raise timeout_ms."
        raise TimedOut(f"{server.name} did not answer within {max(seconds, 0):.0f} s. {advice}") from None
    except openai.APIStatusError as error:
        raise Refusal(error.status_code, error.body, error.response.headers.get("retry-after", "")) from None
    except (openai.APIConnectionError, httpx2.HTTPError, httpx2.InvalidURL, SOCKSError, OSError) as error:
        raise _unreachable(server.name, error, proxy) from None
    except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        # The library passes on a body of any shape.
        raise Unreadable(f"{server.name} sent something other than a chat completion") from None


def proxy_for(url: str) -> str | None:
    """The environment's proxy. The library can't pick it: it fails on GNOME's socks:// even where none is needed."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    given = proxies.get(parts.scheme) or proxies.get("all")
    if not given or urllib.request.proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    scheme, _, address = given.rpartition("://")
    if scheme.lower() not in _PROXY_SCHEMES:
        raise Outage("The proxy in your environment must be an http://, https:// or socks5:// URL.", 1800)
    return f"{_PROXY_SCHEMES[scheme.lower()]}://{address}"


async def _create(server: Server, fields: dict[str, Any], proxy: str | None) -> ChatCompletion:
    transport = httpx2.AsyncHTTPTransport(proxy=proxy)
    http = httpx2.AsyncClient(transport=transport, follow_redirects=False, event_hooks={"response": [_cap]})
    async with http:
        # Without an api_key, the library would take OPENAI_API_KEY. The headers below replace this one.
        client = _Client(api_key="unused", base_url=server.base_url, http_client=http, max_retries=0, timeout=None)
        headers: dict[str, str | openai.Omit] = {"Authorization": openai.omit, **server.credentials}
        answer: ChatCompletion = await client.chat.completions.create(
            **fields, extra_headers=headers, extra_query=server.query
        )
    return answer


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """The library's would describe this machine, and pass on what OPENAI_* variables hold."""
        kind = "application/json"
        return {"Content-Type": kind, "Accept": kind, "Accept-Encoding": "identity", "User-Agent": "fff-subconscious"}


async def _cap(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Capped(response.stream)


class _Capped(httpx2.AsyncByteStream):
    """A body that ends after MAX_BYTES, since the library would read an endless one into memory."""

    def __init__(self, whole: httpx2.AsyncByteStream) -> None:
        self._whole = whole

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._whole:
            if (size := size + len(piece)) > MAX_BYTES:
                return
            yield piece

    async def aclose(self) -> None:
        await self._whole.aclose()


def _unreachable(who: str, error: BaseException, proxy: str | None) -> Outage:
    """Only the kind of error is named, as its text may hold a login."""
    if isinstance(error, openai.APIConnectionError) and error.__cause__:
        error = error.__cause__
    cause = "its certificate is not trusted" if "CERTIFICATE_VERIFY" in str(error) else type(error).__name__
    route = "the proxy in your environment" if proxy else "the network"
    return Outage(f"{who} can't be reached ({cause}). Check model.base_url and {route}.", 60, cause="passing")


def _read(answer: ChatCompletion, who: str) -> Completion:
    error = getattr(answer, "error", None)
    if isinstance(error, dict) and error.get("code") in range(400, 600):
        raise Refusal(int(error["code"]), error)  # A gateway that has already sent 200 puts the real status here.
    message, ending = answer.choices[0].message, str(answer.choices[0].finish_reason)
    text = _text(message.content or "")
    if ending in ("insufficient_system_resource", "aborted"):
        raise Outage(f"{who} broke off the reply ({ending}). Calls resume by themselves.", 120, cause="passing")
    if ending == "content_filter" and not text.strip():
        log.write("model", "the reply is blank because the provider's content filter withheld it")
    read, written, total = (_count(answer.usage, f"{part}_tokens") for part in ("prompt", "completion", "total"))
    has_thought = (
        not text.strip()
        or text.lstrip().startswith("<think")
        or any(getattr(message, name, None) for name in ("reasoning", "reasoning_content"))
        or _count(getattr(answer.usage, "completion_tokens_details", None), "reasoning_tokens") > 0
        or total > read + written > 0  # Gemini counts its thoughts only here.
    )
    spent_on_thinking = ending == "length" and has_thought
    return Completion(text, total or read + written, read, spent_on_thinking, is_llama_cpp=hasattr(answer, "timings"))


def _text(content: object) -> str:
    """Some servers send a list of parts, or the JSON object itself."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type", "text") == "text")
    return content if isinstance(content, str) else json.dumps(content)


def _count(usage: object, name: str) -> int:
    tokens = getattr(usage, name, None)
    return tokens if isinstance(tokens, int) and tokens > 0 else 0


def _reason(body: object, depth: int = 4) -> str:
    """An error's message, wherever this server puts it. Its other fields may echo the whole request."""
    if isinstance(body, str):
        return body
    if depth and isinstance(body, list) and body:
        return _reason(body[0], depth - 1)
    if not depth or not isinstance(body, dict):
        return ""
    messages = (_reason(body.get(key), depth - 1) for key in ("error", "message", "detail", "msg"))
    message, place = next(filter(None, messages), ""), body.get("param") or body.get("loc")
    return f"{message} ({place})" if message and place and str(place) not in message else message
