"""What every pass sends for 150 real prompts, at their real times and under the default settings.

Each token counts in full, as the budget does, whatever a provider caches. The critic never flags, so it is never
rate-limited. A share of the notes is taken to ask for a wider search, which sends the request again with more.
A session pays its part of a tidy by the number of memories that the histories list for it.
"""

import math
import time
from collections import Counter
from datetime import datetime

from sandbox import session_id

from subconscious.advice import note, review, settling
from subconscious.advice.conversation import Conversation
from subconscious.analysis import chunks, prompt_file, request, tidy
from subconscious.briefing.past import Past
from subconscious.model import call
from subconscious.recall import prompt as recall
from subconscious.recall.context import Context
from subconscious.records import exchanges
from subconscious.store.memories import Memory

DAY = 150
PROMPTS_PER_PROJECT = 40
REPLY_TOKENS = {"note": 60, "wider search": 60, "critic": 20, "critic at work": 20, "analysis": 600, "tidy": 100}
WIDENED = 0.12
SUMMARIES = {f"s{number}": Memory("x" * 350, "session") for number in range(tidy.CONTEXT_SUMMARIES)}
ROOM = request.Room(10**6)


def seconds(turn):
    return datetime.fromisoformat(turn.time).timestamp()


def latest_sessions(past, wanted):
    """List whole sessions with about `wanted` prompts in all, oldest first."""
    chosen, prompts = [], 0
    for entry, session in past.entries:
        if session.real and prompts < wanted:
            chosen.append(past.session(entry.path))
            prompts += session.prompts
    return chosen[::-1]


def spans(turns):
    """Yield the (start, end) of each prompt's turns. A plan that the user approved counts as a prompt."""
    start = 0
    for exchange in exchanges(turns):
        yield start, start + len(exchange)
        start += len(exchange)


def notes(turns, settings):
    """Yield how many of the turns each note's run sees. One that `cooldown_ms` holds back may start at the reply."""
    last = 0
    for start, end in spans(turns):
        due = [at for at in (start, end - 1) if seconds(turns[at]) - last >= settings.cooldown_ms / 1000]
        is_eligible = turns[start].role == "user" and not recall.is_too_short(turns[start].text, settings)
        if due and is_eligible and (not last or note.begins_task(turns[: start + 1], settings)):
            last = seconds(turns[due[0]])
            yield due[0] + 1


def checks(turns, delay_s):
    """Yield (how many of the turns each check sees, whether the turn had ended), as `settling` times them."""
    starts, ends = {start for start, _ in spans(turns)}, {end for _, end in spans(turns)}
    due, at_work, has_ended = None, 0, False
    for position, turn in enumerate(turns):
        if due is not None and seconds(turn) >= due:
            yield position, has_ended
            due, at_work = None, at_work + 1
        if position in starts:
            due, at_work, has_ended = due and seconds(turn) + delay_s, 0, False
        if position + 1 in ends:
            due, has_ended = seconds(turn) + delay_s, True
        elif due is None and (turn.role == "ran" or turn.edited):
            due = seconds(turn) + settling.wait_at_work(delay_s, at_work)
    if due is not None:
        yield len(turns), has_ended


def after_session(history, past, session, turns):
    """Yield (pass, text, how many times it counts) for analysis and tidying."""
    (reader := history.reader).rewind(turns[0].time)
    for chunk in chunks.split(chunks.abridged(turns), history.settings.analysis.chunk_chars):
        shown = request.related_memories(chunk, reader, [], ROOM)
        messages = request.earlier_messages(chunk, session, reader, ROOM)
        reader.rewind(turns[0].time)  # Finding those has turned it forward.
        yield "analysis", prompt_file.DEFAULT + request.render(shown, messages, "", chunk, ROOM), 1
    stored = reader.tagged(*request.own_memories(reader), limit=1000)
    listed = [Memory(item.text, item.type, date=item.time, id=item.id) for item in stored]
    listed.sort(key=lambda memory: memory.date, reverse=True)
    new, old = listed[: tidy.EVERY], listed[tidy.EVERY :]
    sent = {memory.id: memory for memory in new + tidy.bearing_on(new, old, reader)}
    learnt = sum(session_id(history.name, memory["session"]) == session for memory in history.data["memories"])
    yield "tidy", tidy.PROMPT + tidy.Stock(history.project, None, [], 0, sent, SUMMARIES).render(), learnt / tidy.EVERY


def while_working(history, past, session, turns):
    """Yield (pass, text, how many times it counts) for notes and the critic."""
    settings, reader = history.settings, history.reader

    def talk(seen):
        reader.rewind(turns[seen - 1].time)
        return Conversation(session, turns[:seen], reader, Context(session), settings)

    for seen in notes(turns, settings):
        outlines = past.materials(turns[seen - 1].time).outlines
        text = note.PROMPT + note.gather(talk(seen), outlines, settings, time.monotonic() + 60).lay_out().text()
        yield "note", text, 1
        yield "wider search", text + " " * note.HIT_CHARS, WIDENED
    checked = ""
    for seen, has_ended in checks(turns, settings.critic.delay_s):
        if material := review.gather(talk(seen), settings.critic.window_turns, checked, has_ended):
            checked = turns[seen - 1].id
            yield "critic" if has_ended else "critic at work", review.PROMPT + material.lay_out().text(), 1


def per_day(histories, requests, prompts_per_project):
    """Give the calls and tokens of each pass, scaled to a day."""
    calls, tokens, prompts = Counter(), Counter(), 0
    for history in histories:
        history.enter()
        past = Past(history.settings, history.reader)
        for header, turns in latest_sessions(past, prompts_per_project):
            prompts += len(list(spans(turns)))
            for name, text, times in requests(history, past, header.session, turns):
                calls[name] += times
                tokens[name] += times * (call.estimate(text) + REPLY_TOKENS[name])
    return {
        name: {"calls": round(calls[name] * DAY / prompts), "tokens": round(tokens[name] * DAY / prompts)}
        for name in calls
    }


def cost(histories):
    """Notes and checks are slow to build, so only the latest sessions count for them. Those have the most memories."""
    after, live = per_day(histories, after_session, math.inf), per_day(histories, while_working, PROMPTS_PER_PROJECT)
    alone, more = (sum(row["tokens"] for row in passes.values()) for passes in (after, live))
    return after | live | {"memories alone": alone, "every pass": alone + more}
