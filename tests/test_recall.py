def test_a_fact_from_the_only_session_is_recalled(home):
    home.session(
        "why does the kiosk uploader stall?", "The modem drops idle sockets, so we set keepalive_idle=41."
    ).stop()
    assert "keepalive_idle=41" in home.session().prompt("the kiosk uploader stalls overnight again")
