"""The form of our command lines in Claude Code's settings, and the repair of the unsafe form of 0.1.0 and 0.2.0.

Other programs load those settings too. Cursor appends the payload to the line as a here-document, so if the line ends
in a comment, the shell runs the payload as code. Every hook loads this module first, so it needs no library.
"""

import os

from subconscious import files

MARKER = "fff-subconscious"
COMMENT = f" || true # {MARKER} "
"""How the unsafe form ends, before the hook's name."""
IF_ANY_HOLD = (
    "data=${FFF_SUBCONSCIOUS_HOME:-$HOME/.subconscious}; "
    'case $data in "~"|"~/"*) data=$HOME$(printf %s "$data" | cut -c2-);; esac; '
    '[ -e "$data/state/holds" ]'
)
"""Shell code that succeeds while a memory has `before`. Until one has, the hold's hook starts no Python."""
_OPENING = f"{{ : '{MARKER} "


def safe(hook: str, command: str) -> str:
    """The line for a hook. It can't fail: a missing script makes Python or sh exit 2, which would block the prompt."""
    return f"{_OPENING}{hook}'; {command} || true; }}"


def hook_of(line: str) -> str:
    """The hook that a line of either form runs, or nothing if the line is not ours."""
    if line.startswith(_OPENING):
        return line.removeprefix(_OPENING).partition("'")[0]
    return line.rpartition(" ")[2] if COMMENT in line else ""


def repair() -> None:
    """Rewrite our unsafe lines. Other programs load the usual folder's settings even if Claude Code's has moved."""
    for folder in {"~/.claude", os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"}:
        try:
            _repair_file(os.path.expanduser(f"{folder}/settings.json"))
        except OSError:
            continue  # The hook still has its work to do, and `doctor` names a line that stays.


def _repair_file(path: str) -> None:
    """Every other byte stays, and so do the file's mode and a link that leads to it."""
    with open(path, "rb") as file:
        old = file.read()
    if COMMENT.encode() not in old:
        return
    import re

    unsafe = rf'("command"\s*:\s*")((?:[^"\\]|\\.)*?){re.escape(COMMENT)}(\w+)[^"\\]*"'
    text = re.sub(unsafe, lambda line: f'{line[1]}{safe(line[3], line[2])}"', old.decode(errors="surrogateescape"))
    if (new := text.encode(errors="surrogateescape")) != old:
        files.write(os.path.realpath(path), new, durable=True, mode=os.stat(path).st_mode & 0o777)
