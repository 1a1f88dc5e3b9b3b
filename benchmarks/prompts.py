#!/usr/bin/env python3
"""Score what each prompt of the labelled histories gets, in this process and in seconds.

    benchmarks/prompts.py REAL_FOLDER --noise FILE [--work FOLDER]

It plays briefings and prompts as the hooks do, but no tool calls, and so no fixes. live.py plays everything.
"""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import probes

from subconscious.briefing import handover
from subconscious.briefing.past import Past
from subconscious.events.replay import PastKnowledge
from subconscious.recall import prompt as recall
from subconscious.recall.context import Context

WRITTEN = Path(__file__).parent / "data"
UNSEEN = ("lockcode", "insights", "forge", "meow")
"""No weight is fitted on these real histories."""


def briefing(history, past, probe):
    """Return the text and the ids of a session's briefing. They are kept, as recall's weights don't change them."""
    if probe.session not in history.briefings:
        made = handover.Handover(past.materials(probe.time), handover.size(history.settings))
        made.at_start(probe.session, history.project.worktree, probe.branch)
        history.briefings[probe.session] = made.page.text(), made.ids
    return history.briefings[probe.session]


def play(history):
    """Yield each probe with its note, and with all that its session has been given by then."""
    past = Past(history.settings, history.reader)
    known, session = PastKnowledge(history.settings, history.reader, past), None
    for probe in history.probes():
        if not probe.session or probe.session != session:
            given, ids = briefing(history, past, probe) if probe.session else ("", [])
            session, context = probe.session, Context(probe.session)
            context.shown, context.briefed, context.number = set(ids), set(ids), 0
        context.since, context.number = probe.compacted, context.number + 1
        known.turn_back(probe.time, probe.branch)
        found = recall.Recalled("") if probe.is_plan else recall.for_prompt(probe.prompt, probe.history, context, known)
        note = recall.note(found, context, history.settings)
        given += note
        yield probe, note, given


def marks(history):
    """Yield (figure, value) for each prompt."""
    for probe, note, given in play(history):
        yield "spoke", bool(note)
        yield "decision", "the user's decision" in note
        if note:
            yield "note_chars", len(note)
        if probe.label == "quiet":
            yield "silent", not note
        if probe.label == "recall":
            yield "hit", probes.holds(given, probe.want)
        if probe.stale:
            yield "stale_only", probes.holds(note, probe.stale) and not probes.holds(note, probe.want)


def figures(histories, before_each=lambda history: None):
    found = defaultdict(lambda: defaultdict(list))
    for history in histories:
        history.enter()
        before_each(history)
        for name, value in marks(history):
            found[history.group + (", unseen" if history.name in UNSEEN else "")][name].append(value)
    return {
        group: {name: round(statistics.fmean(values), 3) for name, values in sorted(found[group].items())}
        for group in found
    }


def load(args, work):
    """List the real histories without and with memories, the written projects, and `coding` again with no noise."""
    noise = json.loads(args.noise.read_text(encoding="utf-8")) if args.noise else []
    histories = []
    for group in ("real", "memories"):
        histories += [
            probes.History(data, work / group, group, memories=group == "memories") for data in probes.read(args.real)
        ]
    for folder in sorted(WRITTEN.iterdir()):
        histories += [
            probes.History(data, work / folder.name, folder.name, noise=noise) for data in probes.read(folder)
        ]
    alone = probes.read(WRITTEN / "coding") if noise else []
    return histories + [probes.History(data, work / "alone", "no noise") for data in alone]


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real", type=Path, help="a folder of labelled real histories")
    parser.add_argument("--noise", type=Path, help="a JSON list of unrelated sessions to add to each written project")
    parser.add_argument("--work", type=Path, help="a folder that keeps the indexed histories for the next run")
    return parser


def main():
    args = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for group, found in figures(load(args, (args.work or Path(temporary)).resolve())).items():
            print(json.dumps({group: found}))


if __name__ == "__main__":
    main()
