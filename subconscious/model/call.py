"""The one way to a model: within the budget, under a total deadline, with no retries."""

import hashlib
import time
from typing import Protocol

from subconscious import log
from subconscious.model import budget, claude_cli, endpoint, reply
from subconscious.model.errors import Outage, Postponed, Rejected, TimedOut
from subconscious.records import Problem
from subconscious.settings import Model, Settings


class Backend(Protocol):
    def check(self, model: Model) -> None: ...
    def send(self, model: Model, system: str, user: str, max_tokens: int, seconds: float) -> tuple[str, int | None]: ...


def estimate(text: str) -> int:
    """Tokens, on the high side, for any script."""
    return len(text.encode(errors="replace")) // 3 + 1


def backend(settings: Settings) -> Backend:
    return claude_cli if settings.model.provider == "claude" else endpoint


def paused(settings: Settings) -> str:
    return budget.backing_off(_fingerprint(settings))


def ask(settings: Settings, purpose: str, system: str, user: str, max_tokens: int, deadline: float) -> str:
    """`user` must already be redacted. `deadline` is on the time.monotonic() clock."""
    if not settings.has_model:
        raise Problem("No model is configured. Choose one with `subconscious install --model NAME`.")
    if why := paused(settings):
        raise Postponed(why)
    if (started := time.monotonic()) >= deadline:
        raise TimedOut("timeout_ms ran out before the call")
    sent = estimate(system + user)
    max_tokens = min(max_tokens, max(256, settings.model.daily_tokens // 8))
    try:
        backend(settings).check(settings.model)
        day, used = budget.reserve(settings.model, purpose, sent + max_tokens), sent
        try:
            text, counted = backend(settings).send(settings.model, system, user, max_tokens, deadline - started)
            used = counted or sent + estimate(text)
        except (Outage, Rejected):
            used = 0
            raise
        finally:
            budget.settle(day, purpose, used - sent - max_tokens)
    except Outage as outage:
        budget.back_off(_fingerprint(settings), outage)
        raise
    if not paused(settings):  # A call that failed while this one ran has the later word.
        budget.resume(_fingerprint(settings))
    if (own := reply.without_examples(text, system)) != text:
        log.write(purpose, "the model copied the prompt's example, which is left out of its answer")
    return own.encode(errors="replace").decode()


def _fingerprint(settings: Settings) -> str:
    """Changes when the user fixes the URL, model or key, which ends a back-off. Too short to give a key away."""
    model = settings.model
    parts = (model.provider, model.base_url, model.name, endpoint.key(model))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:6]
