"""Things that background work must tell the user, once each."""

import os

from subconscious import files


def post(name: str, text: str) -> None:
    if not os.path.exists(files.state("told", name)):
        files.write(files.state("notices", name), text)


def clear(name: str) -> None:
    """The cause is gone, so it is news if it comes back."""
    files.remove(files.state("notices", name))
    files.remove(files.state("told", name))


def take() -> list[str]:
    texts = []
    for name in files.names(files.state("notices")):
        try:
            files.make_folder(files.state("told"))
            os.rename(files.state("notices", name), files.state("told", name))
            texts.append(files.read_text(files.state("told", name)))
        except OSError:
            continue  # Another session is telling it.
    return texts
