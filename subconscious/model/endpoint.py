"""What DeepSeek or any other OpenAI-compatible endpoint is sent: its address, its key and the request's fields."""

import os
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from subconscious.model.dialect import Completion, Request
from subconscious.model.errors import Outage, for_status, without_secrets
from subconscious.settings import PROVIDERS, Model

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PATH = "/chat/completions"


def key_variable(model: Model) -> str:
    """DeepSeek's key is implied only for DeepSeek itself, or a local relay that was declared to be it."""
    own = origin(model.base_url) == PROVIDERS["deepseek"][0] or _is_local(model)
    return model.api_key_env or ("DEEPSEEK_API_KEY" if model.provider == "deepseek" and own else "")


def key(model: Model) -> str:
    return os.environ.get(key_variable(model), "").strip()


def describe(model: Model) -> str:
    """The endpoint's name for messages, without any credentials that its URL holds."""
    return origin(model.base_url).partition("://")[2] or "The model endpoint"


def origin(url: str) -> str:
    """The scheme, host and port, which say who gets the key. A URL that can't be called has none."""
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


def send(model: Model, request: Request) -> Completion:
    from subconscious.model import client

    parts = urlsplit(model.base_url)  # Azure's has a query, and its portal gives the whole path.
    url = parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH), query="", fragment="").geturl()
    server = client.Server(describe(model), url, dict(parse_qsl(parts.query)), _credentials(model), _is_local(model))
    try:
        completion = client.complete(server, _fields(model, request), request.deadline)
    except client.Refusal as refusal:
        reason = without_secrets(refusal.reason, _secrets(model))
        raise for_status(refusal.status, server.name, key_variable(model), reason, refusal.retry_after) from None
    secret = key(model)
    return completion._replace(text=completion.text.replace(secret, "[redacted]")) if len(secret) >= 8 else completion


def _credentials(model: Model) -> dict[str, str]:
    if not (secret := key(model)):
        return {}
    return {"Authorization": f"Bearer {secret}"} | ({"api-key": secret} if _is_azure(model) else {})


def _fields(model: Model, request: Request) -> dict[str, Any]:
    dialect = request.dialect
    # A transcript can hold half of a surrogate pair, which the library could not encode.
    system, user = (text.encode(errors="replace").decode() for text in (request.system, request.user))
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    if not dialect.system_role:
        messages = [{"role": "user", "content": f"{system}\n\n{user}"}]
    fields = {"model": model.name or "default", "messages": messages, dialect.limit_name: request.max_tokens}
    if dialect.json_mode:
        schema = {"schema": {"type": "object"}} if dialect.with_schema else {}
        fields["response_format"] = {"type": "json_object", **schema}
    if dialect.temperature:
        fields["temperature"] = 0
    if dialect.asks_not_to_think:
        fields["reasoning_effort"] = "none"
    if _is_deepseek(model):
        fields["extra_body"] = {"thinking": {"type": "disabled"}}
    return fields


def _secrets(model: Model) -> list[str]:
    parts = urlsplit(model.base_url)
    in_query = [value for name, value in parse_qsl(parts.query) if name != "api-version"]
    return [key(model), unquote(parts.password or parts.username or ""), *in_query]


def _host(model: Model) -> str:
    return urlsplit(origin(model.base_url)).hostname or ""


def _is_local(model: Model) -> bool:
    return _host(model) in _LOOPBACK


def _is_deepseek(model: Model) -> bool:
    return model.provider == "deepseek" or _host(model) == "api.deepseek.com"


def _is_azure(model: Model) -> bool:
    return _host(model).endswith(".azure.com") or "api-version=" in model.base_url
