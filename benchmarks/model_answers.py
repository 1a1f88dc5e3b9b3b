#!/usr/bin/env python3
"""What a real model does with the critic's and the analysis' requests. Its calls may cost money."""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import probes
from model_passes import WRITTEN, critic_request
from recall import holds, load
from sandbox import Sandbox, session_id

from subconscious import settings
from subconscious.advice import review
from subconscious.model import call
from subconscious.model.errors import Unreadable
from subconscious.records import Problem


def critic_verdicts(histories, chosen):
    """A flag counts only if it passes the product's quote check, as it must to reach the user."""
    tally = dict.fromkeys(("should_flag", "catches", "should_be_silent", "false_alarms", "dropped_replies"), 0)
    for history in histories:
        history.enter()
        os.environ.update(chosen)
        config = settings.load().checked()
        for case in history.data["critic"]:
            request, flag = critic_request(history, case["turns"]), None
            try:
                if request:
                    deadline = time.monotonic() + config.timeout_ms / 1000
                    text = call.ask(config, "critic", review.PROMPT, request.text(), 500, deadline)
                    flag = review.read_verdict(text, request, config)
            except Unreadable:
                tally["dropped_replies"] += 1
            tally["should_flag" if case["flag"] else "should_be_silent"] += 1
            tally["catches" if case["flag"] else "false_alarms"] += bool(flag)
    return tally


def memory_verdicts(box, projects):
    """A false alarm is a memory that holds no wanted fact of its session. Some of those are true but unlabelled."""
    tally = Counter(dict.fromkeys(("wanted", "catches", "right_type", "made", "false_alarms", "failed_sessions"), 0))
    for project in projects:
        name = project["project"]
        for session in dict.fromkeys(case["session"] for case in project["memories"]):
            known = {memory["id"] for memory in json.loads(box.cli("memories", "--json", project=name))}
            box.cli("analyze", session_id(name, session), project=name)
            box.cli("wait", "--timeout", "3600", check=False)
            box.cli("merge", "--yes", project=name, check=False)
            made = [m for m in json.loads(box.cli("memories", "--json", project=name)) if m["id"] not in known]
            cases = [case for case in project["memories"] if case["session"] == session]
            fits = [[m for m in made if holds(f"{m['text']} {m.get('why', '')}", case["want"])] for case in cases]
            tally.update(wanted=len(cases), made=len(made), catches=sum(map(bool, fits)))
            tally["right_type"] += sum(any(m["type"] == c["type"] for m in f) for c, f in zip(cases, fits, strict=True))
            tally["false_alarms"] += sum(not any(m in fit for fit in fits) for m in made)
    spaces = json.loads(box.cli("list", "--json"))
    tally["failed_sessions"] = sum(space["status"] in ("failed", "postponed") for space in spaces)
    return dict(tally)


def variables(args):
    """The endpoint's key is the only one of this process's that comes along."""
    chosen = {"timeout_ms": args.timeout_ms, "model.daily_calls": 10**5, "model.base_url": args.base_url}
    chosen |= {"model.name": args.model, "model.api_key_env": args.api_key_env}
    key = {args.api_key_env: os.environ.get(args.api_key_env, "")} if args.api_key_env else {}
    return {settings.variable(name): str(value) for name, value in chosen.items() if value} | key


def measure(args):
    projects, chosen = probes.read(args.folder), variables(args)
    if not projects:
        raise Problem(f"{args.folder} holds no project files.")
    with Sandbox(Path(sys.executable).with_name("subconscious")) as box, tempfile.TemporaryDirectory() as home:
        box.env |= chosen
        load(box, projects, [])
        histories = [probes.History(data, Path(home).resolve(), "written") for data in projects]
        return {"critic": critic_verdicts(histories, chosen), "memories": memory_verdicts(box, projects)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=WRITTEN / "coding")
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", help="the model's name at that endpoint")
    parser.add_argument("--api-key-env", help="the variable that holds the endpoint's key")
    parser.add_argument("--timeout-ms", type=int, help="the deadline of one call, for a slow model")
    try:
        print(json.dumps(measure(parser.parse_args()), indent=2))
    except (Problem, OSError, json.JSONDecodeError) as problem:
        raise SystemExit(str(problem)) from None


if __name__ == "__main__":
    main()
