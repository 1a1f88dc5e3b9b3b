"""The analysis prompt, which the user may edit."""

from subconscious import files
from subconscious.model import call
from subconscious.records import Problem


def path() -> str:
    return files.home("analysis-prompt.txt")


def reset() -> None:
    files.write(path(), call.prompt("analyze"))
    files.write(files.state("analysis-prompt.checksum"), files.checksum(call.prompt("analyze")))


def current() -> str:
    """The user's version if they have edited it. An untouched copy follows upgrades."""
    try:
        text = files.read_text(path())
    except FileNotFoundError:
        text = ""
    except UnicodeDecodeError:
        raise Problem(f"{path()} is not UTF-8. Save it as UTF-8, or run `subconscious reset-prompt`.") from None
    ours = files.state("analysis-prompt.checksum")
    if not text.strip() or (files.stamp(ours) and files.read_text(ours) == files.checksum(text)):
        if text != call.prompt("analyze"):
            reset()
        return call.prompt("analyze")
    return text if "json" in text.lower() else text + "\nReply with one JSON object."
