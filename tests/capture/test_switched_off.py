"""A session that ran switched off, however that was said, is never read."""

import shutil

import pytest

SAID = ("about my salary, quokka", "Noted.")


@pytest.mark.parametrize(
    ("variables", "config"),
    [
        ({"mode": "off"}, ""),
        ({"mode": "false"}, ""),
        ({"exclude": ["~/code/app"]}, ""),
        ({"exclude": "~/code/app"}, ""),
        ({}, "mode = false"),
        ({}, "Mode = off"),
    ],
)
def test_it_stays_out_even_if_the_state_folder_is_lost(home, variables, config):
    usual = dict(home.env)
    home.set(**variables)
    (home.data / "config.toml").write_text(config)
    home.expect_failure("mode in"), home.expect_failure("exclude in")
    home.session(*SAID).start()
    home.env = usual
    (home.data / "config.toml").unlink()
    shutil.rmtree(home.data / "state", ignore_errors=True)
    home.session("about the walrus", "Noted.")
    home.run("index")
    assert home.files_holding("walrus") and not home.files_holding("quokka")


@pytest.mark.parametrize("config", ['max_chars = "many"', 'mode = "every"\nmax_chars = many'])
def test_another_bad_setting_only_delays_the_reading(home, config):
    (home.data / "config.toml").write_text(config)
    home.expect_failure("config.toml")
    home.session(*SAID).start()
    (home.data / "config.toml").unlink()
    home.run("index")
    assert home.files_holding("quokka")


def test_a_session_that_the_first_release_skipped_stays_out(home):
    session = home.session(*SAID)
    (home.data / "state/skipped").mkdir(parents=True)
    (home.data / "state/skipped" / session.id).touch()
    for _ in range(2):
        home.run("index")
        assert not home.files_holding("quokka")
        shutil.rmtree(home.data / "state")
