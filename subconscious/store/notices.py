"""Things that background work must tell the user, once each."""

import os

from subconscious import files, state


def post(name: str, text: str) -> None:
    if not os.path.exists(state.TOLD.path(name)):
        files.write(state.NOTICES.path(name), text)


def clear(name: str) -> None:
    """The cause is gone, so it is news if it comes back."""
    files.remove(state.NOTICES.path(name))
    files.remove(state.TOLD.path(name))


def take() -> list[str]:
    texts = []
    for name in files.names(state.NOTICES.path()):
        try:
            files.make_folder(state.TOLD.path())
            os.rename(state.NOTICES.path(name), state.TOLD.path(name))
            texts.append(files.read_text(state.TOLD.path(name)))
        except OSError:
            continue  # Another session is telling it.
    return texts
