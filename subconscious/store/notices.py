"""Things that background work must tell the user, once each."""

import os

from subconscious import files, state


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
