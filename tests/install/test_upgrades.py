"""The version, and the upgrade of a checkout and of a pip install from release 0.1.0."""

import pytest
from real_hosts.story import FACT, PROBLEM, QUESTION
from support.checkout import (
    assert_working,
    give_python,
    old_checkout,
    payload,
    pull,
    registered_commands,
    registered_prompt,
    run,
)

from subconscious import __version__


@pytest.mark.quick
def test_the_command_tells_its_version(home):
    assert home.run("--version").stdout == f"subconscious {__version__}\n"


@pytest.fixture
def checkout(home):
    give_python(home)
    (home.path / ".pi/agent").mkdir(parents=True)
    return old_checkout(home.path / "checkout")


def archived_by_the_old_release(home, *install):
    session = home.session(PROBLEM, FACT)
    run(home, *install)
    session.transcript.unlink()


def test_a_checkout_recalls_after_a_pull_says_what_needs_more_and_then_upgrades(home, checkout, request):
    archived_by_the_old_release(home, checkout / "install.sh")
    pull(checkout)
    home.expect_failure("To finish the upgrade")
    cure = f"run {checkout}/install.sh"
    command = home.path / ".local/bin/subconscious"
    assert cure in run(home, command, "doctor", check=False).stderr
    run(home, "sh", "-c", registered_commands(home)["SessionStart"][0], input=payload(home, "a"))
    home.settle()
    request.getfixturevalue("model")  # The model's passes need the new libraries.
    assert "claim_event" in registered_prompt(home, QUESTION, "before")
    home.settle()
    assert cure in registered_prompt(home, QUESTION, "before")
    home.settle()

    run(home, checkout / "install.sh")
    assert cure not in registered_prompt(home, QUESTION, "after")
    assert_working(home)


def test_a_pip_install_works_at_once_and_is_whole_after_install(home, checkout):
    venv = home.path / "venv"
    run(home, "python3", "-m", "venv", venv)
    pip = [venv / "bin/pip", "install", "--upgrade", f"git+{checkout.as_uri()}"]
    run(home, *pip)
    archived_by_the_old_release(home, venv / "bin/subconscious", "install")
    pull(checkout)
    run(home, *pip)
    registered_prompt(home, QUESTION, "before")  # This has the index built anew.
    home.settle()
    assert "claim_event" in registered_prompt(home, QUESTION, "before")
    run(home, venv / "bin/subconscious", "install")
    assert_working(home)
