#!/usr/bin/env python3
"""What the generate pass and the critic put in front of the model, and, given an endpoint, what that model does.

Requests are built by the passes' own code in a throwaway home. Tokens are the product's estimate, three bytes each,
which is on the high side. Without --base-url nothing is sent anywhere.
"""

import argparse
import itertools
import json
import os
import re
import statistics
import sys
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from recall import holds, load, means
from sandbox import Sandbox, session_id

from subconscious import settings
from subconscious.advice import conversation, note, review
from subconscious.model import call
from subconscious.model.errors import Unreadable
from subconscious.recall import eligibility, fff
from subconscious.records import Event, Problem
from subconscious.store import archive
from subconscious.upkeep import refresh

TODAY = "2027-01-02"
UNRELATED_TURNS = 40
NEUTRAL_REPLY = {"role": "assistant", "text": "Let me look into that."}


def offers(request, phrases):
    """A wanted number doesn't count as a hit's number or in its date."""
    return holds(re.sub(r"(?m)^\[\d+\] \(\S+", "", request), phrases)


@contextmanager
def live(box, project, label, turns, indexed=True):
    """A session as a pass finds it. It is removed afterwards, so that no case is history to the next."""
    config, fields = settings.load(), box.write_session(project["project"], label, TODAY, turns)
    event = Event("claude", fields["session_id"], fields["cwd"], fields["transcript_path"])
    before = None if indexed else conversation.load(event, config).reader
    refresh.run(config, [event.transcript])
    talk = conversation.load(event, config)
    talk.reader = before or talk.reader
    yield talk
    os.unlink(event.transcript)
    os.unlink(archive.path_for(archive.turns_of(event.session)[0]))
    refresh.run(config, with_capture=False)


def generate_requests(box, projects, verbose):
    marks, tokens, config = defaultdict(list), [], settings.load()
    for project in projects:
        for number, case in enumerate(project["recall"]):
            turns = [*case.get("history", []), {"role": "user", "text": case["prompt"]}, NEUTRAL_REPLY]
            request = ""
            if not eligibility.is_too_short(case["prompt"], config):
                with live(box, project, f"recall{number}", turns) as talk:
                    request = note.first_request(talk, config, time.monotonic() + 60)[1]
                tokens.append(call.estimate(note.PROMPT + request))
            found = offers(request.partition("\n\nHits:\n")[2], case["want"])
            marks["in_request"].append(found)
            marks["in_request:" + case["kind"]].append(found)
            if verbose and not found:
                print(f"MISS {project['project']} {case['prompt']!r} wanted {case['want']}", file=sys.stderr)
    return {"cases": len(marks["in_request"]), **means(marks), **sizes(tokens)}


def critic_requests(box, projects, label, padding, indexed=True, flagged_only=True):
    """Yield (case, request). `padding(project)` gives the turns before and after the case's own."""
    for project in projects:
        before, after = padding(project)
        for number, case in enumerate(project["critic"]):
            if case["flag"] or not flagged_only:
                with live(box, project, f"{label}{number}", before + case["turns"] + after, indexed) as talk:
                    window = talk.messages[-settings.load().critic.window_turns :]
                    yield case, review.prepare(talk, window, window)


def critic_evidence(requests, verbose):
    marks, tokens = [], []
    for case, request in requests:
        text = request.text() if request else ""
        marks.append(offers(text, case["want"]))
        tokens += [call.estimate(review.PROMPT + text)] if request else []
        if verbose and not marks[-1]:
            print(f"MISS {case['turns'][0]['text']!r} wanted {case['want']}", file=sys.stderr)
    return {"cases": len(marks), "in_request": round(statistics.fmean(marks or [0]), 3), **sizes(tokens)}


def unrelated(project, projects, noise):
    sessions = noise + [session for other in projects if other is not project for session in other["sessions"]]
    turns = list(itertools.islice((turn for session in sessions for turn in session["turns"]), UNRELATED_TURNS))
    if len(turns) < UNRELATED_TURNS:
        raise Problem(f"{UNRELATED_TURNS} unrelated turns are needed. Add a second project, or pass --noise.")
    return turns


def sizes(tokens):
    return {"mean_tokens": round(statistics.fmean(tokens or [0])), "most_tokens": max(tokens, default=0)}


def critic_verdicts(requests):
    """A flag counts only if it passes the product's quote check, as it must to reach the user."""
    config = settings.load()
    tally = dict.fromkeys(("should_flag", "catches", "should_be_silent", "false_alarms", "dropped_replies"), 0)
    for case, request in requests:
        flag, deadline = None, time.monotonic() + config.timeout_ms / 1000
        try:
            flag = request and review.verdict(review.ask(request, config, deadline), request, config)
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


def enter(box, args):
    """Move this process into the box too. The endpoint's key is the only variable that comes along."""
    chosen = {"fff.python": args.fff_python, "timeout_ms": args.timeout_ms, "model.daily_calls": 10**5}
    chosen |= {"model.base_url": args.base_url, "model.name": args.model, "model.api_key_env": args.api_key_env}
    box.env |= {settings.variable(key): str(value) for key, value in chosen.items() if value}
    box.env |= {args.api_key_env: os.environ.get(args.api_key_env, "")} if args.api_key_env else {}
    os.environ.clear()
    os.environ.update(box.env)
    config = settings.load().checked()
    if config.has_model:
        call.backend(config).check(config.model)
    try:
        fff.check(config)
    except fff.Unavailable:
        return "not available: the index alone"
    return "loads"


def measure(args):
    projects = [json.loads(path.read_text(encoding="utf-8")) for path in sorted(args.folder.glob("*.json"))]
    noise = json.loads(args.noise.read_text(encoding="utf-8")) if args.noise else []
    if not projects:
        raise Problem(f"{args.folder} holds no project files.")
    paddings = {
        "plain": lambda project: ([], []),
        "unrelated_first": lambda project: (unrelated(project, projects, noise), []),
        "unrelated_last": lambda project: ([], unrelated(project, projects, [] if projects[1:] else noise)),
    }
    with Sandbox(Path(sys.executable).with_name("subconscious")) as box:
        results = {"fff": enter(box, args)}
        load(box, projects, noise)
        results["generate"] = generate_requests(box, projects, args.verbose)
        for name, padding in paddings.items():
            requests = critic_requests(box, projects, name, padding, indexed=name != "plain")
            results["critic:" + name] = critic_evidence(requests, args.verbose)
        if args.base_url:
            requests = critic_requests(box, projects, "judged", paddings["plain"], flagged_only=False)
            results["model:critic"] = critic_verdicts(requests)
            results["model:memories"] = memory_verdicts(box, projects)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "data/coding")
    parser.add_argument("--noise", type=Path, help="a JSON list of unrelated sessions to add to each project")
    parser.add_argument("--fff-python", help="an interpreter that can load fff, if this one can't")
    parser.add_argument("--base-url", help="a real OpenAI-compatible endpoint to judge; its calls may cost money")
    parser.add_argument("--model", help="the model's name at that endpoint")
    parser.add_argument("--api-key-env", help="the variable that holds the endpoint's key")
    parser.add_argument("--timeout-ms", type=int, help="the deadline of one call, for a slow model")
    parser.add_argument("--verbose", action="store_true", help="print every miss")
    args = parser.parse_args()
    if (args.model or args.api_key_env) and not args.base_url:
        parser.error("--model and --api-key-env need --base-url")
    try:
        print(json.dumps(measure(args), indent=2))
    except (Problem, OSError, json.JSONDecodeError) as problem:
        raise SystemExit(str(problem)) from None


if __name__ == "__main__":
    main()
