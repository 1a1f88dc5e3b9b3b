"""How a call can fail, by what its caller should do next."""

from subconscious.records import Problem


class Postponed(Problem):
    """Nothing was sent: the budget is spent, or an earlier failure is being waited out."""


class Outage(Postponed):
    """The endpoint can't serve anyone just now. All processes wait for `seconds`.

    `passing` is for trouble that ends by itself. Its wording varies from call to call, but it is one piece of news.
    """

    def __init__(self, message: str, seconds: float, *, passing: bool = False) -> None:
        super().__init__(message)
        self.seconds, self.cause = seconds, "passing" if passing else message


class Rejected(Problem):
    """The endpoint refused this one request, and did no work for it."""


class TimedOut(Problem):
    """This call passed its deadline."""


class Unreadable(Problem):
    """The reply holds no usable answer."""


def for_status(status: int, who: str, key_variable: str, retry_after: float = 0) -> Problem:
    key = f"the key in {key_variable}" if key_variable else "its login, or set model.api_key_env"
    if 300 <= status < 400:
        return Outage(f"{who} redirects the call ({status}). Set model.base_url to the final address.", 1800)
    if status in (401, 403):
        return Outage(f"{who} refused the credentials ({status}). Check {key}.", 1800)
    if status == 402:
        return Outage(f"{who} says that the account has no balance (402). Top it up.", 1800)
    if status == 404:
        return Outage(f"{who} knows no such model or path (404). Check model.name and model.base_url.", 1800)
    if status == 429:
        wait = min(max(retry_after, 60), 3600)
        return Outage(f"{who} is limiting the rate of calls (429). Wait, or lower model.daily_calls.", wait)
    if status >= 500:
        return Outage(
            f"{who} has a server error ({status}). Calls resume by themselves; check its status.", 120, passing=True
        )
    return Rejected(
        f"{who} rejected the request ({status}). Check model.name, and that the model has JSON mode and room for the "
        "request (analysis.chunk_chars sets the size of the largest)."
    )
