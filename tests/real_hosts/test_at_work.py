"""Fixes, triggered memories and notes in mid-turn, through the real hosts."""

import json
import shlex
import threading

from support import work
from support.home import wait_for
from support.transcripts import archived

from real_hosts.lab import blocks, shell_call
from real_hosts.story import FACT, QUESTION, store_fact

ERROR = "fatal: the kiosk toolchain is not activated"
RULE = "Bump the walrus counter after generating."
NOTE = {"action": "note", "note": "Narwhal: deduplicate with claim_event before anything else.", "sources": [1]}


def wait_for_file(path):
    """A command that keeps the turn open until the test lets it go."""
    return f"sh -c {shlex.quote(f'touch {path}.began; until test -e {path}; do sleep 0.1; done')}"


def session_in(lab, host):
    return lab.session(host, *(["--allowedTools", "Bash,Write,Agent"] if host == "claude" else []))


def history(lab):
    lab.home.run("index")
    return "\n".join(archived(lab.home.data))


def test_a_fix_and_a_triggered_memory_reach_the_next_request_and_are_not_archived(lab, host):
    work.store(lab.home, "old", [("sh build.sh", ERROR), ("JAVA_HOME=jdk sh build.sh", "")])
    (lab.project / "build.sh").write_text(f"echo '{ERROR}' >&2; exit 1")
    path = str(lab.project / "schema.gen.ts")
    name, given = ("Write", {"file_path": path}) if host == "claude" else ("write", {"path": "schema.gen.ts"})
    lab.home.run("remember", "--when", "*.gen.ts", RULE)
    lab.home.run("index")
    lab.home.set(briefing_chars=0, min_chars=1000)  # The prompt spells the calls out, so recall would answer it.
    session = session_in(lab, host)
    session.say("Go. " + shell_call(host, "sh build.sh") + f"[[{name} {json.dumps(given | {'content': ''})}]]")
    session.close()
    before, after_build, after_edit = (" ".join(blocks(lab.sent(index))) for index in (-3, -2, -1))
    assert "JAVA_HOME" not in before and "JAVA_HOME=jdk" in after_build and ERROR in lab.sent(-2)
    assert RULE not in after_build and after_edit.count(RULE) == 1
    assert "recalled a fix" in session.told() and RULE in session.told()
    kept = history(lab)
    assert kept.count(f"error: {ERROR}") == 2 and kept.count("JAVA_HOME") == 1 and "walrus" not in kept


def test_a_note_that_becomes_ready_in_mid_turn_comes_with_the_next_result(lab, model, host):
    store_fact(lab.home)
    lab.home.set(wait_for_model=[], critic_enabled=0)
    model.script("generate", NOTE)
    session, go = session_in(lab, host), lab.home.path / "go"
    turn = threading.Thread(target=session.say, args=[f"{QUESTION} {shell_call(host, wait_for_file(go))}"])
    turn.start()
    wait_for(lambda: list(lab.home.cache.glob("*/*/note.json")))
    go.touch()
    turn.join()
    session.close()
    assert NOTE["note"] not in lab.sent(-2) and lab.sent().count(NOTE["note"]) == 1
    assert "Narwhal" not in history(lab)


def test_in_pi_a_prompt_typed_in_mid_turn_gets_recall_without_being_held_back(lab):
    store_fact(lab.home)
    lab.home.set(briefing_chars=0)
    session, go = session_in(lab, "pi"), lab.home.path / "go"
    session.send({"type": "prompt", "message": "Go. " + shell_call("pi", wait_for_file(go))}, until="response")
    wait_for(go.with_suffix(".began").exists)
    session.send({"type": "prompt", "message": QUESTION, "streamingBehavior": "steer"}, until="response")
    go.touch()
    wait_for(lambda: any(event["type"] == "agent_settled" for event in session.events))
    session.close()
    assert len(lab.model.turns) == 2 and QUESTION in lab.sent() and FACT in " ".join(blocks(lab.sent()))


WITNESS = """import { appendFileSync } from "node:fs";
export default (pi) => pi.on("tool_result", (event) => { appendFileSync(%s, JSON.stringify(event) + "\\n"); });
"""


def masked(prompt):
    """With a JSON escape in the command, so that the call sets the memory off and the prompt doesn't."""
    return prompt.replace("build", r"\u0062uild")


def test_in_pi_a_scripts_calls_are_left_alone_and_a_note_takes_nothing_from_a_result(lab):
    lab.home.run("remember", "--when", "sh build.sh", RULE)
    lab.home.run("index")
    lab.home.set(briefing_chars=0, min_chars=1000)
    (lab.project / "build.sh").write_text("seq 3000; exit 3")  # So long a result has details.
    seen = lab.home.path / "results.jsonl"
    (lab.home.path / ".pi/agent/extensions/witness.ts").write_text(
        WITNESS % json.dumps(str(seen))
    )  # It runs after ours.
    script = 'const done = await tools.bash({command: "sh build.sh"}); return "code " + (done.exit_code + 40)'
    session = lab.session("pi", "--tools", "+codemode")
    session.say(masked(f"Go. [[codemode {json.dumps({'code': script})}]]"))
    assert "code 43" in lab.sent() and RULE not in lab.sent()
    session.say(masked("Again. " + shell_call("pi", "sh build.sh")))
    session.close()
    nested, _, direct = map(json.loads, seen.read_text().splitlines())
    assert nested["parentToolCallId"] and RULE not in str(nested) and RULE in direct["content"][-1]["text"]
    assert (direct["structuredContent"]["exit_code"], direct["isError"]) == (3, True)
    assert direct["details"]["truncation"] and RULE in lab.sent()


def test_a_subagents_request_holds_the_preferences(lab):
    lab.home.run("remember", "--type", "preference", "Never use npm here, use pnpm.")
    task = {"description": "Look", "prompt": "Count the quokkas.", "subagent_type": "general-purpose"}
    session = session_in(lab, "claude")
    session.say(f"Delegate this. [[Agent {json.dumps(task)}]]")

    def its_requests():
        return [sent for sent in map(lab.sent, range(len(lab.model.turns))) if "Delegate this" not in sent]

    first, *_ = wait_for(its_requests)
    session.close()
    assert "Count the quokkas." in first and "use pnpm" in " ".join(blocks(first))
