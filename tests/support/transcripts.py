"""Transcript rows of both hosts, and the archive that they end up in."""

import json

from subconscious.store import archive


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def put(home, name, data, host="claude"):
    path = home.path / (".claude/projects/any" if host == "claude" else ".pi/agent/sessions/any") / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def extend(path, data):
    with path.open("ab") as file:
        file.write(data)


def claude_row(number, role, content, session="one", cwd="/work/app", **fields):
    row = {"type": role, "uuid": f"u{number}", "timestamp": f"2026-06-01T10:00:00.{number % 1000:03}Z", "cwd": str(cwd)}
    return {**row, "sessionId": session, "message": {"role": role, "content": content}, **fields}


def claude_command(number, command, output, failed=False):
    use = {"type": "tool_use", "id": f"call{number}", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": f"call{number}", "content": output, "is_error": failed}
    return [claude_row(number, "assistant", [use]), claude_row(number + 1, "user", [result])]


def pi_header(session="one", cwd="/work/app"):
    return {"type": "session", "version": 3, "id": session, "cwd": str(cwd)}


def pi_row(number, parent, role, text):
    row = {"type": "message", "id": f"{number:08x}", "parentId": f"{parent:08x}" if parent else None}
    message = {"role": role, "content": [{"type": "text", "text": text}]}
    return {**row, "timestamp": f"2026-06-01T10:00:00.{number:03}Z", "message": message}


def archived(data, session=""):
    """Each turn in a data folder as "role: text", for the sessions whose id starts so."""
    paths = sorted(data.glob(f"archive/*/{session}*.txt"))
    return [f"{turn.role}: {turn.text}" for path in paths for turn in archive.read(str(path))[1]]


REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
SAID = REFUSED + "To tell you how to proceed, the user said:\n"


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def agent(content, **fields):
    return {"type": "assistant", "message": {"role": "assistant", "content": content}, **fields}


def tool(name, given, output, failed=False, **fields):
    """A call's row and its result's."""
    call = "toolu_" + archive.make_id(json.dumps([name, given, output]))
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
    return [agent([{"type": "tool_use", "id": call, "name": name, "input": given}]), user([result], **fields)]


def bash(command, output="", failed=False, **fields):
    return tool("Bash", {"command": command}, output, failed, **fields)


def claude_rows(rows, session="one", cwd="/work/app"):
    """Each row hangs on the one before, unless it says otherwise."""
    found, parent = [], None
    for number, row in enumerate(rows):
        usual = {"sessionId": session, "timestamp": f"2026-06-01T10:{number:02}:00.000Z"}
        if row["type"] != "queue-operation":
            usual |= {"uuid": f"{session}-{number}", "parentUuid": parent, "cwd": str(cwd)}
        found.append(usual | row)
        parent = found[-1].get("uuid", parent)
    return found


def pi_rows(messages, session="one", cwd="/work/app"):
    """From rows made by `user` and `agent`, or bare messages."""
    found = [pi_header(session, cwd)]
    for number, message in enumerate(messages):
        row = {"type": "message", "id": f"{session}-{number}", "parentId": found[-1]["id"] if number else None}
        found.append(
            row | {"timestamp": f"2026-06-01T10:{number:02}:00.000Z", "message": message.get("message", message)}
        )
    return found


def pi_tool(name, given, output, failed=False, **fields):
    call = {"type": "toolCall", "id": "call_" + name, "name": name, "arguments": given}
    result = {"role": "toolResult", "toolCallId": call["id"], "toolName": name, "content": output, "isError": failed}
    return [agent([call]), result | fields]
