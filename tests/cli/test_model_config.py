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


def test_a_key_in_the_urls_query_is_not_shown(home):
    home.set(model_base_url="http://127.0.0.1:1/v1?api-version=1&key=secret")
    assert saved(home, "model.base_url") == "http://127.0.0.1:1/v1?api-version=1&key=…"


def test_another_model_comes_with_a_word_on_earlier_sessions(home):
    changes = [("provider", "claude"), ("daily_calls", "9"), ("base_url", "http://127.0.0.1:1"), ("provider", "none")]
    said = [home.run("config", f"model.{key}", value).stderr for key, value in changes]
    assert ["Hits from earlier sessions will go to it" in text for text in said] == [True, False, True, False]


def test_a_bare_path_joins_a_list_of_folders(home):
    for path in ("~/code/a b", ".", "client-*", "."):
        home.run("config", "exclude", path)
    home.run("config", "fff.canon_roots", "notes")
    assert saved(home, "exclude") == ["~/code/a b", str(home.project()), "client-*"]
    assert saved(home, "fff.canon_roots") == [str(home.project() / "notes")]
    assert "list of strings" in home.run("config", "exclude", "[~/a]", check=False).stderr
