"""What goes to a provider, and what comes back."""

from typing import NamedTuple

from subconscious.model.dialect import Dialect


class Request(NamedTuple):
    system: str
    user: str
    max_tokens: int
    deadline: float  # on the time.monotonic() clock
    dialect: Dialect


class Completion(NamedTuple):
    text: str
    tokens: int = 0  # in all; 0 if the server doesn't say
    prompt_tokens: int = 0
    spent_on_thinking: bool = False  # it reached max_tokens before its answer was out
    is_llama_cpp: bool = False
