#!/usr/bin/env python3
"""Score recall with no model, through the registered prompt hook and `search`. See docs/benchmarks.md."""

import argparse
import json
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from sandbox import Sandbox, session_id


def load(box, projects, noise):
    for project in projects:
        name = project["project"]
        for session in project["sessions"] + noise:
            box.write_session(name, session["id"], session["date"], session["turns"])
        for note in project.get("notes", []):
            path = box.notes / name / note["path"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(note["text"], encoding="utf-8")
    box.cli("install")
    box.cli("index")


def inject(box, project, label, probe):
    session = box.write_session(project, label, "2027-01-02", probe.get("history", []))
    note = box.hook("UserPromptSubmit", session, prompt=probe["prompt"])
    Path(session["transcript_path"]).unlink(missing_ok=True)
    return note


def holds(note, phrases):
    """Whether any phrase is in the note. A bare number doesn't count inside an id."""
    flat = " ".join(note.casefold().split())
    wanted = (" ".join(phrase.casefold().split()) for phrase in phrases)
    return any(re.search(rf"(?<![0-9a-f]){p}(?![0-9a-f])" if p.isdigit() else re.escape(p), flat) for p in wanted)


def score_notes(box, projects, verbose):
    """What the pre-prompt hook injects: is the fact there, and is it silent when it should be?"""
    marks, sizes = defaultdict(list), []
    for project in projects:
        name = project["project"]
        for number, probe in enumerate(project["recall"]):
            note = inject(box, name, f"recall{number}", probe)
            hit = holds(note, probe["want"])
            marks["hit"].append(hit)
            marks["hit:" + probe["kind"]].append(hit)
            if "stale" in probe:
                marks["stale_only"].append(holds(note, probe["stale"]) and not hit)
            sizes += [len(note)] if note else []
            if verbose and not hit:
                print(f"MISS {name} {probe['prompt']!r} wanted {probe['want']}\n{note}\n")
        for number, probe in enumerate(project["quiet"]):
            note = inject(box, name, f"quiet{number}", probe)
            marks["silent"].append(not note)
            if verbose and note:
                print(f"NOISE {name} {probe['prompt']!r}\n{note}\n")
    return {**means(marks), "note_chars": round(statistics.mean(sizes or [0]))}


def score_ranking(box, projects, verbose):
    """Where `search --json` ranks the first session that holds the answer."""
    marks = defaultdict(list)
    for project in projects:
        name = project["project"]
        for probe in project["recall"]:
            hits = json.loads(box.cli("search", "--json", "--limit", "50", "--", probe["prompt"], project=name))
            order = list(dict.fromkeys(hit["session_id"] for hit in hits))
            wanted = {session_id(name, session) for session in probe["sessions"]}
            rank = next((place for place, found in enumerate(order, 1) if found in wanted), float("inf"))
            for key, value in (("at1", rank <= 1), ("at5", rank <= 5), ("mrr", 1 / rank)):
                marks[key].append(value)
            if verbose and rank > 1:
                print(f"RANK {rank} {name} {probe['prompt']!r}")
    return means(marks)


def means(marks):
    return {key: round(statistics.fmean(values), 3) for key, values in sorted(marks.items())}


def score(command, folder, noise=None, verbose=False):
    projects = [json.loads(path.read_text(encoding="utf-8")) for path in sorted(Path(folder).glob("*.json"))]
    if not projects:
        raise SystemExit(f"no data in {folder}")
    with Sandbox(command) as box:
        load(box, projects, json.loads(noise.read_text(encoding="utf-8")) if noise else [])
        return (score_notes if "quiet" in projects[0] else score_ranking)(box, projects, verbose)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=str(Path(sys.executable).parent / "subconscious"))
    parser.add_argument("folder", help="a folder of project files, such as data/coding")
    parser.add_argument("--noise", type=Path, help="a JSON list of unrelated sessions to add to each project")
    parser.add_argument("--verbose", action="store_true", help="print every failure")
    args = parser.parse_args()
    print(json.dumps(score(args.command, args.folder, args.noise, args.verbose)))
