"""What the agent gets with a tool's result."""

import fcntl
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import work
from support.checkout import payload
from support.home import ROOT
from support.work import LEGACY, OSSL, SOLVED

CODEGEN = "Run pnpm codegen rather than editing generated files."


def ran(session, command, output="", failed=False, **fields):
    result = {"error": "Exit code 1\n" + output} if failed else {"tool_response": {"stdout": output, "stderr": ""}}
    name = "PostToolUseFailure" if failed else "PostToolUse"
    return session.hook(
        "tool", hook_event_name=name, tool_name="Bash", tool_input={"command": command}, **result, **fields
    )


def fails(session, **fields):
    return ran(session, "pnpm build --filter xylophone", OSSL.format(69) + "\nin marimba", True, **fields)


def edits(session, name, tool="Edit"):
    return session.hook("tool", tool_name=tool, tool_input={"file_path": str(session.cwd / name)})


def solved(home, *names):
    for name in names:
        work.store(home, name, SOLVED)
    home.run("index")


def remember(home, *options):
    home.run("remember", "--when", "*.gen.ts", "--when", "gh pr create", *options, CODEGEN)
    return next((home.data / "memories").rglob("*.md"))


@pytest.mark.quick
def test_a_fix_comes_once_in_a_context_and_no_tool_text_is_kept(home):
    solved(home, "old")
    session = home.session()
    assert LEGACY in fails(session)
    assert (
        session.shown.startswith(f"subconscious recalled a fix: What worked: `{LEGACY}`. [")
        and "\n" not in session.shown
    )
    assert fails(session) == "" and session.shown == ""
    session.prompt("carry on with the spring release")
    assert fails(session) == ""
    session.start("compact")
    assert LEGACY in fails(session)
    assert fails(home.session(cwd=home.project("other"))) == ""
    assert home.files_holding("xylophone") == home.files_holding("marimba") == []
    activity = map(json.loads, (home.data / "state/activity.jsonl").read_text().splitlines())
    assert [row["session"] for row in activity if row["kind"] == "fix"] == [session.id] * 2


def test_of_parallel_calls_one_gets_it_and_a_subagent_counts_apart(home):
    solved(home, "old")
    session = home.session()
    assert LEGACY in fails(session, agent_id="a1") and fails(session, agent_id="a1") == ""
    with ThreadPoolExecutor(4) as pool:
        assert sum(LEGACY in text for text in pool.map(lambda _: fails(session), range(4))) == 1
    assert LEGACY in fails(session, agent_id="a2")


def test_a_session_is_not_told_its_own_fix_until_it_is_compacted(home):
    solved(home, "old")
    session = home.session(id="old")
    assert fails(session) == ""
    session.start("compact")
    assert LEGACY in fails(session)


def test_a_trap_is_briefed_comes_once_more_and_can_be_looked_up_and_forgotten(home):
    solved(home, "one", "two")
    session = home.session()
    assert LEGACY in session.start().partition("Traps met in several sessions:")[2]
    assert LEGACY in fails(session) and fails(session) == ""
    (hit,) = home.json("search", "--kind", "fix", "digital envelope")
    assert hit["kind"] == "fix" and LEGACY in hit["text"]
    assert f"Worked: {LEGACY}" in home.run("show", hit["id"]).stdout
    assert home.json("search", "--kind", "fix", "walrus") == []
    home.run("forget", "--yes", "--text", "openssl-legacy-provider")
    assert fails(home.session()) == "" and home.files_holding("openssl-legacy") == []


def test_a_memory_comes_at_its_trigger_or_the_prompt_that_asks_for_it(home):
    remember(home)
    session = home.session()
    assert edits(session, "cart.ts") == edits(session, "a.gen.ts", "Read") == ""
    assert CODEGEN in edits(session, "src/a.gen.ts") and CODEGEN in session.shown
    assert ran(session, "gh pr create") == session.prompt("create a PR") == ""
    session = home.session()
    assert session.prompt("create a PR").count(CODEGEN) == 1 and ran(session, "gh pr create") == ""
    assert ran(home.session(cwd=home.project("other")), "gh pr create") == ""


