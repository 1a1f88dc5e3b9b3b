import pytest
from support.kiosk import AGAIN, STALL


def shown(home, key):
    (row,) = home.json("config", key)
    return row["value"], row["source"]


def test_the_environment_beats_the_file_which_beats_the_default(home):
    assert shown(home, "critic.delay_s") == (60, "default")
    home.run("config", "critic.delay_s", "90")
    assert shown(home, "critic.delay_s") == (90, str(home.data / "config.toml"))
    home.set(critic_delay_s="0.5")
    assert shown(home, "critic.delay_s") == (0.5, "FFF_SUBCONSCIOUS_CRITIC_DELAY_S")


def test_setting_one_key_keeps_the_others_and_backs_up_comments(home):
    (home.data / "config.toml").write_text(before := '# mine\nmin_chars = 3\n[fff]\ncanon_roots = ["~/notes"]\n')
    home.run("config", "set", "exclude", '["~/a b"]')
    home.run("config", "--unset", "min_chars")
    assert [shown(home, key)[0] for key in ("exclude", "fff.canon_roots", "min_chars")] == [["~/a b"], ["~/notes"], 12]
    assert (home.data / "config.toml.bak").read_text() == before


def test_a_file_as_windows_saves_it_reads_the_same(home):
    (home.data / "config.toml").write_bytes(b'\xef\xbb\xbf\r\nMode = " FIRST "\r\n\r\n[Critic]\r\nEnabled = "No"\r\n')
    assert (shown(home, "mode")[0], shown(home, "critic.enabled")[0]) == ("first", False)


def test_an_edit_reaches_the_next_prompt(home):
    home.session(*STALL).stop()
    assert home.session().prompt(AGAIN)
    (home.data / "config.toml").write_text("min_chars = 500\n")
    assert home.session().prompt(AGAIN) == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('mode = "sometimes"', "mode in"),
        ('exclude = "~/secret"', "exclude in"),
        ('exlude = ["~/secret"]', "exlude in"),
        ("max_chars = true", "max_chars in"),
        ("[critic]\ndelay_s = -1", "critic.delay_s in"),
        ("[critic]\ndelay_s = nan", "critic.delay_s in"),
        ("\nmode = ", "line 2"),
    ],
)
def test_a_bad_setting_names_its_key_and_source_and_pauses_everything(home, text, cause):
    (home.data / "config.toml").write_text(text + "\n")
    home.expect_failure(cause)
    session = home.session(*STALL)
    assert session.start() == ""
    for message in (session.shown, home.log(), home.run("index", check=False).stderr):
        assert cause in message and "config.toml" in message
    assert not (home.data / "archive").exists()


def test_a_bad_variable_is_named(home):
    home.set(min_chars="many")
    assert "min_chars in FFF_SUBCONSCIOUS_MIN_CHARS" in home.run("search", "x", check=False).stderr


def test_a_bad_value_is_refused_and_a_bad_file_can_be_mended(home):
    assert "whole number" in home.run("config", "max_chars", "1.5", check=False).stderr
    (home.data / "config.toml").write_text('mode = "sometimes"\n')
    home.run("config", "mode", "first")
    assert shown(home, "mode")[0] == "first"


def test_a_url_from_the_environment_does_not_inherit_the_files_key(home):
    (home.data / "config.toml").write_text('[model]\nbase_url = "http://127.0.0.1:1/v1"\napi_key_env = "MY_KEY"\n')
    assert shown(home, "model.api_key_env")[0] == "MY_KEY"
    home.set(model_base_url="http://127.0.0.1:2/v1")
    assert shown(home, "model.api_key_env")[0] == ""


def test_the_data_folder_can_be_moved(make_home):
    home = make_home("home")
    home.set(home=str(home.path / "moved"), cache_dir=str(home.cache))
    home.session(*STALL).stop()
    assert (home.path / "moved/archive").is_dir() and not (home.data / "archive").exists()
