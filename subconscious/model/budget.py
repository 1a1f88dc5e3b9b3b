"""The daily budget and the back-off, shared by all processes."""

import time
from typing import Any

from subconscious import files, locks, state
from subconscious.model.errors import Outage, Postponed
from subconscious.records import within
from subconscious.settings import Model
from subconscious.store import notices

_KEEP_DAYS = 400
_LONGEST_PAUSE_S = 3600
_FREE_USE = ("analyze", "tidy", "doctor")


def usage() -> dict[str, dict[str, dict[str, int]]]:
    """Calls and tokens by day and pass."""
    return files.read_json(state.USAGE.path())


def today() -> str:
    return time.strftime("%Y-%m-%d")


def spent(day: dict[str, dict[str, int]]) -> tuple[int, int]:
    return sum(row["calls"] for row in day.values()), sum(row["tokens"] for row in day.values())


def summary(model: Model) -> str:
    calls, tokens = spent(usage().get(today(), {}))
    return f"{calls:,} of {model.daily_calls:,} calls and {tokens:,} of {model.daily_tokens:,} tokens used today"


def reserve(model: Model, purpose: str, tokens: int) -> str:
    """Count a call at its worst before making it, so that concurrent calls can't overspend. Returns the day."""
    with locks.Held(state.TALLY):
        days, day = usage(), today()
        calls, used = spent(days.get(day, {}))
        light_calls, light_used = spent({k: row for k, row in days.get(day, {}).items() if k not in _FREE_USE})
        for key, limit, total, light, cost in (
            ("daily_calls", model.daily_calls, calls, light_calls, 1),
            ("daily_tokens", model.daily_tokens, used, light_used, tokens),
        ):
            if total + cost > limit or (purpose not in _FREE_USE and light + cost > limit - limit // 3):
                raise Postponed(f"Today's budget (model.{key} = {limit}) leaves no room for this call.")
        _add(days, day, purpose, 1, tokens)
    return day


def settle(day: str, purpose: str, correction: int) -> None:
    with locks.Held(state.TALLY):
        _add(usage(), day, purpose, 0, correction)


def _add(days: dict[str, Any], day: str, purpose: str, calls: int, tokens: int) -> None:
    row = days.setdefault(day, {}).setdefault(purpose, {"calls": 0, "tokens": 0})
    row.update(calls=row["calls"] + calls, tokens=max(0, row["tokens"] + tokens))
    files.write_json(state.USAGE.path(), dict(list(days.items())[-_KEEP_DAYS:]))


def backing_off(endpoint: str) -> str:
    """Why calls to this endpoint are paused, or nothing."""
    pause = files.read_json(_pause_file(endpoint))
    return str(pause["why"]) if pause and within(pause["since"], pause["seconds"]) else ""


def back_off(endpoint: str, outage: Outage) -> None:
    """Each time that the same trouble outlasts a pause, the next one is twice as long."""
    with locks.Held(state.TALLY):
        last, seconds = files.read_json(_pause_file(endpoint)), outage.seconds
        if last.get("cause") != outage.cause:
            notices.clear(f"model-{endpoint}")
        else:
            seconds = max(seconds, min(last["seconds"] * (1 if backing_off(endpoint) else 2), _LONGEST_PAUSE_S))
        pause = {"cause": outage.cause, "why": str(outage), "since": time.time(), "seconds": seconds}
        files.write_json(_pause_file(endpoint), pause)
        notices.post(f"model-{endpoint}", f"subconscious: {outage} Local recall goes on.")


def resume(endpoint: str = "") -> None:
    """End the pause of one endpoint, or of all."""
    for name in [endpoint] if endpoint else files.names(state.BACKOFF.path()):
        files.remove(_pause_file(name))
        notices.clear(f"model-{name}")


def _pause_file(endpoint: str) -> str:
    """Each endpoint and key has a pause, so that a terminal with a good key doesn't end the pause of one without."""
    return state.BACKOFF.path(endpoint)