def test_a_global_memory_fires_anywhere_but_in_an_excluded_project(home):
    remember(home, "--global")
    assert CODEGEN in ran(home.session(cwd=home.project("other")), "gh pr create")
    home.set(exclude=["other"])
    assert ran(home.session(cwd=home.project("other")), "gh pr create") == ""


def test_a_memory_that_is_just_edited_or_retired_does_not_fire_whatever_claude_md_holds(home):
    path = remember(home)
    (home.project() / "CLAUDE.md").write_text(f"# Rules\n- {CODEGEN}\n")
    assert CODEGEN in ran(home.session(), "gh pr create")
    path.write_text(path.read_text().replace(CODEGEN, "Titles are in English."))
    assert ran(home.session(), "gh pr create") == ""
    home.run("index")
    assert "in English" in ran(home.session(), "gh pr create")
    home.run("retire", path.stem)
    assert ran(home.session(), "gh pr create") == ""


def test_a_waiting_note_and_flag_come_with_the_main_agents_next_result(home, model):
    session = home.session()
    session.start()
    post = """
import sys, time
from subconscious import settings
from subconscious.store import mailbox
box, note = mailbox.Mailbox(settings.load(), mailbox.address(*sys.argv[1:])), mailbox.Note("note", "Walrus.")
note.facts = ["a fact"]
box.post(note, time.time()), box.post(mailbox.Flag("flag", "Narwhal.", "Check it."), time.time())
"""
    subprocess.run([sys.executable, "-c", post, session.cwd, session.id], env=home.env, check=True)
    assert ran(session, "ls", agent_id="a1") == ""
    told = edits(session, "a.py", "Read")
    assert "Walrus." in told and "Narwhal." in told and len(session.shown.splitlines()) == 2
    assert ran(session, "ls") == ""


def test_a_held_lock_does_not_hold_the_call(home):
    solved(home, "old")
    home.expect_failure("gave up after")
    session = home.session()
    fails(session, agent_id="a1")
    with (home.data / "state/sessions" / session.id / "at-work").open() as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        assert fails(session) == ""
    assert "gave up after" in home.log()


def test_a_call_that_gets_nothing_stays_light_and_logs_nothing(home):
    solved(home, "old")
    remember(home)
    session = home.session()
    session.start()
    result = {"tool_name": "Bash", "tool_input": {"command": "make | tail"}, "error": "make: no rule for this target"}
    given = payload(home, session.id, **result)
    before = home.log()
    command = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "hooks/tool.py", "claude", "1", ROOT, *sys.path]
    done = subprocess.run(command, env=home.env, input=given, capture_output=True, text=True)
    modules = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "subconscious.triggers.firing" in modules and not modules & {"tantivy", "sqlite3", "json", "re", "signal"}
    assert done.stdout == "" and home.log() == before


def test_why_and_the_report_tell_what_a_session_got_and_what_drew_it(home):
    solved(home, "old")
    remember(home)
    session = home.session()
    assert session.start() and session.prompt("how tall is a giraffe?") == ""
    assert LEGACY in fails(session)
    earlier = home.session("create a PR", "Opened.", id="asks-for-a-pr")
    assert CODEGEN in earlier.prompt("create a PR")
    earlier.end()
    given = home.json("why", "--session", session.id)["given"]
    assert [item["kind"] for item in given] == ["briefing", "fix"] and LEGACY in given[1]["lines"][0]
    (triggered,) = home.json("why", "--session", earlier.id)["given"]
    assert (triggered["kind"], triggered["occasion"]) == ("trigger", "create a PR")
    home.run("report")
    page = (home.data / "report.html").read_text()
    assert LEGACY in page and "triggered memory" in page and "asks-for" in page
    home.set(exclude=["app"])
    home.run("report")
    assert LEGACY not in (home.data / "report.html").read_text()
