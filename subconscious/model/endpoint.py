"""One request to DeepSeek or any other OpenAI-compatible endpoint."""

import json
import os
from urllib.parse import parse_qsl, unquote, urlsplit

from subconscious.model import responses
from subconscious.model.dialect import Completion, Request
from subconscious.model.errors import Outage, for_status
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


def send(model: Model, request: Request) -> Completion:
    from subconscious.model import transport  # It takes 0.1 s to load, and most commands make no call.

    who, secret, body = describe(model), key(model), json.dumps(_body(model, request)).encode()
    response = transport.post(_url(model), _headers(model), body, request.deadline, who=who, direct=_is_local(model))
    answer = responses.decoded(response.body)
    status = responses.status_within(answer) if response.status < 300 else response.status
    if status >= 300:
        reason = responses.shown(responses.reason(response.body), _secrets(model))
        raise for_status(status, who, key_variable(model), reason, response.retry_after)
    completion = responses.completion(answer, who)
    return completion._replace(text=completion.text.replace(secret, "[redacted]")) if len(secret) >= 8 else completion


def _url(model: Model) -> str:
    """Azure's has a query, and its portal gives the whole path."""
    parts = urlsplit(model.base_url)
    return parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH) + _PATH, fragment="").geturl()


def _headers(model: Model) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "fff-subconscious"}
    if key(model):
        headers["Authorization"] = f"Bearer {key(model)}"
    if key(model) and _is_azure(model):
        headers["api-key"] = key(model)
    return headers


def _body(model: Model, request: Request) -> dict[str, object]:
    dialect = request.dialect
    messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.user}]
    if not dialect.system_role:
        messages = [{"role": "user", "content": f"{request.system}\n\n{request.user}"}]
    body: dict[str, object] = {"model": model.name or "default", "messages": messages}
    body[dialect.limit_name] = request.max_tokens
    if dialect.json_mode:
        schema = {"schema": {"type": "object"}} if dialect.with_schema else {}
        body["response_format"] = {"type": "json_object", **schema}
    if dialect.temperature:
        body["temperature"] = 0
    if dialect.asks_not_to_think:
        body["reasoning_effort"] = "none"
    if _is_deepseek(model):
        body["thinking"] = {"type": "disabled"}
    return body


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
