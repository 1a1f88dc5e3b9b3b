"""Which model `install` sets up, and for what. Logins, keys and local servers are only offered."""

import glob
import os
import shutil
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import typer

from subconscious import settings
from subconscious.cli import configure, output
from subconscious.model import call, claude_cli, endpoint, pi_cli
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import notices


class Offer(NamedTuple):
    title: str
    choice: str  # as `install --model` takes it
    key_variable: str = ""
    names: tuple[str, ...] = ()  # models that it is known to serve


class Level(NamedTuple):
    title: str
    sent: str
    daily_tokens: int  # on a working day of 150 prompts
    is_live: bool


MEMORIES = Level("Memories only", "a redacted copy of each session when it ends, with related memories", 100_000, False)
EVERYTHING = Level(
    "Memories, notes and the critic",
    "redacted excerpts of your sessions, notes and memories, as you work and when a session ends",
    700_000,  # from benchmarks/working_day.py
    True,
)
_CRITIC_OPTIONS = {
    "critic.edits": "Show it edits: the model also gets what the agent wrote in your files, with secrets redacted",
    "critic.send_back": "Send the agent back: a reply waits a few seconds for the check, and if that finds a slip, "
    "the agent gets one more turn to mend it or tell you",
}
# The variable with the key, its endpoint, and a cheap model to suggest.
_KEYED = (
    ("OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-5-mini"),
    ("GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-flash-latest"),
    ("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", ""),
    ("ANTHROPIC_API_KEY", "https://api.anthropic.com/v1", "claude-haiku-4-5"),
)
_OLLAMA_PORT = 11434


def values_for(choice: str) -> dict[str, object]:
    """The settings that `install --model CHOICE` changes. None removes one."""
    if _is_url(choice):
        dropped = dict.fromkeys(configure.provider_keys("openai", choice))
        return {**dropped, "model.provider": "openai", "model.base_url": choice}
    if choice.lower() not in ("claude", "pi", "deepseek", "none"):  # Not repeated back, in case it is a pasted key.
        raise Problem("--model takes claude, pi, deepseek, none, or a URL such as http://localhost:11434/v1.")
    return {**dict.fromkeys(configure.provider_keys(choice.lower())), "model.provider": choice.lower()}


def offer(config: Settings) -> dict[str, object]:
    """A login or a key that lies about is no choice, so it only earns a question, and only once."""
    if config.has_model or config.sources["model.provider"] != "default":
        return {}
    if not output.can_ask():
        if _is_set("DEEPSEEK_API_KEY"):
            notices.mark_invited()
            output.say(f"DEEPSEEK_API_KEY is set. With it, api.deepseek.com would get {EVERYTHING.sent}.")
            output.say("To switch that on, run: subconscious install --model deepseek")
        return {}
    notices.mark_invited()
    if not (offers := found()):
        return {}
    output.say("\nsubconscious is meant to run with a model, and one that you already have will do.", bold=True)
    output.say("It learns your rules and decisions, writes notes for the agent, and checks its work against them.")
    options = [*(each.title for each in offers), "None: only word search and briefings; nothing leaves this machine"]
    picked = _pick("Which model?", options, default=len(offers))
    if picked == len(offers):
        return values_for("none")
    return _values_of(offers[picked]) | _ask_level()


def remaining(config: Settings) -> dict[str, object]:
    """The settings that are still open once there is a model, whenever it was chosen."""
    values: dict[str, object] = {}
    if (
        config.model.provider == "pi"
        and not config.model.name
        and config.sources["model.provider"] == settings.user_file()
    ):
        values["model.name"] = pi_cli.default_model() or None  # pi has saved no default to follow.
    if config.has_model and config.critic.enabled and output.can_ask():
        values |= _ask_critic_options([key for key in _CRITIC_OPTIONS if config.sources[key] == "default"])
    return values


