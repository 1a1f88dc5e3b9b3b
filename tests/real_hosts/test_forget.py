"""Forgetting, through the real hosts."""

from support.traces import traces

from real_hosts.story import QUESTION, store_fact, times_recalled


def test_a_fact_that_the_agent_repeated_is_gone_from_later_sessions(lab, host):
    store_fact(lab.home)
    item = lab.home.json("search", "claim_event")[0]["id"]
    assert times_recalled(lab.ask(host, QUESTION, "The refund webhook handler must call claim_event first."))
    assert "with the repeats" in lab.home.run("forget", "--yes", item).stdout
    assert not times_recalled(lab.ask(host, QUESTION)) and not traces(lab.home, "claim_event")
