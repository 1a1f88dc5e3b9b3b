"""The one way to a model: within the budget and under a total deadline.

A request is sent again only in a form that the endpoint is more likely to take, and that form is remembered.
"""

import hashlib
import shlex
import time
from typing import Protocol

from subconscious import files, log, state
from subconscious.model import budget, claude_cli, dialect, endpoint, pi_cli, reply, window
from subconscious.model.dialect import Completion, Request
from subconscious.model.errors import Outage, Postponed, Rejected, TimedOut, TooLong
from subconscious.records import Problem
from subconscious.settings import PI_DEFAULT, Model, Settings
from subconscious.store import notices


class Backend(Protocol):
    def check(self, model: Model) -> None: ...
    def send(self, model: Model, request: Request) -> Completion: ...


_LOGINS: dict[str, Backend] = {"claude": claude_cli, "pi": pi_cli}


def estimate(text: str) -> int:
    """The text's tokens, on the high side, for any script."""
    return window.size(text) // window.BYTES_PER_TOKEN + 1


def backend(settings: Settings) -> Backend:
    return _LOGINS.get(settings.model.provider, endpoint)


def paused(settings: Settings) -> str:
    return budget.backing_off(_fingerprint(settings))


def refusals(settings: Settings) -> list[str]:
    """The reason for each pass whose latest request was refused."""
    return notices.standing(f"refused-{_fingerprint(settings)}-")


def room(settings: Settings, system: str, max_tokens: int) -> int:
    """The most UTF-8 bytes that `ask` takes as `user`. It shrinks when `ask` finds the model's window too small."""
    return window.load(settings.model).room(system, max_tokens)


def ask(settings: Settings, purpose: str, system: str, user: str, max_tokens: int, deadline: float) -> str:
    """`user` must already be redacted. `deadline` is on the time.monotonic() clock."""
    if not settings.has_model:
        raise Problem("No model is configured. The user chooses one with `subconscious install --model NAME`.")
    if why := paused(settings):
        raise Postponed(why)
    name = _fingerprint(settings)
    _tell_of_new_default(settings)
    try:
        backend(settings).check(settings.model)
        text = _adapting(settings, purpose, Request(system, user, max_tokens, deadline, dialect.load(settings.model)))
    except Outage as outage:
        budget.back_off(name, outage)
        raise
    except Rejected as refusal:
        can_shrink = isinstance(refusal, TooLong) and window.size(user) > room(settings, system, max_tokens)
        if not can_shrink and purpose != "doctor":  # Doctor shows it itself.
            notices.post(f"refused-{name}-{purpose}", f"subconscious: {refusal} Local recall goes on.")
        raise
    notices.clear(f"refused-{name}-{purpose}")
    if not paused(settings):  # A call that failed while this one ran has the later word.
        budget.resume(name)
    if (own := reply.without_examples(text, system)) != text:
        log.write(purpose, "the model copied the prompt's example, which is left out of its answer")
    return own.encode(errors="replace").decode()


def _tell_of_new_default(settings: Settings) -> None:
    """A change that was made in pi also changes who gets our text, which the user may not have thought of."""
    if settings.sources["model.name"] != PI_DEFAULT or not settings.model.name:
        return
    name, last = settings.model.name, files.read_json(state.TOLD.path("pi-default")).get("name")
    if name != last:
        files.write_json(state.TOLD.path("pi-default"), {"name": name})
    if last and name != last:
        notices.clear("new-default")
        how = f"To stay with the last: subconscious config model.name {shlex.quote(last)}"
        notices.post("new-default", f"subconscious now uses {name}, which is pi's new default model. {how}")