def _ask_critic_options(keys: list[str]) -> dict[str, object]:
    """One question covers them all. A no is saved too, so that the question doesn't come back."""
    if not keys:
        return {}
    output.say("\nThe critic checks the agent's work against your rules. It can do more, if you like:", bold=True)
    options = [(_CRITIC_OPTIONS[key], [key]) for key in keys]
    options += [("Both", keys), ("Neither", [])] if keys[1:] else [("No", [])]
    titles = [title for title, _ in options]
    _, chosen = options[_pick("Switch on?", titles, default=len(options) - 1, yes=len(options) - 2)]
    return {key: key in chosen for key in keys}


def _values_of(chosen: Offer) -> dict[str, object]:
    values = values_for(chosen.choice)
    if not _is_url(chosen.choice):
        return values
    if chosen.names[1:]:
        output.say(f"It has {', '.join(chosen.names)}.")
    name = typer.prompt("The model's name", default=chosen.names[0] if chosen.names else None)
    return values | {"model.name": name.strip(), "model.api_key_env": chosen.key_variable or None}


def _ask_level() -> dict[str, object]:
    levels = (MEMORIES, EVERYTHING)
    output.say()
    options = [f"{level.title}: {_cost(level)}\n     It gets {level.sent}." for level in levels]
    level = levels[_pick("For what?", options, default=0)]
    return dict.fromkeys(("generate.enabled", "critic.enabled"), None if level.is_live else False)


def _pick(question: str, options: Sequence[str], default: int, yes: int = 0) -> int:
    answers = {"y": yes, "yes": yes, "n": default, "no": default}
    for position, option in enumerate(options):
        output.say(f"  {position + 1}  {option}")
        answers[str(position + 1)] = position
    while True:
        answer = typer.prompt(question, default=str(default + 1)).strip().lower()
        if answer in answers:
            return answers[answer]
        output.warn(f"Type a number from 1 to {len(options)}.")


def describe(config: Settings) -> None:
    if not config.has_model:
        output.say("No model is configured: recall works, and nothing leaves this machine.")
        return output.say("Memories, notes and the critic need one: --model takes claude, pi, deepseek or a URL.")
    level = EVERYTHING if config.generate.enabled or config.critic.enabled else MEMORIES
    output.say(f"{configure.recipient(config)} will get {level.sent}: {_cost(level)}.")
    output.say(configure.EARLIER_SESSIONS)
    if config.sources["model.name"] == settings.PI_DEFAULT:
        output.say("It follows pi's default model. To name another: subconscious config model.name PROVIDER/MODEL")
    elif not config.model.name:
        output.say("If it serves several models, name one: subconscious config model.name NAME")
    try:
        call.backend(config).check(config.model)
    except Problem as problem:
        output.warn(str(problem))


def _cost(level: Level) -> str:
    return f"up to about {level.daily_tokens:,} tokens on a day of 150 prompts"


def _is_url(choice: str) -> bool:
    return choice.lower().startswith(("http://", "https://"))


def found() -> list[Offer]:
    """The models that this machine could use. The logins come first, as they need no key."""
    return [*_claude(), *_pi(), *_keyed(), *_ollama(), *_lm_studio()]


def _claude() -> list[Offer]:
    if not shutil.which("claude"):
        return []
    if claude_cli.api_key() and claude_cli.may_bill_key():
        return [Offer(f"Claude Code (haiku), billed to the {claude_cli.KEY} that it uses", "claude")]
    return [Offer("Your Claude Code login (haiku); it counts towards your plan's limits", "claude")]


def _pi() -> list[Offer]:
    name = pi_cli.default_model() if shutil.which("pi") else ""
    return [Offer(f"Your pi login ({name}); it counts towards that plan's limits or bill", "pi")] if name else []


def _keyed() -> list[Offer]:
    offers = [Offer("api.deepseek.com, with DEEPSEEK_API_KEY", "deepseek")] if _is_set("DEEPSEEK_API_KEY") else []
    for variable, usual, name in _KEYED:
        if not _is_set(variable) or (variable == claude_cli.KEY and shutil.which("claude")):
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
