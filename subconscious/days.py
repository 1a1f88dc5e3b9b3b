"""The user's own days. Times are stored in UTC, and an evening in California is already tomorrow there."""

import time

from subconscious.records import timestamp


def local(when: str) -> str:
    """Give the local date of a stored time. A bare date, or a time in another zone, keeps the date that it names."""
    if not when.endswith(("Z", "+00:00")):
        return when[:10]
    try:
        year, month, day = int(when[:4]), int(when[5:7]), int(when[8:10])
        seconds = _since_1970(year, month, day) * 86400 + int(when[11:13]) * 3600 + int(when[14:16]) * 60
        return time.strftime("%Y-%m-%d", time.localtime(seconds))
    except (ValueError, OverflowError, OSError):
        return when[:10]


def start(date: str, later: int = 0) -> str:
    """Give the time, as it is stored, at which a local date begins, or the day so many days `later`."""
    year, month, day = map(int, date.split("-"))
    return timestamp(time.mktime((max(year, 1970), month, day + later, 0, 0, 0, 0, 0, -1)))


def _since_1970(year: int, month: int, day: int) -> int:
    """Count days without `datetime`, which hooks don't import. Years begin in March here, so leap days come last."""
    year, month = (year - 1, month + 9) if month < 3 else (year, month - 3)
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469
