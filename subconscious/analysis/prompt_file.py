"""The analysis prompt, which the user may edit."""

from subconscious import files, state
from subconscious.records import Problem

DEFAULT = files.beside(__file__, "prompt.txt")
_SHAPE = "Reply with exactly one JSON object"


def path() -> str:
    return files.home("analysis-prompt.txt")


def reset() -> None:
    files.write(path(), DEFAULT)
    files.write(state.PROMPT_CHECKSUM.path(), files.checksum(DEFAULT))


def current() -> str:
    """Read the prompt: the user's version if they have edited it. An untouched copy follows upgrades."""
    try:
        text = files.read_text(path())
    except FileNotFoundError:
        text = ""
    except UnicodeDecodeError:
        raise _not_utf8() from None
    if "\0" in text:
        raise _not_utf8()
    ours = state.PROMPT_CHECKSUM.path()
    if not text.strip() or (files.stamp(ours) and files.read_text(ours) == files.checksum(text)):
        if text != DEFAULT:
            reset()
        return DEFAULT
    if "json" in text.lower() and '"memories"' in text and '"quote"' in text:
        return text
    # Without the reply's shape, every chunk would fail.
    return f"{text.rstrip()}\n\n{''.join(DEFAULT.partition(_SHAPE)[1:])}"


def _not_utf8() -> Problem:
    return Problem(f"{path()} is not UTF-8. Save it as UTF-8, or run `subconscious reset-prompt`.")
