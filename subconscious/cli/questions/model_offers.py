"""The models that this user seems to have, by what is set or installed. No server is contacted."""

import glob
import os
import shutil
from typing import NamedTuple
from urllib.parse import urlsplit

from subconscious.model import claude_login, endpoint

# The variable with the key, its endpoint, and a cheap model to suggest.
_KEYED = (
    ("OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-5-mini"),
    ("GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-flash-latest"),
    ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", ""),
    ("ANTHROPIC_API_KEY", "https://api.anthropic.com/v1", "claude-haiku-4-5"),
)
_OLLAMA_PORT = 11434


class Offer(NamedTuple):
    title: str
    choice: str  # as `install --model` takes it
    key_variable: str = ""
    names: tuple[str, ...] = ()  # models that it is known to serve


def found() -> list[Offer]:
    """The Claude login first, as it needs no key and most users have one."""
    return [*_claude(), *_keyed(), *_ollama(), *_lm_studio()]


def _claude() -> list[Offer]:
    if not shutil.which("claude"):
        return []
    if claude_login.api_key() and claude_login.may_bill_key():
        return [Offer(f"Claude Code (haiku), billed to the {claude_login.KEY} that it uses", "claude")]
    return [Offer("Your Claude Code login (haiku); it counts towards your plan's limits", "claude")]


def _keyed() -> list[Offer]:
    offers = [Offer("api.deepseek.com, with DEEPSEEK_API_KEY", "deepseek")] if _is_set("DEEPSEEK_API_KEY") else []
    for variable, usual, name in _KEYED:
        if not _is_set(variable) or (variable == claude_login.KEY and shutil.which("claude")):
            continue
        # A key that is set beside another URL belongs to that one.
        url = os.environ.get(variable.replace("API_KEY", "BASE_URL"), "").strip() or usual
        if host := endpoint.origin(url).partition("://")[2]:
            offers.append(Offer(f"{host}, with {variable}", url, variable, (name,) if name and url == usual else ()))
    return offers


def _ollama() -> list[Offer]:
    folder = os.environ.get("OLLAMA_MODELS") or os.path.expanduser("~/.ollama/models")
    if not (shutil.which("ollama") or _is_set("OLLAMA_HOST") or os.path.isdir(folder)):
        return []
    manifests = sorted(glob.glob(f"{glob.escape(folder)}/manifests/*/library/*/*"))
    names = [":".join(path.split("/")[-2:]) for path in manifests]
    origin = _ollama_origin(os.environ.get("OLLAMA_HOST", "").strip() or "localhost")
    chat_models = tuple(name for name in names if "embed" not in name)
    return [Offer(f"Ollama at {origin}", f"{origin}/v1", names=chat_models)] if origin else []


def _ollama_origin(host: str) -> str:
    """OLLAMA_HOST may lack the scheme, the name or the port, and 0.0.0.0 is where to listen, not where to call."""
    if "://" in host:
        return endpoint.origin(host.replace("//0.0.0.0", "//localhost"))
    origin = endpoint.origin("http://" + ("localhost" + host.removeprefix("0.0.0.0") if _is_any(host) else host))
    return f"{origin}:{_OLLAMA_PORT}" if origin and not urlsplit(origin).port else origin


def _is_any(host: str) -> bool:
    return host.startswith((":", "0.0.0.0"))


def _lm_studio() -> list[Offer]:
    is_installed = shutil.which("lms") or os.path.isdir(os.path.expanduser("~/.lmstudio"))
    return [Offer("LM Studio at http://localhost:1234", "http://localhost:1234/v1")] if is_installed else []


def _is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())
