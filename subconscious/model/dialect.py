"""A request to a model, its completion, and the dialect: the form of request that one endpoint takes.

A dialect is learnt from what the endpoint refuses, and saved, so that each refusal comes once.
"""

import re
from typing import NamedTuple

from subconscious import files, state
from subconscious.model.errors import Outage
from subconscious.settings import Model

_THINKING_TOKENS = 8000
_ABOUT_FORMAT = re.compile(r"response_format|json[_ ](?:object|mode|schema)|grammar|sampler", re.I)
_ABOUT_SYSTEM = re.compile(r"role.{0,60}system|system (?:role|message|prompt)|(?:developer|system) instruction", re.I)


class Request(NamedTuple):
    system: str
    user: str
    max_tokens: int
    deadline: float  # on the time.monotonic() clock
    dialect: "Dialect"


class Completion(NamedTuple):
    text: str
    tokens: int = 0  # in all; 0 if the server doesn't say
    prompt_tokens: int = 0
    spent_on_thinking: bool = False  # it reached max_tokens before its answer was out
    is_llama_cpp: bool = False
    pause: Outage | None = None  # why no call should follow this one


class Dialect(NamedTuple):
    """Each field changes at most once, so learning comes to an end."""

    json_mode: bool = True
    with_schema: bool = False  # llama.cpp ignores JSON mode without one, and others refuse the field
    temperature: bool = True
    system_role: bool = True
    limit_name: str = "max_tokens"
    thinks: bool = False
    can_stop_thinking: bool = True
    has_worked: bool = False

    @property
    def asks_not_to_think(self) -> bool:
        return self.thinks and self.can_stop_thinking

    @property
    def thinking_tokens(self) -> int:
        """The tokens to allow for thinking, on top of the answer's."""
        return _THINKING_TOKENS if self.thinks and not self.can_stop_thinking else 0

    def after_refusal(self, reason: str) -> "Dialect":
        """The dialect without what the server objects to. It is unchanged if nothing of ours can be the cause."""
        if self.limit_name == "max_tokens" and "max_completion_tokens" in reason:
            return self._replace(limit_name="max_completion_tokens")
        if self.temperature and "temperature" in reason.lower():
            return self._replace(temperature=False)
        if self.json_mode and _ABOUT_FORMAT.search(reason):
            return self._replace(json_mode=False)
        if self.system_role and _ABOUT_SYSTEM.search(reason):
            return self._replace(system_role=False)
        if self.limit_name == "max_tokens" and "max_tokens" in reason:
            return self._replace(limit_name="max_completion_tokens")
        if not reason or self.has_worked:
            return self
        # The reason names nothing that we sent, so try without the extras: first the one that was added last.
        if self.asks_not_to_think:
            return self._replace(can_stop_thinking=False)
        return self._replace(json_mode=False, temperature=False)

    def after_thinking(self) -> "Dialect":
        """First ask the model not to think. If it still does, give it room."""
        if self.thinks:
            return self._replace(can_stop_thinking=False)
        return self._replace(thinks=True, has_worked=False)

    def save(self, model: Model) -> None:
        files.write_json(path(model, "dialect"), self._asdict())


def load(model: Model) -> Dialect:
    saved = files.read_json(path(model, "dialect"))
    return Dialect(**{name: saved[name] for name in Dialect._fields if name in saved})


def path(model: Model, what: str) -> str:
    return state.DIALECTS.path(f"{files.checksum(model.identity)}.{what}")


def forget_all() -> None:
    """Drop all that was learnt. A user who sets a model up again may have changed its server."""
    files.remove(state.DIALECTS.path())
