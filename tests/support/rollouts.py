"""Rows of a Codex rollout."""

import json

from support.transcripts import lines

THREAD = "01a00000-0000-7000-8000-000000000001"


def rollout(history, items, thread=THREAD, seconds=None, **began):
    """As older releases write it: no labels, and no events for what was run."""
    rows = [{"type": "session_meta", "payload": {"id": thread, "cwd": "/work/app", "source": "cli", **began}}]
    rows += [item if "payload" in item else {"type": "response_item", "payload": item} for item in items]
    times = seconds or range(len(rows))
    rows = [row | {"timestamp": f"2026-06-01T10:00:{at:02}.000Z"} for row, at in zip(rows, times, strict=True)]
    path = history.path / f".codex/sessions/2026/06/01/rollout-2026-06-01T10-00-00-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lines(rows))
    return path


def said(role, *texts):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text} for text in texts]}


def call(id, name, **given):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(given)}


def result(id, output):
    return {"type": "function_call_output", "call_id": id, "output": output}


def script(id, source, *printed, head="Script completed"):
    """A call in code mode, with the blocks that it printed."""
    texts = [f"{head}\nWall time 0.1 seconds\nOutput:\n", *printed]
    output = [{"type": "input_text", "text": text if isinstance(text, str) else json.dumps(text)} for text in texts]
    return [{"type": "custom_tool_call", "name": "exec", "call_id": id, "input": source}, result(id, output)]


def event(**fields):
    return {"type": "event_msg", "payload": fields}


def imported(number, *texts):
    turn = {"turn_id": f"external-import-turn-{number}"}
    talk = [said("user", texts[0]), *(said("assistant", text) for text in texts[1:])]
    return [event(type="task_started", **turn), *talk, event(type="task_complete", **turn)]
