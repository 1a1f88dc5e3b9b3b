"""A scene for the tests of failing disks, and a way to give it mounts of its own."""

import shlex
import shutil
import subprocess
import sys

import pytest

FACT = ("why does the kiosk uploader stall overnight?", "The kiosk uploader stalls as the modem drops idle sockets.")
PROMPT = "the kiosk uploader stalls overnight again, is the modem dropping sockets?"
COMMAND = [sys.executable, "-I", "-m", "subconscious"]


def in_mount_namespace(home, script):
    """Run a shell script in which `sub` is the command."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    script = f'sub() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-ec", script], env=home.env, cwd=home.project(), capture_output=True, text=True
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done
