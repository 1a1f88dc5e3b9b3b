"""The commands that a script runs are archived, though no row of the transcript is theirs."""

import json

from support.home import wait_for
from support.transcripts import archived

from real_hosts.codex import Codex
from real_hosts.lab import Session

NO_FILE = "error: ls: cannot access 'nope': No such file or directory"


def actions(lab):
    lab.home.run("index")
    return [turn for turn in archived(lab.home.path / ".subconscious") if turn.startswith(("ran", "error", "file"))]


def test_pis_codemode(bare_lab):
    commands = ["ls nope", "true", "seq 1000; exit 3"]
    code = "".join(f"await tools.bash({{command: '{command}'}});" for command in commands)
    code += "await tools.write({path: 'a.txt', content: 'hi'}); return 1"
    session = bare_lab.session("pi", "--tools", "+codemode")
    session.say(f"Go. [[codemode {json.dumps({'code': code})}]]")
    session.close()
    ran = [f"ran: {command}" for command in commands]
    assert actions(bare_lab) == [ran[0], NO_FILE, ran[1], ran[2], "error: The command failed", "file: write a.txt"]


def test_codexs_code_mode_in_a_thread_with_legacy_history(bare_lab):
    codex = Codex(bare_lab)
    source = 'text(await tools.exec_command({cmd: "ls nope"}));'
    codex.replies += [{"type": "custom_tool_call", "name": "exec", "input": source}, "Done."]
    server = Session(bare_lab, ["codex", "app-server", "-c", "features.code_mode=true"])

    def ask(method, **params):
        return server.send({"id": method, "method": method, "params": params}, until=None)

    ask("initialize", clientInfo={"name": "app", "version": "1"}, capabilities={"experimentalApi": True})
    ask("thread/start", historyMode="legacy", approvalPolicy="never")
    thread = wait_for(lambda: [e["result"]["thread"]["id"] for e in server.events if e.get("id") == "thread/start"])[0]
    ask("turn/start", threadId=thread, input=[{"type": "text", "text": "go"}])
    wait_for(lambda: any(event.get("method") == "turn/completed" for event in server.events))
    server.close()
    codex.close()
    assert actions(bare_lab) == ["ran: ls nope", NO_FILE]
