"""One request through the user's own pi login, with no tools, extensions, instruction files or saved session."""

import contextlib
import os
import re
import subprocess
import tempfile
import time

from subconscious import files
from subconscious.model import login
from subconscious.model.dialect import Completion, Request
from subconscious.model.errors import Outage, Unreadable, without_secrets
from subconscious.records import Problem
from subconscious.settings import Model, pi_default, pi_file

_BARE = [
    "--no-session", "--no-tools", "--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes",
    "--no-context-files", "--append-system-prompt", "", "--thinking", "off",
]  # fmt: skip
# pi would repeat a failed request three times, and summarise a long one. It tells how long a server asked it to wait
# only if it is allowed a retry but not the wait.
_SETTINGS = {
    "retry": {"enabled": False, "provider": {"maxRetries": 1, "maxRetryDelayMs": 1}},
    "compaction": {"enabled": False},
}
_START_S = 20
_STATUS = re.compile(r"""(?:^|\(|\)\. |"code": ?)([45]\d\d)\b""")
_WAIT = re.compile(r"Server requested (?P<seconds>\d+)s retry delay|again in ~(?P<minutes>\d+) min")
_SAVED_KEY = re.compile(r'"(?:key|apiKey|access|refresh|Authorization)"\s*:\s*"([^"]+)"')


def check(model: Model) -> None:
    login.require("pi", "pi")
    if not model.name:  # pi would pick one by whichever keys this terminal has, and nobody chose that recipient.
        how = "Log in to pi and run `subconscious install`, or set model.name to PROVIDER/MODEL."
        raise Outage(f"{pi_file('settings.json')} names no default model, or is not valid JSON. {how}", 1800)


def send(model: Model, request: Request) -> Completion:
    """The text goes in on stdin, where pi looks for no option and no @path."""
    done = _run(["-p", "--mode", "json", *_naming(model.name)], request.system, request.user, request.deadline)
    messages = [
        login.part(event, "message")
        for event in login.events(done.stdout, "message")
        if event.get("type") == "message_end"
    ]
    answers = [message for message in messages if message.get("role") == "assistant"]
    if not answers and done.returncode:
        raise _failure(done.stderr)
    if not answers or not isinstance(answers[-1].get("content"), list):
        raise Unreadable("`pi -p` printed something other than its JSON events")
    if answers[-1].get("stopReason") in ("error", "aborted"):
        raise _failure(str(answers[-1].get("errorMessage") or done.stderr))
    text = "".join(str(block.get("text", "")) for block in answers[-1]["content"] if isinstance(block, dict))
    counts = [login.part(answer, "usage").get("totalTokens") for answer in answers]
    return Completion(text, sum(number for number in counts if isinstance(number, int)))


def default_model() -> str:
    """The model that pi starts with: the saved one, or else its own pick. Nothing if it has none, or can't be run."""
    if saved := pi_default():
        return saved
    with contextlib.suppress(Problem):
        done = _run(["--mode", "rpc"], "", '{"type": "get_state"}\n', time.monotonic() + _START_S)
        for response in login.events(done.stdout, "data"):
            picked = login.part(login.part(response, "data"), "model")
            if picked.get("id") and picked.get("provider") not in (None, "unknown"):
                return f"{picked['provider']}/{picked['id']}"
    return ""


def _naming(name: str) -> list[str]:
    """Unless it is told the provider, pi turns to another one when the model's own has no login."""
    provider, _, model = name.partition("/")
    return ["--provider", provider, "--model", model] if model else ["--model", name]


def _run(options: list[str], system: str, text: str, deadline: float) -> subprocess.CompletedProcess[str]:
    """pi runs in a project of our own making, as only a project's settings can override the user's."""
    with tempfile.TemporaryDirectory() as project:
        files.write_json(f"{project}/.pi/settings.json", _SETTINGS)
        files.write(prompt := f"{project}/prompt.txt", system)
        command = ["pi", *options, *_BARE, "--system-prompt", prompt]
        # pi would otherwise look for updates, install packages, and maybe pay double to write a lasting cache.
        env = {"PI_OFFLINE": "1", "PI_CACHE_RETENTION": "short"}
        return login.run(command, (["--approve"], []), text, deadline, env, project)


def _failure(said: str) -> Problem:
    status, wait = _STATUS.search(said), _WAIT.search(said)
    wait_s = int(wait["seconds"] or 0) + 60 * int(wait["minutes"] or 0) if wait else 0
    return login.failure("pi", int(status[1]) if status else 0, without_secrets(said, _keys()), wait_s)


def _keys() -> list[str]:
    """The keys that pi may have used, which a server's refusal may repeat."""
    keys = [value for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN"))]
    for name in ("auth.json", "models.json"):
        with contextlib.suppress(OSError, ValueError):
            keys += _SAVED_KEY.findall(files.read_text(pi_file(name)))
    return keys
