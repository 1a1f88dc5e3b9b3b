"""Kill `forget quokka` before each of its renames and removals in turn, and print what the hooks would then give.

`python killed_forget.py` runs in a project of a test's home. It forks for each run, as crash.py does.
"""

import itertools
import json
import os
import sys
from pathlib import Path

from crash import NEVER_REACHED, at_each_step

from subconscious import files, refresh, settings
from subconscious.briefing import materials
from subconscious.forget import erase, forgotten, plan
from subconscious.index import layout
from subconscious.index.reader import Reader
from subconscious.redaction import redactor
from subconscious.store import projects, scope
from subconscious.text import terms


def killed(config, at):
    found, steps = plan.plan_text("quokka", projects.identify(".").keys, config), itertools.count()

    def audit(event, details):
        is_step = event in ("os.rename", "shutil.rmtree") or (event == "os.remove" and os.path.exists(details[0]))
        if is_step and next(steps) == at:
            os.kill(os.getpid(), 9)

    sys.addaudithook(audit)
    refresh.reindex(config, erase.carry_out(found.agreed(with_repeats=False), config), among=())
    return NEVER_REACHED


def given(config):
    """By recall, and by the briefing."""
    project = projects.identify(".")
    try:
        reader = Reader(config, scope.Scope(config, project))
        recalled = [item.searchable for item in reader.best(dict.fromkeys(terms.of("quokka walrus"), 1), 9)]
    except layout.Unusable:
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