def _adapting(settings: Settings, purpose: str, request: Request) -> str:
    """Send until the endpoint answers, or there is nothing left to change."""
    while True:
        try:
            completion = _within_window(settings, purpose, request)
        except Rejected as refusal:
            learnt, text = request.dialect.after_refusal(refusal.reason), None
            if isinstance(refusal, TooLong) or settings.model.provider in _LOGINS or learnt == request.dialect:
                raise
            log.write(purpose, f"asking in a plainer form, as {refusal}")
        else:
            learnt, text = _lesson(request.dialect, completion, purpose)
        if learnt != request.dialect:
            learnt.save(settings.model)
        if text is not None:
            return text
        request = request._replace(dialect=learnt)


def _lesson(used: dialect.Dialect, completion: Completion, purpose: str) -> tuple[dialect.Dialect, str | None]:
    """The form to use from now on, and the answer, unless that form should be tried first."""
    if completion.spent_on_thinking:
        if used.after_thinking() == used:
            raise Rejected("The model spends all its tokens on thinking. Choose a model.name that answers directly.")
        log.write(purpose, "asking again, as the model spent its tokens on thinking")
        return used.after_thinking(), None
    learnt = used._replace(has_worked=True)
    if completion.is_llama_cpp and used.json_mode and not used.with_schema:
        return learnt._replace(with_schema=True), completion.text if "{" in completion.text else None
    return learnt, completion.text


def _within_window(settings: Settings, purpose: str, request: Request) -> Completion:
    """An answer to only a part of the request is never returned."""
    model, sent, known = settings.model, request.system + request.user, window.load(settings.model)
    if window.size(request.user) > known.room(request.system, request.max_tokens):
        raise _too_long(known)
    try:
        completion = _paid_for(settings, purpose, request._replace(max_tokens=known.reply_tokens(request.max_tokens)))
    except Rejected as refusal:
        learnt = known.after_refusal(sent, refusal.status, refusal.reason)
        if learnt == known:
            raise
        learnt.save(model)
        if learnt.tokens == known.tokens or window.size(request.user) > learnt.room(request.system, request.max_tokens):
            raise _too_long(learnt, refusal.reason) from None
        return _within_window(settings, purpose, request)  # It may fit with a lower limit for the reply.
    if known.was_cut(sent, completion.prompt_tokens, self_hosted=model.base_url.startswith("http:")):
        learnt = known.after_cut(sent, completion.prompt_tokens)
        learnt.save(model)
        log.write(purpose, f"the server read only {completion.prompt_tokens:,} tokens, so requests get smaller")
        raise _too_long(learnt)
    if completion.prompt_tokens > known.most_read:
        window.load(model)._replace(most_read=completion.prompt_tokens).save(model)
    return completion


def _too_long(known: window.Window, reason: str = "") -> TooLong:
    advice = "If you enlarge its window (OLLAMA_CONTEXT_LENGTH, or --ctx-size), run `subconscious install` again."
    return TooLong(f"The model reads only about {known.tokens:,} tokens at once. {advice}", reason=reason)


def _paid_for(settings: Settings, purpose: str, request: Request) -> Completion:
    if time.monotonic() >= request.deadline:
        raise TimedOut("timeout_ms ran out before the call")
    sent = used = estimate(request.system + request.user)
    allowed = min(request.max_tokens + request.dialect.thinking_tokens, max(256, settings.model.daily_tokens // 8))
    day = budget.reserve(settings.model, purpose, sent + allowed)
    try:
        completion = backend(settings).send(settings.model, request._replace(max_tokens=allowed))
        used = completion.tokens or sent + (allowed if completion.spent_on_thinking else estimate(completion.text))
    except (Outage, Rejected):
        used = 0
        raise
    finally:
        budget.settle(day, purpose, used - sent - allowed)
    if completion.pause:
        budget.back_off(_fingerprint(settings), completion.pause)
    return completion


def _fingerprint(settings: Settings) -> str:
    """A fingerprint changes with the URL, model or key, which ends a back-off. It is too short to give a key away."""
    model = settings.model
    parts = (model.provider, model.base_url, model.name, endpoint.key(model))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:6]
