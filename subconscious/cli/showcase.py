"""Recall at work: on the user's own history if it has an example, or on a built-in one."""

import os
import tempfile
import time

from subconscious import files, log, settings
from subconscious.cli import output
from subconscious.events import replay
from subconscious.index.reader import Reader
from subconscious.recall import selection
from subconscious.recall.context import Context
from subconscious.records import Turn, clip, timestamp
from subconscious.store import archive, projects, scope
from subconscious.upkeep import refresh

_HISTORY = (
    ("a customer got two receipts for one payment",
     "The provider delivered the webhook twice and both copies passed our check. Every webhook handler now starts "
     "with claim_event(), because the provider delivers at least once and in any order."),
    ("uploads over 2 GB time out",
     "The proxy buffers the whole body first. I set the upload chunk size to 64 MB, so each request ends in time."),
    ("uploads from phones keep restarting",
     "Mobile connections drop before a chunk is through. I lowered the upload chunk size to 8 MB, so that a retry "
     "loses seconds instead of minutes."),
)  # fmt: skip
_PROMPTS = (
    "write a webhook handler for refunds",
    "what upload chunk size do we use?",
    "how do I reverse a list in Python?",
)


def from_history(config: settings.Settings, roots: list[str]) -> bool:
    for root in roots:
        for step in replay.Replay(config, projects.identify(root), 25).steps():
            if step.note and step.kind == "prompt":
                output.say(f"\nOn {step.turn.time[:10]}, in {root}, you asked:", bold=True)
                _exchange(clip(step.turn.text, 200), step.note)
                output.say("`subconscious replay` shows more of these.")
                return True
    return False


def demo() -> None:
    outer = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(settings.PREFIX)}
    folder = tempfile.mkdtemp(prefix="subconscious-demo-")
    os.environ.update({settings.variable("home"): folder, settings.variable("log_dir"): folder})
    try:
        _demo(settings.load(), projects.identify(folder))
    finally:
        del os.environ[settings.variable("home")], os.environ[settings.variable("log_dir")]
        os.environ.update(outer)
        log.configure(settings.load(read_only=True))
        for _ in range(3):  # tantivy's watcher may put its lock file back during a removal.
            files.remove(folder)


def _demo(config: settings.Settings, project: projects.Project) -> None:
    log.configure(config)
    for number, texts in enumerate(_HISTORY):
        when = timestamp(time.time() - (len(_HISTORY) - number) * 20 * 86400)
        turns = [Turn(archive.make_id(t), when, role, t) for role, t in zip(("user", "assistant"), texts, strict=True)]
        header = archive.header_for(f"demo-{number}", "demo", project)
        archive.write(archive.path_for(header), header, turns)
    refresh.run(config, with_capture=False)
    reader = Reader(config, scope.Scope(config, project))
    output.say(f"\nRecall on a built-in history of {len(_HISTORY)} sessions:", bold=True)
    for prompt in _PROMPTS:
        _exchange(prompt, replay.render(selection.select(reader, prompt, [], Context()), config))


def _exchange(prompt: str, note: str) -> None:
    output.say(f"\n> {prompt}", color="cyan")
    output.say(output.indent(note or "(silence: nothing stored would help)"))
