"""Check the settled conversation against memory. Most runs stay silent."""

import time

from subconscious import files, refresh
from subconscious.advice import conversation, verdict
from subconscious.advice.asking import Asker
from subconscious.advice.material import for_critic
from subconscious.records import Event, within
from subconscious.settings import Critic, Settings
from subconscious.store import mailbox, sessions

PROMPT = files.beside(__file__, "review.txt")


def run(event: Event, settings: Settings) -> str:
    """Returns what happened, for the log."""
    started, asker = time.time(), Asker(event, settings, "critic", PROMPT)
    refresh.run(settings, [event.transcript], only=True, wait_s=settings.timeout_ms / 2000)
    reviews, talk = sessions.Reviews.read(event.session), conversation.load(event, settings)
    prompts = max(sum(turn.role == "user" for turn in talk.turns), sessions.Prompts.read(event.session).count)
    if reason := _rate_limited(reviews, prompts, settings.critic):
        return f"silent: {reason}"
    material = for_critic.gather(talk, settings.critic.window_turns, reviews.checked)
    if not material:
        return "silent: nothing new to check"
    case, text = asker.ask_fitted(material.lay_out)
    reviews.checked = talk.turns[-1].id
    reviews.save(event.session)
    found = verdict.read(text, case, settings)
    if not found:
        return "silent: the model found nothing to raise"
    if any(map(found.repeats, reviews.raised)):
        return "silent: this point was already raised"
    asker.check()
    reviews.time, reviews.prompts = time.time(), prompts
    reviews.raised.append(found.point)
    reviews.save(event.session)
    mailbox.Mailbox(settings, mailbox.address(event.cwd, event.session)).post(found.flag, started)
    return "a flag waits for the next prompt or tool result"


def _rate_limited(reviews: sessions.Reviews, prompts: int, limits: Critic) -> str:
    if not reviews.time:
        return ""
    if within(reviews.time, limits.min_gap_s):
        return "critic.min_gap_s has not passed since the last flag"
    if prompts - reviews.prompts < limits.min_turns:
        return "fewer than critic.min_turns prompts since the last flag"
    return ""
