"""Exact search with the real fff, in a subprocess. It finds the files; their text comes through `sources`."""

import json
import math
import os
import subprocess
from collections import Counter, defaultdict

from subconscious import bounded, files
from subconscious.recall import indexer, sources
from subconscious.recall.passage import Passage
from subconscious.records import Problem, clip
from subconscious.settings import Settings
from subconscious.store import archive, forgotten, memories
from subconscious.store.scope import Scope

REQUIREMENT = "fff-search>=0.11,<0.12"
HOW_TO_GET = (
    f"Install it with `pip install '{REQUIREMENT}'` in this environment. Its Linux wheels need glibc 2.38; on an older "
    "system, set fff.python to an interpreter that can load it (docs/install.md has a recipe)."
)
_CHILD = os.path.join(os.path.dirname(__file__), "fff_child.py")


class Unavailable(Problem):
    pass


def check(settings: Settings) -> None:
    _run(settings, [], [], 10)


def grep(
    patterns: list[str],
    settings: Settings,
    scope: Scope,
    seconds: float,
    most_files: int,
    not_session: str = "",
    enough: int = 1000,
) -> list[Passage]:
    """Passages that hold a pattern, those with the rarest patterns first."""
    patterns = [pattern for pattern in dict.fromkeys(patterns) if pattern.strip() and "\n" not in pattern]
    roots = _roots(settings, scope)
    lines: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    own = f"/{files.safe_name(not_session)}." if not_session else "\0"
    for pattern, path, number in _run(settings, list(roots), patterns, seconds):
        if own not in path:
            lines[path, number].add(pattern)
    counts = Counter(pattern for found in lines.values() for pattern in found)
    weights = {pattern.casefold(): 1 / math.log(2 + number) for pattern, number in counts.items()}

    def weight(text: str) -> float:
        folded = text.casefold()
        return sum(value for pattern, value in weights.items() if pattern in folded)

    best = sorted(lines, key=lambda line: -sum(weights[pattern.casefold()] for pattern in lines[line]))
    hidden, found = forgotten.load(), []
    for path in list(dict.fromkeys(path for path, _ in best))[:most_files]:
        kind = next(kind for root, kind in roots.items() if path.startswith(root + "/"))
        if not sources.is_source(path, kind, settings):
            continue
        try:
            passages = sources.load(path, kind, settings, hidden, {}).passages
        except Problem:
            continue  # Indexing names such files in the log.
        found += [item for item in passages if weight(item.searchable) and scope.allows(item.keys, item.places)]
        if len(found) >= enough:
            break
    found.sort(key=lambda item: item.time, reverse=True)
    return sorted({item.id: item for item in found}.values(), key=lambda item: -weight(item.searchable))


def _roots(settings: Settings, scope: Scope) -> dict[str, str]:
    roots = {
        os.path.dirname(path): "turn"
        for path, record in indexer.manifest(settings).items()
        if "keys" in record and scope.allows(record["keys"], [record["root"]])
    }
    roots |= {archive.project_folder(scope.project.root): "turn", memories.folder(): "memory"}
    roots |= {root: "note" for root in sources.note_roots(settings) if root not in roots}
    return {root: kind for root, kind in roots.items() if os.path.isdir(root)}


def _run(settings: Settings, roots: list[str], patterns: list[str], seconds: float) -> list[tuple[str, str, int]]:
    request = json.dumps({"roots": roots, "patterns": patterns, "seconds": seconds * 0.8})
    try:
        done = bounded.run([settings.fff.python, "-I", _CHILD], request, seconds)
        if done.returncode == 0:
            return list(json.loads(done.stdout))
        cause = clip(done.stderr.strip().rpartition("\n")[2], 200) or f"exit status {done.returncode}"
    except subprocess.TimeoutExpired:
        raise Problem(f"fff did not answer within {seconds:.0f} s.") from None
    except (OSError, ValueError) as error:
        cause = str(error)
    raise Unavailable(f"fff can't run under {settings.fff.python} ({cause}). {HOW_TO_GET}")
