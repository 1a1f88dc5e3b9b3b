"""Kill `forget quokka` before each of its renames and removals in turn, and print what the hooks would then give.

`python killed_forget.py` runs in a project of a test's home. It forks for each run, as crash.py does.
"""

import itertools
import json
import os
import sys
from pathlib import Path

from crash import NEVER_REACHED, at_each_step

from subconscious import files, settings
from subconscious.briefing import materials
from subconscious.index import damage, terms
from subconscious.index.reader import Reader
from subconscious.redaction import redactor
from subconscious.store import forgotten, projects, scope
from subconscious.upkeep import forget, refresh


def killed(config, at):
    plan, steps = forget.plan_text("quokka", projects.identify(".").keys, config), itertools.count()

    def audit(event, details):
        is_step = event in ("os.rename", "shutil.rmtree") or (event == "os.remove" and os.path.exists(details[0]))
        if is_step and next(steps) == at:
            os.kill(os.getpid(), 9)

    sys.addaudithook(audit)
    forget.carry_out(plan, config, with_repeats=False)
    return NEVER_REACHED


def given(config):
    """By recall, and by the briefing."""
    project = projects.identify(".")
    try:
        reader = Reader(config, scope.Scope(config, project))
        recalled = [item.searchable for item in reader.best(dict.fromkeys(terms.of("quokka walrus"), 1), 9)]
    except damage.Unusable:
        recalled = []
    return {"recall": " ".join(recalled), "briefing": json.dumps(materials.read(config, project), default=vars)}


def report(config):
    found = {"listed": bool(forgotten.load().entries), "at once": given(config)}
    refresh.run(config)
    ours = [path for path in Path(files.home()).rglob("*") if path.is_file()]
    holding = [str(path) for path in ours if b"quokka" in path.read_bytes().lower()]
    print(json.dumps({**found, "after upkeep": given(config), "holding": holding}), flush=True)
    return 0


def main():
    config = settings.load()
    redactor.redact("load the scanner", config)
    at_each_step(lambda at: killed(config, at), lambda: report(config))


if __name__ == "__main__":
    main()
