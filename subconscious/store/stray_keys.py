"""Notice that a hand-written memory was meant for one project, though no `project` could be read from it."""

import difflib
import re

from subconscious.records import clip

_SCOPE_KEYS = ("project", "projects", "places", "global")
_SYNONYMS = ("repo", "repository", "folder", "dir", "directory", "path", "root", "cwd", "workspace", "scope", "local")
_HOLD_ANY_TEXT = ("cues", "when", "why")
_KEY_LINE = re.compile(r"""^[ \t*_>"'`-]*+(\w[\w -]{0,29}?)[ \t*_"'`]*+[:=：][ \t*_"'`\[]*+(.*)""", re.M)
_FOLDER = re.compile(r"(?:~|\$HOME|/|dir:|origin:)(?!.*\.\w{1,4}$)")


def check(front: str, fields: dict[str, list[str]], body: str) -> None:
    """Raises ValueError, naming the key. Keys that say nothing about scope, such as `title`, are the user's own."""
    advice = "Put `project: FOLDER` or `global: true` on a line of its own in the front matter"
    written = [key for key, _ in _KEY_LINE.findall(front)]  # Also those that are nested in another's value.
    for key in [*fields, *written]:
        if key.lower() in ("project", "projects"):
            raise ValueError(f"its `{key}` is empty or out of place. {advice}")
        holds_folder = key not in _HOLD_ANY_TEXT and any(map(_FOLDER.match, fields.get(key, ())))
        if _is_like_a_scope_key(key) or key.lower() in _SYNONYMS or holds_folder:
            raise ValueError(f"`{clip(key, 40)}` can't say which project it is for. {advice}")
    for key, value in _KEY_LINE.findall(body):
        if key.lower() in _SCOPE_KEYS or (_is_like_a_scope_key(key) and _FOLDER.match(value)):
            raise ValueError(f"its `{key}` is outside the front matter. {advice}")


def _is_like_a_scope_key(key: str) -> bool:
    parts = re.split(r"[ _-]", key.lower())
    return any(difflib.get_close_matches(part, _SCOPE_KEYS, cutoff=0.76) or part == "proj" for part in parts)
