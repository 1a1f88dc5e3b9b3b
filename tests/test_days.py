"""Dates are the user's own days."""

import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious import days


@pytest.fixture(scope="module", autouse=True)
def california():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "PST8PDT,M3.2.0,M11.1.0")
        time.tzset()
        yield
    time.tzset()


@given(st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1)))
def test_a_time_lies_within_its_local_day(moment):
    stored = moment.isoformat(timespec="milliseconds") + "Z"
    day = days.local(stored)
    assert day == moment.replace(tzinfo=UTC).astimezone().date().isoformat()
    assert days.start(day) <= stored < days.start(day, 1)


@pytest.mark.parametrize("text", ["2026-12-02", "2026-12-02T02:00:00+09:00", "2026-12-02Z", ""])
def test_a_date_that_is_no_utc_time_stays(text):
    assert days.local(text) == text[:10]
