"""Copies of the checkout, for the installers to work on, and a pip that needs no network."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from real_hosts.story import QUESTION

from support.home import ROOT

FIRST_RELEASE = "d9bcc14"
_SHIPPED = (
    ".claude-plugin", ".gitignore", "README.md", "cache/README.md", "config.toml", "hooks", "install.sh",
    "package.json", "pyproject.toml", "skills", "subconscious",
)  # fmt: skip


def copy_checkout(target):
    """A git repository with one commit."""
    for name in _SHIPPED:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
            )
        else:
            shutil.copy(ROOT / name, target / name)
    return _commit(target)


def old_checkout(target):
    """The same, of release 0.1.0."""
    packed = subprocess.run(["git", "-C", ROOT, "archive", FIRST_RELEASE, *_SHIPPED], capture_output=True)
    if packed.returncode:
        pytest.skip("this copy lacks the git history that holds release 0.1.0")
    target.mkdir()
    subprocess.run(["tar", "-xm", "--no-same-owner", "-C", target], input=packed.stdout, check=True)
    return _commit(target)


def pull(checkout):
    """Bring a checkout to this release, with a commit."""
    subprocess.run(["git", "-C", checkout, "rm", "-rq", "."], check=True)
    copy_checkout(checkout)


def _commit(target):
    git = ["git", "-C", target, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Copy"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    return target


def give_python(home):
    """Put a bare Python on the home's PATH, and point its pip at the wheels that tests/run.sh collected."""
    if not (wheels := os.environ.get("TEST_WHEELS")):
        pytest.skip("there are no wheels to install from; tests/run.sh downloads them")
    (folder := home.path / "python").mkdir()
    (folder / "python3").symlink_to(os.path.realpath(sys.executable))
    (folder / "wheels").symlink_to(wheels)  # pip splits its variable at spaces.
    home.env |= {"PATH": f"{folder}:{home.env['PATH']}", "PIP_FIND_LINKS": (folder / "wheels").as_uri()}
    home.env |= {"PIP_NO_INDEX": "1", "PIP_COMPILE": "0", "PIP_CONFIG_FILE": os.devnull}


def light_environment(folder, *, with_pth):
    """The interpreter and the packages' folder of a new environment, which has our dependencies by link."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    for path in Path(sysconfig.get_path("platlib")).iterdir():
        if path.suffix != ".pth":
            (packages / path.name).symlink_to(path)
    if with_pth:
        (packages / "checkout.pth").write_text(f"{ROOT}\n")
    return folder / "bin/python", packages


def run(home, *command, check=True, input="", cwd=None):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 600, "input": input}
    done = subprocess.run(command, cwd=cwd or home.project(), env=home.env, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr or not check, done.stderr
    return done


def registered_commands(home):
    settings = json.loads((home.path / ".claude/settings.json").read_text())
    return {
        event: [entry["command"] for group in groups for entry in group["hooks"]]
        for event, groups in settings.get("hooks", {}).items()
    }


def registered_prompt(home, text, session="new"):
    """Run the prompt hook from Claude Code's settings as the host would. Returns what it printed."""
    (command,) = registered_commands(home)["UserPromptSubmit"]
    return run(home, "sh", "-c", command, input=payload(home, session, prompt=text)).stdout


def payload(home, session="new", **fields):
    """What Claude Code gives a hook in a session that has no transcript yet."""
    transcript = home.env.get("CLAUDE_CONFIG_DIR", "~/.claude").replace("~", str(home.path)) + "/projects/app/new.jsonl"
    return json.dumps({"session_id": session, "transcript_path": transcript, "cwd": str(home.project()), **fields})


def snapshot(folder):
    """The bytes of every file, by its path."""
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def assert_working(home, session="new"):
    assert "claim_event" in registered_prompt(home, QUESTION, session)
    report = run(home, home.path / ".local/bin/subconscious", "doctor").stdout
    assert report.count("all 7 hooks ran") == 2
