"""`subconscious config` keeps a key with the endpoint that it belongs to. No call is made here."""

import pytest


def saved(home, key):
    return home.json("config", key)[0]["value"]


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ([("model.base_url", "http://127.0.0.1:1/v2")], True),
        ([("model.provider", "none"), ("model.provider", "openai")], True),
        ([("model.base_url", "http://127.0.0.1:2/v1")], False),
        ([("model.provider", "claude")], False),
        ([("model.provider", "none"), ("model.provider", "claude")], False),
    ],
)
def test_the_key_variable_does_not_follow_to_another_endpoint(home, change, kept):
    home.run("config", "model.api_key_env", "MY_KEY")
    home.run("config", "model.base_url", "http://127.0.0.1:1/v1")
    warnings = "".join(home.run("config", *words).stderr for words in change)
    assert saved(home, "model.api_key_env") == ("MY_KEY" if kept else "")
    assert ("model.api_key_env" in warnings) != kept


def test_a_pasted_key_is_neither_saved_nor_echoed(home):
    key = "gsk_" + "a1B2" * 8
    done = home.run("config", "model.api_key_env", key, check=False)
    assert done.returncode and "name of a variable" in done.stderr
    assert key not in done.stdout + done.stderr
    assert not home.files_holding(key)


def test_a_malformed_url_changes_nothing(home):
    done = home.run("config", "model.base_url", "localhost:11434", check=False)
    assert done.returncode and "http://" in done.stderr
    assert saved(home, "model.provider") == "none"


def test_a_login_in_the_url_is_not_shown(home):
    home.set(model_base_url="http://me:p@ss@127.0.0.1:1/v1")
    assert saved(home, "model.base_url") == "http://…@127.0.0.1:1/v1"
