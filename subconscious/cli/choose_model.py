"""The one question that `install` may ask."""

import os

import typer

from subconscious import files, state
from subconscious.cli import configure, output
from subconscious.model import call, endpoint
from subconscious.records import Problem
from subconscious.settings import Settings

_SENT = "redacted excerpts of your sessions, notes and memories, after replies and when a session ends"


def values_for(choice: str) -> dict[str, object]:
    if choice.lower().startswith(("http://", "https://")):
        dropped = dict.fromkeys(configure.provider_keys("openai", choice))
        return {**dropped, "model.provider": "openai", "model.base_url": choice}
    if choice.lower() not in ("deepseek", "claude", "none"):  # Not repeated back, in case it is a pasted key.
        raise Problem("--model takes deepseek, claude, none, or a URL such as http://localhost:11434/v1.")
    return {**dict.fromkeys(configure.provider_keys(choice.lower())), "model.provider": choice.lower()}


def offer(config: Settings) -> dict[str, object]:
    """A key lying in the environment is no choice, so it only earns a question, and only once."""
    if config.has_model or config.sources["model.provider"] != "default" or not os.environ.get("DEEPSEEK_API_KEY"):
        return {}
    output.say(f"DEEPSEEK_API_KEY is set. With it, api.deepseek.com would get {_SENT}.")
    files.write(state.TOLD.path("key-found"), "")
    if output.can_ask():
        return values_for("deepseek" if typer.confirm("Use it for notes, memories and the critic?") else "none")
    output.say("To switch that on, run: subconscious install --model deepseek")
    return {}


def describe(config: Settings) -> None:

    if config.has_model:
        who = "Your `claude` login" if config.model.provider == "claude" else endpoint.describe(config.model)
        output.say(f"{who} will get {_SENT}.")
        if not config.model.name:
            output.say("If it serves several models, name one: subconscious config model.name NAME")
        try:
            call.backend(config).check(config.model)
        except Problem as problem:
            output.warn(str(problem))
    else:
        output.say("No model is configured: recall works, and nothing leaves this machine. --model adds one.")
