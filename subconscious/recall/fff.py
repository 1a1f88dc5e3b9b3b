"""Exact search in a subprocess, with fff, or with a plain scan where fff isn't installed.

Either only finds the files; their text comes through `sources`.
"""

import contextlib
import json
import math
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable

import msgspec

from subconscious import bounded, files
from subconscious.forget import forgotten
from subconscious.index import layout, manifest, sources
from subconscious.index.loading import Loader
from subconscious.index.manifest import Kind
from subconscious.index.passage import Passage
from subconscious.records import Problem, clip
from subconscious.settings import Settings
from subconscious.store import archive, memories
from subconscious.store.scope import Scope

REQUIREMENT = "fff-search>=0.11,<0.12"
HOW_TO_GET = (
    f"Install it with `pip install '{REQUIREMENT}'` in this environment. Its Linux wheels need glibc 2.38; on an older "
    "system, set fff.python to an interpreter that can load it (docs/install.md has a recipe)."
)
_CHILD = os.path.join(os.path.dirname(__file__), "fff_child.py")

_NOTE: Kind = "note"

Match = tuple[str, str, int]


class Unavailable(Problem):
    pass


class Found(msgspec.Struct):
    lines: list[Match]
    complete: bool  # whether there was time to find them all
    with_fff: bool


def loads(settings: Settings) -> bool:
    return _run(settings, [], [], 10).with_fff


def grep(
    patterns: list[str],
    settings: Settings,
    scope: Scope,
    seconds: float,
    most_files: int,
    not_session: str = "",
    enough: int = 1000,
    warn: Callable[[str], None] = lambda text: None,
    before: str = "",
) -> list[Passage]:
    """Find passages that hold a pattern: the rarest patterns first, then the newest. A replay sets `before`."""
    end = time.monotonic() + seconds
    patterns = [word for word in dict.fromkeys(patterns) if word.strip() and "\n" not in word]
    roots, own = _roots(settings, scope), f"/{files.safe_name(not_session)}." if not_session else "\0"
    answer = _run(settings, list(roots), patterns, seconds)
    matches, complete = answer.lines, answer.complete
    counts = Counter(pattern for pattern, _, _ in matches)
    weights = {pattern.casefold(): 1 / math.log(2 + max(1, counts[pattern])) for pattern in patterns}

    def weight(text: str) -> float:
        folded = text.casefold()
        return sum(value for pattern, value in weights.items() if pattern in folded)

    paths = _best_files([match for match in matches if own not in match[1]], weights)
    loader, unseen = Loader(settings, forgotten.load()), _unseen_notes(settings)
    found, useful = dict[str, Passage](), 0
    for path in dict.fromkeys([*paths, *filter(os.path.isfile, sources.note_roots(settings)), *unseen]):
        if useful >= most_files or len(found) >= enough:
            break
        if time.monotonic() > end:
            complete = False
            break
        source = unseen.get(path) or _source(path, roots, settings)
        passages = loader.load(source).passages if source else []
        passages = [item for item in passages if not before or item.time < before]
        fitting = [item for item in passages if weight(item.searchable) and scope.allows(item.keys, item.places)]
        useful += any(item.id not in found for item in fitting)
        found |= {item.id: item for item in fitting}
    if not complete:
        late = f"The search did not finish within {seconds:.0f} s. Narrow fff.canon_roots, or use `search`."
        if not found:
            raise Problem(late)
        warn(f"There may be more: {late}")
    return sorted(found.values(), key=lambda item: (weight(item.searchable), item.time), reverse=True)


def _best_files(matches: list[Match], weights: dict[str, float]) -> list[str]:
    """Order files by their best line, then the newest."""
    lines = Counter[tuple[str, int]]()
    for pattern, path, number in set(matches):
        lines[path, number] += round(1000 * weights[pattern.casefold()])
    best = {path: score for (path, _), score in reversed(lines.most_common())}
    changed = {path: files.stamp(path).modified for path in best}
    return sorted(best, key=lambda path: (best[path], changed[path]), reverse=True)


def _unseen_notes(settings: Settings) -> dict[str, sources.Source]:
    """fff searches only the note folders, and skips links."""
    with contextlib.suppress(layout.Unusable), manifest.opened(settings) as known:
        roots = [(root + "/", os.path.realpath(root) + "/") for root in sources.note_roots(settings)]
        return {
            note.path: sources.Source(note.path, "note", files.Stamp(), note.keys, note.places)
            for note in known.of_kind("note")
            if not any(
                note.path.replace(root, real, 1) == os.path.realpath(note.path)
                for root, real in roots
                if note.path.startswith(root)
            )
        }
    return {}


def _source(path: str, roots: dict[str, Kind], settings: Settings) -> sources.Source | None:
    """Accept only what the index would take too. Inside a git repository, fff also looks into hidden folders."""
    for root, kind in [*roots.items(), *((note, _NOTE) for note in sources.note_roots(settings) if note == path)]:
        rest = path[len(root) :]
        if f"{path}/".startswith(root + "/") and "/." not in rest and "/node_modules/" not in rest:
            return sources.Source(path, kind, files.Stamp()) if sources.is_source(path, kind, settings) else None
    return None


def _roots(settings: Settings, scope: Scope) -> dict[str, Kind]:
    folders = [archive.project_folder(scope.project.root)]
    with contextlib.suppress(layout.Unusable), manifest.opened(settings) as known:
        latest = [
            entry for shard in layout.shards(settings, scope.keys) for entry in known.latest(shard.name, "turn", 1)
        ]
        folders += [os.path.dirname(entry.path) for entry in latest]
    roots: dict[str, Kind] = dict.fromkeys(folders, "turn")
    roots[memories.folder()] = "memory"
    for root in sources.note_roots(settings):
        roots.setdefault(root, "note")
    return {root: kind for root, kind in roots.items() if os.path.isdir(root)}


def _run(settings: Settings, roots: list[str], patterns: list[str], seconds: float) -> Found:
    """An interpreter that the user chose for fff must have it."""
    must = settings.fff.python != sys.executable
    request = json.dumps({"roots": roots, "patterns": patterns, "seconds": seconds * 0.8, "needs_fff": must})
    try:
        done = bounded.run([settings.fff.python, "-I", _CHILD], request, seconds)
        if done.returncode == 0:
            return msgspec.convert(json.loads(done.stdout), Found)
        cause = clip(done.stderr.strip().rpartition("\n")[2], 200) or f"exit status {done.returncode}"
    except subprocess.TimeoutExpired:
        raise Problem(f"fff did not answer within {seconds:.0f} s.") from None
    except (OSError, ValueError) as error:
        cause = str(error)
    raise Unavailable(f"fff can't run under {settings.fff.python} ({cause}). {HOW_TO_GET}")
