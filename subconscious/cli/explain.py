"""The command `why`: what a prompt got or would get, and for what reason."""

from typing import Annotated, Any

import typer

from subconscious import files, hosts
from subconscious.cli import given, output, shared
from subconscious.forget import forgotten
from subconscious.hosts import tail
from subconscious.index.reader import Reader
from subconscious.recall import prompt as recall
from subconscious.recall import query
from subconscious.recall.context import Context
from subconscious.records import Problem, Turn, clip
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import archive, scope, sessions
from subconscious.text import wrappers


def why(
    prompt: Annotated[list[str] | None, typer.Argument(help="A prompt to try, instead of the last one.")] = None,
    session: Annotated[str, typer.Option(help="The start of a session's id.")] = "",
    as_json: output.Json = False,
) -> None:
    """Explain what the last prompt in this project and its tool calls got, or what a given prompt would get."""
    config = shared.ready()
    found = shared.reading(
        config, lambda r: _given(r, " ".join(prompt), config) if prompt else _last(r, session, config)
    )
    if as_json:
        return output.dump(found)
    if found["session"]:
        output.say(f"Session {found['session']}, {given.local_time(found['time'])}", bold=True)
    output.say(f"Prompt: {found['prompt'] or '(not in the transcript yet; the hook keeps no copy)'}")
    output.say("Terms: " + (", ".join(f"{term} {weight}" for term, weight in found["terms"].items()) or "none"))
    if found["candidates"]:
        lines = ((c["id"], c["score"], "yes" if c["injected"] else "", c["text"]) for c in found["candidates"])
        output.table(("id", "score", "injected", "text"), lines)
    output.say(f"{found['outcome'].capitalize()}: {found['reason']}.", bold=True)
    if found.get("note"):
        output.say(found["note"])
    for item in found.get("given", ()):
        drawn = f" at `{clip(item['occasion'], 80)}`" if item["occasion"] else ""
        output.say(
            f"{given.local_time(item['time'])[11:]} {given.TITLES[item['kind']]}{drawn}: {' '.join(item['lines'])}"
        )


def _given(reader: Reader, prompt: str, config: Settings) -> dict[str, Any]:
    """Try the prompt as the first of a new session."""
    project, context = reader.scope.project, Context()
    if config.mode == "off":
        found = recall.Recalled("mode is off")
    elif scope.matches(config.exclude, project.places):
        found = recall.Recalled("the project is excluded")
    else:
        found = recall.for_prompt(prompt, [], context, recall.Knowledge(config, project, reader))
    note, trace = recall.note(found, context, config), sessions.Trace()
    trace.outcome, trace.reason = "would inject" if note else "silent", found.reason
    trace.ids = [line.id for line in found.lines if line.kind != "recap" and line.id in context.shown]
    trace.candidates = found.candidates
    return {"session": None, "note": note, **_described(reader, trace, prompt, [])}


def _last(reader: Reader, prefix: str, config: Settings) -> dict[str, Any]:
    traces = {name: sessions.Prompts.read(name).last for name in sessions.known() if name.startswith(prefix)}
    own = {n: t for n, t in traces.items() if t.time and (prefix or set(t.keys) & set(reader.scope.project.keys))}
    if not own or (prefix and len(own) > 1 and prefix not in own):
        where = f"for a single session whose id starts with {prefix!r}" if prefix else "in this project"
        raise Problem(f'No prompt has been seen {where}. Try `subconscious why "a prompt"` or `subconscious doctor`.')
    name = max(own, key=lambda name: own[name].time)
    seen = sessions.Seen.read(name)
    said = tail.last_messages(hosts.get(seen.host), tail.read(seen.transcript), 30)
    archived = archive.turns_of(name)[1]
    live = not archived or (said and said[-1].time > archived[-1].time)
    said = said if live else [turn for turn in archived if turn.role in ("user", "assistant")]
    at = max((at for at, turn in enumerate(said) if turn.role == "user"), default=None)
    prompt, history, hidden = "", list[Turn](), forgotten.load()
    unwritten = said and said[-1].role != "user" and files.stamp(seen.transcript) == own[name].transcript
    if at is not None and not unwritten and not hidden.covers_source(name, own[name].keys, said[at].time):
        recent = said[max(0, at - 2) : at + 1]
        for turn in recent:
            turn.text = redactor.redact(turn.text, config) if live else turn.text
            turn.text = "" if hidden.covers_text(turn.text, own[name].keys) else turn.text
        prompt, history = recent[-1].text, recent[:-1]
    return {
        "session": name,
        "time": own[name].time,
        "given": _also_given(reader, name),
        **_described(reader, own[name], prompt, history),
    }


def _also_given(reader: Reader, session: str) -> list[dict[str, Any]]:
    """List the briefings, fixes, triggers, model's notes and flags from the prompt before the last on."""
    journal = given.Journal(reader)
    rows = [row for row in journal.rows if row["session"] == session]
    prompts = [at for at, row in enumerate(rows) if row["kind"] == "prompt"]
    recent = rows[prompts[-2] :] if prompts[1:] else rows
    return [vars(journal.describe(row)) for row in recent if row["kind"] in given.TITLES.keys() - {"prompt"}]


def _described(reader: Reader, trace: sessions.Trace, prompt: str, history: list[Turn]) -> dict[str, Any]:
    scores = dict(trace.candidates)
    names = list(dict.fromkeys([*scores, *trace.ids]))
    items = {item.id: item for item in reader.tagged(["id:" + name for name in names], limit=4 * len(names))}
    weights = query.build(reader, wrappers.strip(prompt), history).weights
    return {
        "outcome": trace.outcome, "reason": trace.reason, "ids": trace.ids,
        "prompt": clip(prompt, 300),
        "terms": {term: round(weights[term], 1) for term in sorted(weights, key=lambda term: -weights[term])},
        "candidates": [
            {"id": name, "score": scores.get(name, "-"), "injected": name in trace.ids,
             "text": clip(items[name].text or items[name].asked, 90) if name in items else "(gone)"}
            for name in names
        ],
    }  # fmt: skip
