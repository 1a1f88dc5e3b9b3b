#!/usr/bin/env python3
"""How often the wanted fact is in the first request for a note, and in the critic's. No model is called.

Requests are built in this process by the passes' own code, from what was known at the time. Tokens are the product's
estimate, three bytes each, which is on the high side. With real histories it also prices a working day.
"""

import argparse
import itertools
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import probes
import working_day

from subconscious.advice import note, review
from subconscious.advice.conversation import Conversation
from subconscious.briefing.past import Past
from subconscious.model import call
from subconscious.recall import prompt as recall
from subconscious.recall.context import Context
from subconscious.records import Problem, Turn, timestamp

WRITTEN = Path(__file__).parent / "data"
UNRELATED_TURNS = 40


def note_request(history, past, probe):
    outlines = past.materials(probe.time or timestamp()).outlines
    turns = [*probe.history, Turn("", "", "user", probe.prompt)]
    talk = Conversation(probe.session, turns, history.reader, history.context(probe), history.settings)
    return note.gather(talk, outlines, history.settings, time.monotonic() + 60).lay_out()


def critic_request(history, said):
    turns = [Turn(str(number), timestamp(), turn["role"], turn["text"]) for number, turn in enumerate(said)]
    history.reader.rewind("")
    talk = Conversation("", turns, history.reader, Context(), history.settings)
    material = review.gather(talk, history.settings.critic.window_turns)
    return material and material.lay_out()


def cases(history, unrelated):
    """Yield (name, prompt of the pass, request, what was said, wanted phrases)."""
    past = Past(history.settings, history.reader)
    for probe in history.probes():
        if probe.label == "recall":
            too_short = recall.is_too_short(probe.prompt, history.settings)
            name = "note, too short to start a run" if too_short else "note"
            yield name, note.PROMPT, note_request(history, past, probe), probe.prompt, probe.want
    paddings = {"critic": ([], [])}
    if unrelated:
        paddings |= {"critic, unrelated turns first": (unrelated, []), "critic, unrelated turns last": ([], unrelated)}
    for case in history.data.get("critic", []):
        for name, (before, after) in paddings.items() if case["flag"] else ():
            request = critic_request(history, before + case["turns"] + after)
            yield name, review.PROMPT, request, case["turns"][0]["text"], case["want"]


def offers(request, wanted, with_talk):
    """A wanted number doesn't count as a source's label or in its date. The critic may find it in an earlier turn."""
    texts = [source.said for source in request.sources.values()]
    return probes.holds("\n".join(texts + [line.text for line in request.lines] if with_talk else texts), wanted)


def figures(histories, padded, verbose):
    marks, tokens = defaultdict(list), defaultdict(list)
    for history in histories:
        history.enter()
        others = (
            turn
            for other in histories
            if other is not history
            for one in other.data["sessions"]
            for turn in one["turns"]
        )
        unrelated = list(itertools.islice(others, UNRELATED_TURNS)) if padded else []
        for name, prompt, request, said, wanted in cases(history, unrelated):
            marks[name].append(bool(request) and offers(request, wanted, prompt == review.PROMPT))
            tokens[name].append(call.estimate(prompt + request.text()) if request else 0)
            if verbose and not marks[name][-1]:
                print(f"MISS {name}: {history.name} {said[:200]!r} wanted {wanted}", file=sys.stderr)
    return {
        name: {
            "cases": len(found),
            "in_request": round(statistics.fmean(found), 3),
            "tokens": round(statistics.fmean(tokens[name])),
        }
        for name, found in marks.items()
    }


def measure(args, work):
    """Yield (name, figures)."""
    noise = json.loads(args.noise.read_text(encoding="utf-8")) if args.noise else []
    for folder in args.folders:
        projects = probes.read(folder)
        if not projects:
            raise Problem(f"{folder} holds no project files.")
        is_real = "failures" in projects[0]
        for name in (folder.name, "memories") if is_real else (folder.name,):
            added = {"memories": name == "memories"} if is_real else {"noise": noise}
            histories = [probes.History(data, work / name, name, **added) for data in projects]
            yield name, figures(histories, args.padded and not is_real, args.verbose)
            if is_real and args.day:
                yield f"{name}, a day", working_day.cost(histories)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[WRITTEN / "coding"], help="written or real histories")
    parser.add_argument("--noise", type=Path, help="a JSON list of unrelated sessions to add to each written project")
    parser.add_argument("--padded", action="store_true", help="also bury the critic's cases in other projects' turns")
    parser.add_argument("--day", action="store_true", help="also price a working day of real prompts")
    parser.add_argument("--work", type=Path, help="a folder that keeps the indexed histories for the next run")
    parser.add_argument("--verbose", action="store_true", help="print every miss")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as temporary:
            for name, found in measure(args, (args.work or Path(temporary)).resolve()):
                print(json.dumps({name: found}), flush=True)
    except (Problem, OSError, json.JSONDecodeError) as problem:
        raise SystemExit(str(problem)) from None


if __name__ == "__main__":
    main()
