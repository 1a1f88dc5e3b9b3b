"""One run's calls to the model: each is still allowed when it is made, and fits the model's window."""

import time
from collections.abc import Callable
from typing import Literal, TypeVar

from subconscious.advice import pacing
from subconscious.advice.request import Request
from subconscious.forget import forgotten
from subconscious.model import call, window
from subconscious.model.errors import TooLong
from subconscious.records import Event, Problem
from subconscious.settings import Settings
from subconscious.settings import load as load_settings
from subconscious.store import sessions

_REPLY_TOKENS = 500
_SHRINK = 0.8
_LEAST_SCALE = 0.02

Built = TypeVar("Built", bound=Request)


class Asker:
    """One run's way to the model. Make it before reading what will be sent, so that it notices a `forget` meanwhile."""

    def __init__(self, event: Event, settings: Settings, purpose: Literal["generate", "critic"], prompt: str) -> None:
        self.settings, self.deadline = settings, time.monotonic() + settings.timeout_ms / 1000
        self.hidden = forgotten.load()
        self._event, self._purpose, self._prompt = event, purpose, prompt

    def room(self) -> int:
        return call.room(self.settings, self._prompt, _REPLY_TOKENS)

    def ask(self, text: str) -> str:
        self.check()
        return call.ask(self.settings, self._purpose, self._prompt, text, _REPLY_TOKENS, self.deadline)

    def ask_fitted(self, lay_out: Callable[[float], Built], ending: str = "", share: float = 1) -> tuple[Built, str]:
        """Return a request and its answer. `lay_out` builds it at a scale of up to 1, within `share` of the room."""
        while True:
            request = _fitted(lay_out, self.room() * share - window.size(ending))
            try:
                return request, self.ask(request.text() + ending)
            except TooLong:
                sent = window.size(request.text() + ending)
                if self.room() >= sent or window.size(lay_out(_LEAST_SCALE).text() + ending) > self.room():
                    raise

    def check(self) -> None:
        """Raise a Problem if what the run has gathered may no longer be sent or used."""
        now = load_settings().checked()
        is_on = now.critic.enabled if self._purpose == "critic" else now.generate.enabled
        if not (is_on and pacing.may_send(self._event, now)):
            raise Problem("it was switched off, or the project was excluded, during the run")
        if _terms_of_sending(now) != _terms_of_sending(self.settings):
            raise Problem("the model, or what it may see, changed during the run")
        if sessions.has_ended(self._event.session):
            raise Problem("the session has ended")
        if self.hidden.is_outdated():
            raise Problem("something was forgotten during the run")


def _terms_of_sending(settings: Settings) -> tuple[object, ...]:
    return settings.model.identity, settings.model.exclude, settings.exclude, settings.scope, settings.fff.canon_roots


def _fitted(lay_out: Callable[[float], Built], room: float) -> Built:
    """Shrink a request in fixed steps, so that a small model's requests also start alike."""
    scale = 1.0
    request = lay_out(scale)
    while window.size(request.text()) > room and scale > _LEAST_SCALE:
        scale = max(scale * _SHRINK, _LEAST_SCALE)
        request = lay_out(scale)
    return request
