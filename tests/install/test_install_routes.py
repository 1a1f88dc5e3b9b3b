"""install.sh, the wheel and pip's git route, each from a copy of the checkout into a fresh environment."""

import shutil

import pytest
from real_hosts.story import FACT, PROBLEM, QUESTION
from support.checkout import (
    assert_working,
    copy_checkout,
    give_python,
    registered_commands,
    registered_prompt,
    run,
    snapshot,
)


@pytest.fixture
def home(make_home):
    home = make_home("""it's "my" $home é""")
    give_python(home)
    home.session(PROBLEM, FACT)
    (home.path / ".pi/agent").mkdir(parents=True)
    return home


@pytest.fixture
def checkout(home):
    return copy_checkout(home.path / "check out")


def test_install_sh_from_first_run_to_uninstall(home, checkout):
    script = checkout / "install.sh"
    said = run(home, script, "--model", "claude").stdout
    assert "Found 1 project" in said and "Your `claude` login (haiku) will get" in said
    assert "Building" not in run(home, script, "--model=none").stdout
    assert_working(home)
    assert list(checkout.glob("cache/index-*"))
    assert not run(home, "git", "status", "--porcelain", cwd=checkout).stdout

    before = snapshot(home.path / ".claude")
    with (checkout / "pyproject.toml").open("a") as project:
        project.write("# As after a pull.\n")
    wheels = home.env.pop("PIP_FIND_LINKS")
    for _ in range(2):
        assert "Installing the dependencies failed" in run(home, script, check=False).stderr
    assert_working(home, "after a failed update")
    home.env["PIP_FIND_LINKS"] = wheels
    assert "Building" in run(home, script).stdout
    assert snapshot(home.path / ".claude") == before

    (checkout / ".venv/ready").unlink()
    del home.env["PIP_FIND_LINKS"]
    run(home, script, "--uninstall")
    assert not registered_commands(home)
    assert not snapshot(home.path / ".local") and not snapshot(home.path / ".pi")
    assert list(snapshot(checkout / "cache")) == ["README.md"]
    assert "cache_dir" not in (home.data / "config.toml").read_text()
    assert home.files_holding("claim_event")


def test_a_moved_checkout_lets_prompts_through_until_it_is_installed_again(home, checkout):
    (home.path / ".claude").rename(home.path / "later")
    (home.path / ".pi").rename(home.path / "later pi")
    assert "None of Claude Code, pi and Codex was found" in run(home, checkout / "install.sh").stdout
    (home.path / "later").rename(home.path / ".claude")
    (home.path / "later pi").rename(home.path / ".pi")
    run(home, checkout / "install.sh")

    moved = checkout.rename(home.path / "moved")
    assert registered_prompt(home, QUESTION) == ""
    run(home, moved / "install.sh")
    assert_working(home)
    assert not checkout.exists()


def test_a_dry_run_builds_and_changes_nothing(home, checkout):
    before = snapshot(home.path)
    said = run(home, checkout / "install.sh", "--dry-run").stdout
    assert "Would build" in said and ".claude/settings.json" in said and "subconscious.ts" in said
    assert snapshot(home.path) == before


@pytest.mark.parametrize("options", ["--force", "--model", "--model --dry-run", "--purge", "--uninstall --model none"])
def test_bad_options_are_refused_before_any_work(home, checkout, options):
    done = run(home, checkout / "install.sh", *options.split(), check=False)
    assert done.returncode == 2 and "usage:" in done.stderr
    assert not (checkout / ".venv").exists()


def test_without_python_the_installer_and_the_plugin_say_so(home, checkout):
    (folder := home.path / "bin").mkdir()
    (folder / "dirname").symlink_to(shutil.which("dirname"))
    home.env["PATH"] = str(folder)
    assert "Python 3.11 or newer" in run(home, checkout / "install.sh", check=False).stderr
    assert "Python 3.11 or newer" in run(home, "/bin/sh", checkout / "hooks/run.sh", "start", "claude").stdout
    assert run(home, "/bin/sh", checkout / "hooks/run.sh", "inject", "claude").stdout == ""


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_pip_gives_the_same_product_without_the_checkout(home, checkout, route):
    venv = home.path / "venv"
    run(home, "python3", "-m", "venv", venv)
    pip, source = [venv / "bin/python", "-m", "pip"], f"git+{checkout.as_uri()}"
    if route == "wheel":
        run(home, *pip, "wheel", "--no-deps", "--wheel-dir", home.path / "dist", checkout)
        (source,) = (home.path / "dist").iterdir()
    run(home, *pip, "install", source)
    shutil.rmtree(checkout)
    assert (venv / "bin/subconscious").exists()
    run(home, venv / "bin/python", "-m", "subconscious", "install")
    assert_working(home)
    run(home, home.path / ".local/bin/subconscious", "reset-prompt")
    assert '"memories"' in (home.data / "analysis-prompt.txt").read_text()
