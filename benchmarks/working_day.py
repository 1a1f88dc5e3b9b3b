"""What the note and the critic send for 150 real prompts, at their real times and under the default settings.

A prompt starts a note if it is long enough and `cooldown_ms` has passed; otherwise its reply may. The critic runs when
a reply is followed by `critic.delay_s` of quiet, and never flags, so it is never rate-limited. A request's start counts
as cached if that pass sent the same 1,024 tokens or more in the project within the hour. Escalations are left out.
"""

import itertools
import os
import time
from collections import Counter
from datetime import datetime

from subconscious.advice import note, review
from subconscious.advice.conversation import Conversation
from subconscious.briefing.past import Past
from subconscious.model import call
from subconscious.recall import prompt as recall
from subconscious.recall.context import Context
from subconscious.records import exchanges

DAY = 150
PROMPTS_PER_PROJECT = 40
REPLY_TOKENS = 40
LEAST_CACHED = 1024
CACHE_S = 3600


def seconds(turn):
    return datetime.fromisoformat(turn.time).timestamp()


def latest_sessions(past):
    """Whole sessions with about PROMPTS_PER_PROJECT prompts in all, oldest first."""
    chosen, prompts = [], 0
    for entry, session in past.entries:
        if session.real and prompts < PROMPTS_PER_PROJECT:
            chosen.append(past.session(entry.path))
            prompts += session.prompts
    return chosen[::-1]


def spans(turns):
    """List the (start, end) of each prompt's turns."""
    ends = list(itertools.accumulate(map(len, exchanges(turns))))
    return [(start, end) for start, end in itertools.pairwise([0, *ends]) if turns[start].role == "user"]


def runs(turns, settings):
    """Yield (pass, how many of the turns it sees)."""
    last_note = 0
    for start, end in spans(turns):
        due = [at for at in (start, end - 1) if seconds(turns[at]) - last_note >= settings.cooldown_ms / 1000]
        if due and not recall.is_too_short(turns[start].text, settings):
            last_note = seconds(turns[due[0]])
            yield "note", due[0] + 1
        if end == len(turns) or seconds(turns[end]) - seconds(turns[end - 1]) >= settings.critic.delay_s:
            yield "critic", end


def requests(history, past, session, turns):
    """Yield (pass, time, text)."""
    checked, settings = "", history.settings
    for name, seen in runs(turns, settings):
        last = turns[seen - 1]
        outlines = past.materials(last.time).outlines
        talk = Conversation(session, turns[:seen], history.reader, Context(session))
        if name == "note":
            material = note.gather(talk, outlines, settings, time.monotonic() + 60)
            yield name, seconds(last), note.PROMPT + material.lay_out().text()
        elif material := review.gather(talk, settings.critic.window_turns, checked):
            checked = last.id
            yield name, seconds(last), review.PROMPT + material.lay_out().text()


def cost(histories):
    tally, prompts = Counter(), 0
    for history in histories:
        history.enter()
        past, previous = Past(history.settings, history.reader), {}
        for header, turns in latest_sessions(past):
            prompts += len(spans(turns))
            for name, when, text in requests(history, past, header.session, turns):
                then, sent = previous.get(name, (0, ""))
                shared = call.estimate(os.path.commonprefix([sent, text]))  # noqa: RUF071  # Not paths.
                shared = shared if shared >= LEAST_CACHED else 0
                cached = shared if abs(when - then) < CACHE_S else 0
                previous[name] = when, text
                tokens = call.estimate(text) + REPLY_TOKENS
                tally.update({f"{name} calls": 1, f"{name} tokens": tokens, f"{name} not cached": tokens - cached})
                tally["not cached, with a lasting cache"] += tokens - shared
    return {"prompts measured": prompts} | {name: round(total * DAY / prompts) for name, total in sorted(tally.items())}
