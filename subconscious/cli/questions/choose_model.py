"""Which model `install` sets up, and for what. Nothing is chosen unasked."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import typer

from subconscious import files, state
from subconscious.cli import configure, output
from subconscious.cli.questions import model_offers
from subconscious.model import call
from subconscious.records import Problem
from subconscious.settings import Settings


class Level(NamedTuple):
    title: str
    sent: str
    daily_tokens: int  # on a working day of 150 prompts
    is_live: bool


MEMORIES = Level("Memories only", "a redacted copy of each session when it ends, with related memories", 60_000, False)
EVERYTHING = Level(
    "Memories, notes and the critic",
    "redacted excerpts of your sessions, notes and memories, as you work and when a session ends",
    1_600_000,  # from benchmarks/working_day.py
    True,
)


def values_for(choice: str) -> dict[str, object]:
    if _is_url(choice):
        dropped = dict.fromkeys(configure.provider_keys("openai", choice))
        return {**dropped, "model.provider": "openai", "model.base_url": choice}
    if choice.lower() not in ("deepseek", "claude", "none"):  # Not repeated back, in case it is a pasted key.
        raise Problem("--model takes deepseek, claude, none, or a URL such as http://localhost:11434/v1.")
    return {**dict.fromkeys(configure.provider_keys(choice.lower())), "model.provider": choice.lower()}


def offer(config: Settings) -> dict[str, object]:
    """A login or a key that lies about is no choice, so it only earns a question, and only once."""
    if config.has_model or config.sources["model.provider"] != "default":
        return {}
    if os.environ.get("DEEPSEEK_API_KEY"):
        files.write(state.TOLD.path("key-found"), "")
        if not output.can_ask():
            output.say(f"DEEPSEEK_API_KEY is set. With it, api.deepseek.com would get {EVERYTHING.sent}.")
            output.say("To switch that on, run: subconscious install --model deepseek")
    offers = model_offers.found() if output.can_ask() else []
    if not offers:
        return {}
    output.say("\nRecall needs no model. With one, what lasts in a session is also kept as memories.", bold=True)
    options = [*(found.title for found in offers), "None: nothing leaves this machine"]
    picked = _pick("Which model?", options, default=len(offers))
    if picked == len(offers):
        return values_for("none")
    return _values_of(offers[picked]) | _ask_level()


def _values_of(chosen: model_offers.Offer) -> dict[str, object]:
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


def _pick(question: str, options: Sequence[str], default: int) -> int:
    answers = {"y": 0, "yes": 0, "n": default, "no": default}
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
        return output.say("No model is configured: recall works, and nothing leaves this machine. --model adds one.")
    level = EVERYTHING if config.generate.enabled or config.critic.enabled else MEMORIES
    output.say(f"{configure.recipient(config)} will get {level.sent}: {_cost(level)}.")
    output.say(configure.EARLIER_SESSIONS)
    if not config.model.name:
        output.say("If it serves several models, name one: subconscious config model.name NAME")
    try:
        call.backend(config).check(config.model)
    except Problem as problem:
        output.warn(str(problem))


def _cost(level: Level) -> str:
    return f"about {level.daily_tokens:,} tokens on a day of 150 prompts"


def _is_url(choice: str) -> bool:
    return choice.lower().startswith(("http://", "https://"))
