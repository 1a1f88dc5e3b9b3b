"""Reading what an edit wrote, in each host's transcript."""

import json

import pytest

from subconscious import hosts
from subconscious.hosts import tail

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n same\n-old\n+new\n*** Add File: lib/a.py\n+other\n*** End Patch"
PATCHED = [("/app/a.py", "same\nold", "same\nnew"), ("/app/lib/a.py", "", "other")]
EDITED = [("a.py", "old", "new")]
CHANGE = {"type": "FileChange", "id": "c", "changes": {"a.py": {"type": "update", "unified_diff": "@@\n-old\n+new"}}}


def claude(name, **given):
    call = {"type": "tool_use", "id": "c", "name": name, "input": {"file_path": "a.py", **given}}
    return "claude", {"type": "assistant", "message": {"content": [call]}}


def pi(name, **given):
    call = {"type": "toolCall", "id": "c", "name": name, "arguments": {"path": "a.py", **given}}
    return "pi", {"type": "message", "message": {"role": "assistant", "content": [call]}}


def codex(kind="response_item", **payload):
    return "codex", {"type": kind, "payload": payload}


@pytest.mark.parametrize(
    ("made", "found"),
    [
        (claude("Edit", old_string="old", new_string="new"), EDITED),
        (claude("MultiEdit", edits=[{"old_string": "old", "new_string": "new"}, 7]), EDITED),
        (claude("Write", content="new"), [("a.py", "", "new")]),
        (claude("Write", content=7), [("a.py", "", "")]),
        (claude("Read"), []),
        (pi("edit", edits=[{"oldText": "old", "newText": "new"}]), EDITED),
        (pi("write", content="new"), [("a.py", "", "new")]),
        (codex(type="custom_tool_call", name="apply_patch", call_id="c", input=PATCH), PATCHED),
        (codex(type="function_call", name="shell", arguments=json.dumps({"command": ["apply_patch", PATCH]})), PATCHED),
        (codex("event_msg", type="item_completed", item=CHANGE), EDITED),
    ],
)
def test_each_file_comes_with_its_own_old_and_new_text(made, found):
    host, row = made
    read = tail.edits(hosts.get(host), b'a cut row"}\n' + json.dumps(row).encode(), "/app")
    assert [(turn.edited, old, new) for turn, old, new in read] == found
