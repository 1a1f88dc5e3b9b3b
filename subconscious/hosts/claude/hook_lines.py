"""The form of our command lines in Claude Code's settings, and the repair of the unsafe form that 0.2.0 wrote.

Other programs load those settings too. Cursor appends the payload to the line as a here-document, so if the line ends
in a comment, the shell runs the payload as code.
"""

import os

from subconscious import files

MARKER = "fff-subconscious"
COMMENT = f" || true # {MARKER} "
"""How the unsafe form ends, before the hook's name."""
_OPENING = f"{{ : '{MARKER} "


def safe(hook: str, command: str) -> str:
    """The line for a hook. It can't fail: a missing script makes Python or sh exit 2, which would block the prompt."""
    return f"{_OPENING}{hook}'; {command} || true; }}"


def hook_of(line: str) -> str:
    """The hook that a line of either form runs, or nothing if the line is not ours."""
    if line.startswith(_OPENING):
        return line.removeprefix(_OPENING).partition("'")[0]
    return line.rpartition(" ")[2] if COMMENT in line else ""


def repair(settings_file: str) -> bool:
    """Rewrite our unsafe lines, and keep every other byte. Returns whether there were any."""
    try:
        with open(settings_file, "rb") as file:
            data = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return False
    if COMMENT.encode() not in data:
        return False
    import re  # Every hook gets here, and all but one have left by now.

    unsafe = rf'("command"\s*:\s*")((?:[^"\\]|\\.)*?){re.escape(COMMENT)}(\w+)"'
    text, found = re.subn(unsafe, lambda line: f'{line[1]}{safe(line[3], line[2])}"', data.decode())
    if found:
        target = os.path.realpath(settings_file)  # Write through a link into the user's dotfiles.
        files.write(target, text, durable=True, mode=os.stat(target).st_mode)
    return bool(found)
