"""Codex tells a hook no exit status, and a thread with legacy history doesn't record it either."""

import json

from support.rollouts import THREAD, rollout, script

ERROR = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
FIX = "NODE_OPTIONS=--max-old-space-size=8192 pnpm build"


def ran(command, status, output):
    source = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
    return script(command, source, {"exit_code": status, "output": output})


def test_a_known_error_gets_its_fix_without_a_status_unless_it_was_only_read(home):
    began = {"cwd": str(home.project()), "history_mode": "legacy"}
    rollout(home, ran("pnpm build", 1, ERROR) + ran(FIX, 0, "built"), THREAD[:-1] + "2", **began)
    home.run("index")
    payload = {"session_id": THREAD, "transcript_path": str(rollout(home, [], **began)), "tool_name": "Bash"}

    def told(command, output):
        result = {"tool_input": {"command": command}, "tool_response": output, "tool_use_id": "a"}
        return home.hook("tool", json.dumps(payload | result), "codex").stdout

    assert not told("cat notes.md", ERROR) and not told("pnpm build", "built")
    assert FIX in told("pnpm build", ERROR)
