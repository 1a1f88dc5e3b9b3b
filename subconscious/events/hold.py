"""Before each command: hold it once if the user tied a rule to it. A note could not warn, as it comes with the result.

The hook only ever denies. Whatever goes wrong, it prints nothing, and the call goes through.
"""

from __future__ import annotations

import os

from subconscious import files, locks, log
from subconscious.records import Answer, clip
from subconscious.store import scope, sessions
from subconscious.triggers import holding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project

_OPENING = (
    "This call was held once, and no part of it has run. It is not a refusal or an error: the user stored a rule for "
    "this command. See that the rule is kept. Then you may run the same command again, and it will go through."
)
_REASON_CHARS = 3000
_LEAST_RULE_CHARS = 200


def on_event(event: Event, settings: Settings, project: Project) -> Answer | None:
    found = holding.memories(event.command)
    found = found and _in_force(found, settings, project)
    rules = found and _claim(found, event)
    if not rules:
        return None
    ids = [rule.id for rule in rules]
    log.write("hold", f"held a command once for {', '.join(ids)}", ids=ids)
    log.activity("hold", places=project.places, at="tool", mark=log.mark(event.command), agent=event.agent, ids=ids)
    answer = Answer()
    answer.denial = _reason(rules)
    return answer


def _in_force(found: list[Passage], settings: Settings, project: Project) -> list[Passage]:
    """Keep this project's and the global ones. One that was just edited holds nothing until it is read again."""
    from subconscious.index import layout, stale

    keys, allowed = {*project.keys, scope.EVERYWHERE}, scope.Scope(settings, project)
    found = [item for item in found if not keys.isdisjoint(item.keys) and allowed.allows(item.keys, item.places)]
    gone = stale.among([item.id for item in found], layout.folders_of(settings, project), project.worktree)
    current = [item for item in found if files.stamp(item.source) == item.stamp and item.id not in gone]
    return sorted(current, key=lambda item: -item.told)


def _claim(rules: list[Passage], event: Event) -> list[Passage]:
    """Keep those that have not held yet, and record that they have. If that fails, the retry would be held too."""
    descriptor = locks.wait_for(sessions.AtWork.FILE.path(event.session))
    try:
        at_work, prompts = sessions.AtWork.read(event.session), sessions.Prompts.read(event.session)
        turn = event.agent or f"{prompts.count} {event.turn}"
        rules = [rule for rule in rules if rule.id not in at_work.held.get(turn, [])]
        if rules:
            at_work.add_held([rule.id for rule in rules], turn)
            at_work.add([rule.id for rule in rules], event.agent, prompts.compacted)
            at_work.overwrite(descriptor)
        return rules
    finally:
        os.close(descriptor)


def _reason(rules: list[Passage]) -> str:
    """All the rules come in one hold, or the retry would be held by the next."""
    from subconscious.recall import block

    lines, room = [_OPENING], _REASON_CHARS
    for number, rule in enumerate(rules):
        if room < _LEAST_RULE_CHARS:
            lines.append(
                block.inert("More rules, for `subconscious show`: " + " ".join([r.id for r in rules[number:]]))
            )
            break
        lines.append(block.inert(clip(f"- [{rule.type}, id {rule.id}] {rule.with_reason}", room)))
        room -= len(lines[-1])
    return block.wrap(lines)
