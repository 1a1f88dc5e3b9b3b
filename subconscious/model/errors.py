"""How a call can fail, by what its caller should do next."""

import re
from collections.abc import Iterable

from subconscious.records import Problem, clip

_REASON_CHARS = 300
_PART_OF_A_KEY = 8
_WORD = re.compile(r"""[^\s"'`,;()]+""")


class Postponed(Problem):
    """Nothing was sent: the budget is spent, or an earlier failure is being waited out."""


class Outage(Postponed):
    """The endpoint can't serve anyone just now. All processes wait for `seconds`.

    `cause` names trouble whose wording varies from call to call, although it is one piece of news.
    """

    def __init__(self, message: str, seconds: float, *, cause: str = "", reason: str = "") -> None:
        super().__init__(_with_reason(message, reason))
        self.seconds, self.cause = seconds, cause or message


class Rejected(Problem):
    """The endpoint refused this one request, and did no work for it."""

    def __init__(self, message: str, status: int = 0, reason: str = "") -> None:
        super().__init__(_with_reason(message, reason))
        self.status, self.reason = status, reason


class TooLong(Rejected):
    """The request is more than the model reads at once. `call.room` now says how much fits."""


class TimedOut(Problem):
    """This call passed its deadline."""


class Unreadable(Problem):
    """The reply holds no usable answer."""


def for_status(status: int, who: str, key_variable: str, reason: str, retry_after: float = 0) -> Problem:
    """`reason` is the server's own, with no key left in it."""
    key = f"the key in {key_variable}" if key_variable else "its login, or set model.api_key_env"
    lasting = {
        401: f"refused the credentials (401). Check {key}.",
        402: "says that the account has no balance (402). Top it up.",
        403: f"refused the credentials (403). Check {key}.",
        404: "knows no such model or path (404). Check model.name and model.base_url.",
    }
    if 300 <= status < 400:
        return Outage(f"{who} redirects the call ({status}). Set model.base_url to the final address.", 1800)
    if status in lasting:
        return Outage(f"{who} {lasting[status]}", 1800, reason=reason)
    if status == 429 and "too large" not in reason:  # OpenAI's word for one request over the limit per minute.
        message = f"{who} is limiting the rate of calls (429). Wait, or lower model.daily_calls."
        return Outage(message, min(max(retry_after, 60), 3600), reason=reason)
    if status >= 500:
        message = f"{who} has a server error ({status}). Calls resume by themselves; check its status."
        return Outage(message, 120, cause="passing", reason=reason)
    return Rejected(f"{who} rejected the request ({status}). Check model.name and model.base_url.", status, reason)


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """A server's reason as a short, printable line with no part of a secret. Keys are echoed whole, cut or starred."""
    parts = {
        secret[start : start + _PART_OF_A_KEY]
        for secret in filter(None, secrets)
        for start in range(max(len(secret) - _PART_OF_A_KEY, 0) + 1)
    }

    def hidden(word: re.Match[str]) -> str:
        tells = "***" in word[0] or any(part in word[0] for part in parts if len(part) > 3)
        return "[redacted]" if tells or word[0] in parts else word[0]

    printable = "".join(letter if letter.isprintable() else " " for letter in text[: 10 * _REASON_CHARS])
    return clip(_WORD.sub(hidden, printable), _REASON_CHARS)


def _with_reason(message: str, reason: str) -> str:
    return f'{message} It says: "{reason}"' if reason else message
