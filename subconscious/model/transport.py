"""One POST under a total deadline. It follows no redirect, and sends no header but those given."""

import asyncio
import time
import urllib.request
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2
from socksio import SOCKSError

from subconscious.model.errors import Outage, TimedOut

_MAX_BYTES = 4_000_000
_PROXY_SCHEMES = {"": "http", "http": "http", "https": "https"} | dict.fromkeys(
    ("socks", "socks5", "socks5h"), "socks5"
)


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: float


def post(url: str, headers: dict[str, str], body: bytes, deadline: float, *, who: str, direct: bool) -> Response:
    proxy, seconds = None if direct else proxy_for(url), deadline - time.monotonic()
    try:
        # The client's own timeout starts anew with every byte.
        return asyncio.run(asyncio.wait_for(_post(url, headers, body, proxy, who), seconds))
    except TimeoutError:
        raise TimedOut(f"{who} did not answer within {seconds:.0f} s. Check it, or raise timeout_ms.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError, OSError) as error:  # Their text may hold a login.
        route = "the proxy in your environment" if proxy else "the network"
        cause = "its certificate is not trusted" if "CERTIFICATE_VERIFY" in str(error) else type(error).__name__
        raise Outage(f"{who} can't be reached ({cause}). Check model.base_url and {route}.", 60, passing=True) from None


def proxy_for(url: str) -> str | None:
    """The environment's. The client can't pick it, as it fails on GNOME's socks:// even when that isn't needed."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    given = proxies.get(parts.scheme) or proxies.get("all")
    if not given or urllib.request.proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    scheme, _, address = given.rpartition("://")
    if scheme.lower() not in _PROXY_SCHEMES:
        raise Outage("The proxy in your environment must be an http://, https:// or socks5:// URL.", 1800)
    return f"{_PROXY_SCHEMES[scheme.lower()]}://{address}"


async def _post(url: str, headers: dict[str, str], body: bytes, proxy: str | None, who: str) -> Response:
    async with (
        httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(proxy=proxy), timeout=None) as client,
        client.stream("POST", url, headers=headers, content=body) as response,
    ):
        data = bytearray()
        try:
            async for piece in response.aiter_bytes():
                data += piece
                if len(data) > _MAX_BYTES:
                    break
        except httpx2.HTTPError as error:
            raise Outage(f"{who} broke off the reply ({type(error).__name__}).", 60, passing=True) from None
    wait = response.headers.get("retry-after", "")
    return Response(response.status_code, bytes(data), float(wait) if wait.isdecimal() else 0)
