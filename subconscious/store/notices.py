"""Things that background work must tell the user, once each."""

from __future__ import annotations

import os
import sys

from subconscious import files, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings

_INVITATION = "no-model"


def post(name: str, text: str) -> None:
    if not os.path.exists(state.TOLD.path(name)):
        files.write(state.NOTICES.path(name), text)


def clear(name: str) -> None:
    """Remove a notice whose cause is gone, so that it is news if it comes back."""
    files.remove(state.NOTICES.path(name))
    files.remove(state.TOLD.path(name))


def standing(prefix: str) -> list[str]:
    """List the notices whose cause is not gone, whether told or not."""
    texts = []
    for folder in (state.NOTICES, state.TOLD):
        for name in files.names(folder.path()):
            try:
                texts += [files.read_text(folder.path(name))] if name.startswith(prefix) else []
            except OSError:
                continue  # It was told or cleared just now.
    return list(dict.fromkeys(texts))


def take(headless: bool = False) -> list[str]:
    """Take the notices to show. Nobody reads what a headless run shows, so it leaves them waiting."""
    texts = []
    for name in [] if headless else files.names(state.NOTICES.path()):
        try:
            files.make_folder(state.TOLD.path())
            os.rename(state.NOTICES.path(name), state.TOLD.path(name))
            texts.append(files.read_text(state.TOLD.path(name)))
        except OSError:
            continue  # Another session is telling it.
    return texts


def invite(settings: Settings) -> None:
    """Say what a model adds to someone whom `install` never asked: a user of the plugin or package, or of a key."""
    is_unasked = sys.executable.startswith(files.home("envs")) or os.environ.get("DEEPSEEK_API_KEY")
    if not is_unasked or os.path.exists(state.TOLD.path(_INVITATION)):
        return
    with files.IfWritable():
        if settings.sources["model.provider"] != "default":
            return clear(_INVITATION)  # They may have chosen while it was waiting.
        post(
            _INVITATION,
            "subconscious has no model yet, so it sends nothing, but it can't learn your rules, write notes or check "
            "the agent's work. Your Claude Code or pi login will do, as will a key or a local server. "
            f"To choose, run this in a terminal: {_command()} install",
        )


def mark_invited() -> None:
    files.write(state.TOLD.path(_INVITATION), "")
    files.remove(state.NOTICES.path(_INVITATION))


def _command() -> str:
    """Name our command so that it runs: its folder may not be on PATH, and another program may have its name."""
    import shlex
    import shutil

    from subconscious import background

    in_full, usual = shlex.join(background.command(sys.executable, "subconscious")), "~/.local/bin/subconscious"
    try:
        is_ours = "run_module.py" in files.read_text(os.path.expanduser(usual))
    except (OSError, ValueError):
        is_ours = False
    if not is_ours:
        return in_full
    return "subconscious" if shutil.which("subconscious") == os.path.expanduser(usual) else usual
