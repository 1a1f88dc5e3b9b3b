"""Read what an OpenAI-compatible server sends back: a completion, or its reason for giving none."""

import json
import re
from collections.abc import Iterable
from typing import Any

from subconscious import log
from subconscious.model.dialect import Completion
from subconscious.model.errors import Outage, Unreadable
from subconscious.records import clip

_REASON_CHARS = 300
_PART_OF_A_KEY = 8
_WORD = re.compile(r"""[^\s"'`,;()]+""")


def decoded(data: bytes) -> Any:
    """None if it isn't JSON."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def status_within(body: Any) -> int:
    """Gateways that have already sent 200 put the real status in the body."""
    error = body.get("error") if isinstance(body, dict) else None
    code = error.get("code") if isinstance(error, dict) else None
    return int(code) if code is not None and code in range(400, 600) else 200


def completion(body: Any, who: str) -> Completion:
    try:
        choice = body["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
        text = content if isinstance(content, str) else json.dumps(content)
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable(f"{who} sent something other than a chat completion") from None
    if ending in ("insufficient_system_resource", "aborted"):
        raise Outage(f"{who} broke off the reply ({ending}). Calls resume by themselves.", 120, passing=True)
    if ending == "content_filter" and not text.strip():
        log.write("model", "the reply is blank because the provider's content filter withheld it")
    read, written, total = (_count(body, "usage", f"{part}_tokens") for part in ("prompt", "completion", "total"))
    has_thought = (
        not text.strip()
        or text.lstrip().startswith("<think")
        or bool(message.get("reasoning") or message.get("reasoning_content"))
        or _count(body, "usage", "completion_tokens_details", "reasoning_tokens") > 0
        or total > read + written > 0  # Gemini counts its thoughts only here.
    )
    return Completion(text, total or read + written, read, ending == "length" and has_thought, "timings" in body)


def _count(value: Any, *path: str) -> int:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, int) and value > 0 else 0


def reason(data: bytes) -> str:
    """An error's message, wherever this server puts it. A web page gives none."""
    body = decoded(data)
    if body is None:
        text = data.decode(errors="replace").strip()
        return "" if text.startswith(("<", "{", "[")) else text
    return _message(body, depth=4)


def _message(value: Any, depth: int) -> str:
    """Never the other fields, which may echo the whole request."""
    if isinstance(value, str):
        return value
    if depth and isinstance(value, list) and value:
        return _message(value[0], depth - 1)
    if not depth or not isinstance(value, dict):
        return ""
    told = next(
        filter(None, (_message(value.get(key), depth - 1) for key in ("error", "message", "detail", "msg"))), ""
    )
    place = value.get("param") or value.get("loc")
    return f"{told} ({place})" if told and place and str(place) not in told else told


def shown(text: str, secrets: Iterable[str]) -> str:
    """One short, printable line with no part of any secret. Servers echo a key whole, cut or starred."""
    parts = {
        secret[start : start + _PART_OF_A_KEY]
        for secret in filter(None, secrets)
        for start in range(max(len(secret) - _PART_OF_A_KEY, 0) + 1)
    }

    def hidden(word: re.Match[str]) -> str:
        tells = "***" in word[0] or any(part in word[0] for part in parts if len(part) > 3)
        return "[redacted]" if tells or word[0] in parts else word[0]

    printable = "".join(letter if letter.isprintable() else " " for letter in text[: 10 * _REASON_CHARS])
    return clip(_WORD.sub(hidden, printable), _REASON_CHARS)
