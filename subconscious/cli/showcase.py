"""The product at work: on the user's own history if it has an example, or on a built-in one."""

import itertools
import os
import tempfile
import time

from subconscious import days, files, log, refresh, settings
from subconscious.briefing import materials, spots
from subconscious.cli import output
from subconscious.events import replay
from subconscious.records import Turn, clip, timestamp
from subconscious.store import archive, projects

_MOST_TRAPS, _MOST_ENDINGS = 5, 5
_SSL_ERROR = "Error: error:0308010C:digital envelope routines::unsupported"
_BUILD = (
    ("ran", "pnpm build"), ("error", _SSL_ERROR), ("ran", "node --version"),
    ("ran", "NODE_OPTIONS=--openssl-legacy-provider pnpm build"),
)  # fmt: skip
_SESSIONS = (
    (("user", "uploads over 2 GB time out"),
     ("assistant", "The proxy buffers the whole body first. I set the upload chunk size to 64 MB, so each request ends "
      "in time.")),
    (("user", "why do uploads from phones keep restarting?"),
     ("assistant", "Mobile connections drop before a chunk is through. I lowered the upload chunk size to 8 MB, so "
      "that a retry loses seconds instead of minutes.")),
    (("user", "a customer got two receipts for one payment"),
     ("assistant", "The provider delivered the webhook twice. Every webhook handler now starts with claim_event().")),
    (("user", "which queue should send the order emails?"),
     ("assistant", "We stay with the Postgres queue, because Redis would be one more server to run.")),
    (("user", "add a coupon field to the cart"), ("file", "Edit src/cart.tsx"), *_BUILD,
     ("assistant", "The cart has a coupon field, and expired codes are refused.")),
    (("user", "build the new checkout page"),
     ("file", "Edit src/api.gen.ts"),
     ("user", "no, never edit api.gen.ts by hand, run pnpm codegen"),
     ("ran", "pnpm codegen"), ("file", "Edit src/checkout.tsx"), *_BUILD,
     ("assistant", "The checkout page builds. Still to do: the gift wrap checkbox on mobile.")),
    (("user", "what upload chunk size do we use?"), ("assistant", "8 MB."),
     ("user", "how do I reverse a list in Python?"), ("assistant", "With reversed()."), *_BUILD[:2]),
)  # fmt: skip
"""The last is today's, which is replayed."""


def from_history(config: settings.Settings, shown: list[projects.Project]) -> bool:
    """Show these projects' repeated errors and where the first of them left off. Tell whether there was any of that."""
    known = [(project, materials.read(config, project)) for project in shown]
    met = [(project, trap) for project, found in known for trap in found.traps]
    traps = [(project, trap.text) for project, trap in sorted(met, key=lambda pair: -pair[1].sessions)]
    endings = [(project, text) for project, found in known if (text := _left_off(project, found))]
    title = "Errors that your agents met again and again. From now on they get the fix at once:"
    _list(title, traps[:_MOST_TRAPS])
    _list("Where you left off. The next session starts with this, in any host:", endings[:_MOST_ENDINGS])
    return bool(traps or endings)


def _list(title: str, items: list[tuple[projects.Project, str]]) -> None:
    if items:
        output.say(f"\n{title}", bold=True)
    for root in dict.fromkeys(project.root for project, _ in items):
        output.say(f"\n{root}", color="cyan")
        output.say(output.indent("\n".join(text for project, text in items if project.root == root)))


def _left_off(project: projects.Project, found: materials.Materials) -> str:
    """Tell a person of the last session that did something in a project's checkout, or of none."""
    told = [outline for outline in found.outlines if outline.ending or outline.edited]
    if not told:
        return ""
    last = (spots.closest(told, spots.of_project(project)) or told)[0]
    when = ", ".join(filter(None, (days.local(last.last), last.host, last.branch)))
    ending = last.ending and f"{'Earlier reply' if last.is_cut_off else 'Ended'}: {last.ending}"
    lines = (when, last.asked and f"Asked: {last.asked}", ending, "It was left unfinished." if last.is_cut_off else "")
    return "\n".join(filter(None, lines))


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
    for number, said in enumerate(_SESSIONS):
        start = time.time() - 3600 - (len(_SESSIONS) - 1 - number) * 6 * 86400
        turns = [
            Turn(archive.make_id(f"{number} {at}"), timestamp(start + at), role, text)
            for at, (role, text) in enumerate(said)
        ]
        for turn, following in itertools.pairwise(turns):
            turn.passed = turn.role == "ran" and following.role != "error"
        header = archive.header_for(archive.make_id(f"demo {number}"), "claude", project)
        archive.write(archive.path_for(header), header, turns)
    refresh.run(config, with_capture=False)
    output.say(f"\nWhat an agent gets after a built-in history of {len(_SESSIONS) - 1} sessions:", bold=True)
    for step in replay.Replay(config, project, sum(role == "user" for role, _ in _SESSIONS[-1])).steps():
        _show(step)


def _show(step: replay.Step) -> None:
    text = clip(step.turn.text, 200)
    occasion = {"briefing": "The session starts", "prompt": f"> {text}", "failure": f"$ {text} (fails)"}[step.kind]
    output.say(f"\n{occasion}", color="cyan")
    output.say(output.indent(step.note or "(silence: nothing stored would help)"))
