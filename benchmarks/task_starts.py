#!/usr/bin/env python3
"""Fit `note.NEW_WORDS`: the most new words to ask of a prompt, so that enough of those that need a fact get a note."""

import argparse
import json
import os
import tempfile
from pathlib import Path

import probes

from subconscious import settings
from subconscious.advice import note
from subconscious.recall import prompt as recall
from subconscious.records import Turn
from subconscious.text import wrappers

WANTED = 0.7  # Two in three, with some to spare for other histories.
TRIED = range(1, 9)


def prompts(data):
    """Yield (whether the past would help, the session up to the prompt). An approved plan is no prompt."""
    needy = {(case["session"], case["turn"]) for case in data["recall"]}
    for session in data["sessions"]:
        turns = []
        for number, said in enumerate(session["turns"]):
            is_plan = said.get("auto") or probes.Probe(said["text"], []).is_plan
            if text := wrappers.strip(said["text"]):
                turns.append(Turn("", said["at"], "plan" if is_plan else said["role"], text))
                if turns[-1].role == "user":
                    yield (session["id"], number) in needy, turns


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="real histories")
    projects = probes.read(parser.parse_args().folder)
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ["HOME"] = home
        config = settings.load()
    rows = []
    for needy, turns in (case for data in projects for case in prompts(data)):
        is_long = not recall.is_too_short(turns[-1].text, config)
        rows.append((needy, {least for least in TRIED if is_long and note.begins_task(turns, config, least)}))
    shares = {}
    for least in TRIED:
        of_all, of_needy = [least in starts for _, starts in rows], [least in starts for needy, starts in rows if needy]
        shares[least] = {"all": round(sum(of_all) / len(of_all), 3), "recall": round(sum(of_needy) / len(of_needy), 3)}
    best = max((least for least in TRIED if shares[least]["recall"] >= WANTED), default=1)
    print(json.dumps({"NEW_WORDS": best, "start a note": shares}))


if __name__ == "__main__":
    main()
