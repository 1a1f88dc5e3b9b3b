"""Interrupt an upkeep run at each of its writes in turn, and print what a second run then holds.

`python crash.py kill|wipe` runs in a test's home. It forks for each run, which saves loading the scanner again.
"""

import itertools
import json
import os
import shutil
import sys

import tantivy

from subconscious import files, refresh, settings
from subconscious.briefing import handover, materials
from subconscious.fixes import lookup
from subconscious.index import layout
from subconscious.redaction import redactor, scanner
from subconscious.store import archive, projects
from subconscious.triggers import firing, holding, matching

OSSL = "Error: error:0308010C:digital envelope routines::unsupported"
WRITES = ("os.rename", "os.remove", "os.mkdir", "os.chmod", "shutil.rmtree", "sqlite3.connect")
NEVER_REACHED = 7


def forked(work, *arguments):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        os._exit(work(*arguments))
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)


def at_each_step(interrupt, report, expected_status=-9):
    """Call `interrupt(step)` and then `report()`, always on the data folder as it is now, until no step is left."""
    shutil.copytree(files.home(), before := files.home() + ".before")
    for at in itertools.count():
        status = forked(interrupt, at)
        assert status in (NEVER_REACHED, expected_status), (at, status)
        assert forked(report) == 0
        if status == NEVER_REACHED:
            return
        shutil.rmtree(files.home())
        shutil.copytree(before, files.home())


def interrupted(config, fault, at):
    steps = itertools.count()

    def step(*_):
        if next(steps) != at:
            return
        if fault == "kill":
            os.kill(os.getpid(), 9)
        shutil.rmtree(config.cache_dir, ignore_errors=True)

    def audit(event, details):
        if event in WRITES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            step()

    sys.addaudithook(audit)
    refresh.run(config, progress=step)
    at, reached = -1, next(steps) > at
    return 0 if reached else NEVER_REACHED


def recover(config):
    refresh.run(config)
    searcher = tantivy.Index.open(layout.search_folder(layout.shards(config, None)[0].folder)).searcher()
    hits = searcher.search(tantivy.Query.all_query(), 1000).hits
    passages = sorted(json.loads(searcher.doc(address)["data"][0]).get("text", "") for _, address in hits)
    turns = sorted(turn.text for path in archive.paths() for turn in archive.read(path)[1])
    print(json.dumps([turns, passages, derived(config)]), flush=True)
    return 0


def derived(config):
    """What the hooks would take from the shards' other files: the briefing, a fix, a trigger and a hold."""
    project = projects.identify(os.getcwd())
    briefing = handover.Handover(materials.read(config, project), handover.size(config))
    briefing.at_start("new", project.worktree)
    folders = layout.folders_of(config, project)
    fix = lookup.look_up(folders, lookup.Result("pnpm build", OSSL, True), lambda episode: True)
    action = matching.Action("gh pr create")
    fired = firing.fired(folders, action.weight, action.words)
    cure = fix and f"{fix.label.replace(fix.id, '')} {fix.text}"
    held = holding.memories("git push")
    return [briefing.page.text(), cure, [one.memory for one in fired], [one.id for one in held]]


def main(fault):
    config = settings.load()
    scanner.scan("", f"{config.cache_dir}/{redactor.RULES_FOLDER}")
    shutil.rmtree(f"{config.cache_dir}/{redactor.RULES_FOLDER}")
    at_each_step(lambda at: interrupted(config, fault, at), lambda: recover(config), -9 if fault == "kill" else 0)


if __name__ == "__main__":
    main(sys.argv[1])
