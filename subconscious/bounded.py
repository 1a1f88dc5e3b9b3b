"""Run another program under a total deadline, leaving nothing behind."""

import contextlib
import os
import signal
import subprocess


def run(
    command: list[str], text: str, seconds: float, env: dict[str, str] | None = None, cwd: str = "/"
) -> subprocess.CompletedProcess[str]:
    """Raises subprocess.TimeoutExpired. Unlike subprocess.run, it also ends the program's own children."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace", env=env, cwd=cwd,
        start_new_session=True,
    ) as process:  # fmt: skip
        try:
            out, err = process.communicate(text, timeout=seconds)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, out, err)
