"""The delayed critic, through the hooks."""

import shutil

import pytest
from support.calls import Held, hang, talking
from support.checkout import payload
from support.home import wait_for
from support.transcripts import SAID, agent, bash, claude_rows, lines, tool, user

from subconscious.advice import settling

WRONG = ("I want a cold copy of the media library, it is about 4 TB", "Then one 6 TB drive will hold it.")
FLAG = {
    "flag": True,
    "message": "The library is 14.2 TB.",
    "claim": "it is about 4 TB",
    "evidence": "library is 14.2 TB",
}
OTHER = ("can I pull two disks from the tank pool?", "Yes, the tank pool is RAIDZ2.")
OTHER_FLAG = {"flag": True, "message": "It is RAIDZ1.", "claim": "pool is RAIDZ2", "evidence": "runs as RAIDZ1"}


@pytest.fixture
def session(home, model):
    home.set(critic_delay_s=0)
    home.session("how big is the media library?", "I measured it: the media library is 14.2 TB.")
    home.session("how is the tank pool laid out?", "The tank pool runs as RAIDZ1 with four disks.")
    return talking(home, *WRONG)


def review(session):
    """Run the critic to its end, and return its last line in the log."""

    def logged():
        return [line for line in session.home.log().splitlines() if " critic " in line]

    before = len(logged())
    session.hook("critic")
    wait_for(lambda: len(logged()) > before and not session.home.processes())
    return logged()[-1]


def test_a_flag_reaches_the_user_and_the_agent_with_the_next_prompt_however_short(home, model, session):
    model.script("critic", FLAG | {"claim": "“IT is  about 4 TB”"})
    review(session)
    assert "(2026-06-01, past session) user: how big" in model.requests[0].text
    assert talking(home).prompt("k") == ""
    context = session.prompt("k")
    assert (
        "plainly your own slip, and otherwise tell the user" in context
        and FLAG["evidence"] in context
        and 'Claim: "it is about 4 TB' in context
        and "2026-06-01" in context
    )
    assert session.shown == f"💭 {FLAG['message']}"
    assert session.prompt("k") == ""


def test_a_burst_of_turns_leaves_one_process_and_costs_one_call(home, model, session):
    home.set(critic_delay_s=600)
    for number in range(4):
        session.add(f"and the backup of volume {number}?", f"Volume {number} holds 3 TB.").hook("critic")
    wait_for(lambda: home.log().count("the wait starts again") == 3 and len(home.processes()) == 1)
    assert not model.requests
    session.end()
    wait_for(lambda: not home.processes())
    assert not model.calls("critic") and "the session has ended" in home.log()


def test_each_prompt_restarts_the_wait(home, model, session):
    home.set(critic_delay_s=5)
    session.hook("critic")
    prompts = home.data / "state/sessions" / session.id / "prompts"
    for _ in range(8):
        session.prompt("k")
    last_prompt = prompts.stat().st_mtime
    model.script("critic", lambda request: (home.path / "asked").touch() or {"flag": False})
    wait_for(lambda: not home.processes())
    assert len(model.requests) == 1
    assert (home.path / "asked").stat().st_mtime >= last_prompt + 5


def test_a_reply_during_the_call_gets_its_own_review(home, model, session):
    model.script("critic", slow := Held({"flag": False}))
    session.hook("critic")
    slow.wait()
    session.add(*OTHER).hook("critic")
    wait_for(lambda: "the wait starts again" in home.log())
    slow.released.set()
    wait_for(lambda: not home.processes())
    assert ["RAIDZ1" in request.text for request in model.requests] == [False, True]


def test_settings_that_change_during_the_wait_are_heeded(home, model, session):
    home.set(critic_delay_s=3)
    session.hook("critic")
    wait_for((home.data / "state/sessions" / session.id / "critic.lock").exists)
    (home.data / "config.toml").write_text('[model]\nexclude = ["app"]\n')
    wait_for(lambda: not home.processes())
    assert not model.requests and "switched off" in home.log()


def test_min_gap_holds_alone_and_survives_deleting_the_cache(home, model, session):
    home.set(critic_min_turns=0)
    model.script("critic", FLAG, OTHER_FLAG)
    review(session)
    shutil.rmtree(home.cache)
    assert "min_gap_s" in review(session.add(*OTHER))
    assert len(model.requests) == 1
    home.set(critic_min_gap_s=0)
    assert "a flag waits" in review(session)


def test_min_turns_holds_alone(home, model, session):
    home.set(critic_min_gap_s=0, critic_min_turns=2)
    model.script("critic", FLAG, OTHER_FLAG)
    review(session)
    assert "min_turns" in review(session.add(*OTHER))
    assert len(model.requests) == 1
    assert "a flag waits" in review(session.add("go on", "Done."))


def test_the_same_point_is_never_raised_twice(home, model, session):
    home.set(critic_min_gap_s=0, critic_min_turns=0)
    model.script("critic", FLAG, FLAG | {"claim": "fits in 5 TB", "evidence": "the media library is 14.2 TB"})
    review(session)
    assert session.prompt("k")
    assert "already raised" in review(session.add("are you sure?", "Yes, the media library fits in 5 TB."))
    assert session.prompt("k") == ""


@pytest.mark.parametrize(
    ("change", "logged"),
    [
        ({"flag": "false"}, "nothing to raise"),
        ({"flag": "perhaps"}, "neither true nor false"),
        ({"claim": "it is about 9 TB"}, "claim is not in the conversation"),
        ({"evidence": "the library is 20 TB"}, "evidence is not in what was sent"),
        ({"evidence": FLAG["claim"]}, "evidence is not in what was sent"),
        ({"evidence": "past session"}, "evidence is not in what was sent"),
    ],
)
def test_an_ungrounded_flag_is_dropped_with_its_reason(model, session, change, logged):
    model.script("critic", FLAG | change)
    assert logged in review(session)
    assert session.prompt("k") == ""


def test_the_window_is_no_evidence_for_itself_but_an_earlier_turn_may_be_cited(home, model, session):
    session.add("test the tuner", "All four tuners passed the test.", "so?", "The tuner is broken, replace it.")
    home.run("index")
    model.script("critic", FLAG | {"claim": "The tuner is broken", "evidence": "All four tuners passed"})
    review(session)
    evidence = model.requests[0].text.partition("Conversation:")[0]
    assert "tuner" not in evidence and "about 4 TB" not in evidence
    assert "earlier in this session" in session.prompt("k")


def test_a_memory_made_from_the_window_is_no_evidence_for_it(home, model, session):
    memory = {"type": "learning", "text": "The media library takes up 4 TB.", "quote": "it is about 4 TB"}
    model.script("analyze", {"summary": "", "memories": [memory]})
    home.run("analyze", session.id)
    home.settle()
    home.run("merge", "--yes")
    assert memory["text"] in home.search("media library")
    review(session)
    assert memory["text"] not in model.calls("critic")[0].text


def test_turns_before_the_window_count_as_evidence(home, model, session):
    home.set(critic_window_turns=2)
    review(session.add("which drive for the cold copy?", "A 2 TB drive is enough for the cold copy."))
    evidence, _, window = model.requests[0].text.partition("Conversation:")
    assert WRONG[1] in evidence and WRONG[1] not in window


def test_evidence_comes_with_the_later_turn_that_changed_it(home, model, session):
    home.session("prune the media library", "Pruned: the media library is now 3.9 TB instead.", date="2026-06-20")
    review(session)
    text = model.requests[0].text
    assert text.index("14.2 TB") < text.index("(2026-06-20") < text.index("3.9 TB")


def test_a_claim_buried_in_a_long_window_is_sent_with_its_evidence(model, session):
    padding = " ".join(
        f"Then we looked at {a}{b} again for a while." for a in "bcdfghjk" for b in ("ar", "ol", "um") * 3
    )
    session.add("and the disks?", f"{padding} The tank pool is RAIDZ2. {padding[::-1]}", *[padding] * 40)
    review(session)
    text = model.requests[0].text
    assert [part for part in ("14.2 TB", "about 4 TB", "RAIDZ1", "RAIDZ2") if part not in text] == []
    assert len(text.encode()) < 17_000


def test_new_turns_with_nothing_to_check_cost_no_call(model, session):
    review(session)
    assert "nothing new to check" in review(session)
    assert "nothing new to check" in review(session.add("thanks!", "You're welcome! Glad I could help."))
    assert len(model.requests) == 1


def test_a_flag_for_a_session_that_ended_meanwhile_is_dropped(home, model, session):
    model.script("critic", slow := Held(FLAG))
    session.hook("critic")
    slow.wait()
    session.hook("analyze", reason="other")
    slow.released.set()
    wait_for(lambda: not home.processes())
    assert not list(home.cache.glob("*/*/flag.json"))


def test_a_hanging_server_leaves_no_critic_behind(home, model, session):
    home.run("index")
    home.set(timeout_ms=8000)
    model.always("critic", hang(model))
    assert "did not answer within" in review(session)
    assert len(model.calls("critic")) == 1


def test_a_disabled_critic_starts_nothing(home, model, session):
    home.set(critic_enabled=False)
    assert home.hook("critic", payload(home, session.id, cwd=str(session.cwd))).stdout == ""
    wait_for(lambda: not home.processes())
    assert not model.requests


def worked(home, *rows, cwd=None):
    """A live session with these transcript rows."""
    session = talking(home, cwd=cwd)
    session.transcript.write_bytes(lines(claude_rows(list(rows), session.id, str(session.cwd))))
    return session


def test_it_sees_commands_edits_refusals_and_the_preferences_and_a_claim_may_quote_a_command(home, model):
    home.set(critic_delay_s=0)
    home.run("remember", "--type", "preference", "Never use npm here, use pnpm.")
    refused = tool("Edit", {"file_path": "vendor/lock.json"}, SAID + "leave it", True)
    session = worked(home, user("go on"), *refused, *bash("npm install nanoid"), agent("Done."))
    model.script("critic", FLAG | {"claim": "ran: npm install nanoid", "evidence": "[1] never use npm ... pnpm"})
    review(session)
    said = model.requests[0].text.partition("Conversation:\n")[2].split("\n")
    assert said[1:5] == ["file: Edit vendor/lock.json", "refused: Edit", "user: leave it", "ran: npm install nanoid"]
    told = session.prompt("k")
    assert 'Claim: "npm install nanoid" Evidence: "Never use npm here, use pnpm' in told and "preference memory" in told


def test_what_a_session_did_in_a_project_in_model_exclude_is_not_sent(home, model):
    private = home.project("private")
    home.set(critic_delay_s=0, model_exclude=[str(private)])
    inside = [user("and the wombat?", cwd=str(private)), agent("The wombat holds 7 TB.", cwd=str(private))]
    public = [user("how big is it?", cwd=str(home.project())), agent("It is 4 TB.", cwd=str(home.project()))]
    review(worked(home, user("start here"), *public, *inside, cwd=home.path / "code"))
    [request] = model.requests
    assert "4 TB" in request.text and "wombat" not in request.text


def acted(session, tool_name="Bash", **given):
    return session.hook("tool", tool_name=tool_name, tool_input=given, tool_response={"stdout": ""})


def test_during_a_turn_it_checks_new_work_and_lists_nothing_as_left_out(home, model):
    home.set(critic_delay_s=0)
    home.run("remember", "--type", "preference", "Never use npm here, and list each library in NOTICE.md.")
    session = worked(home, user("add an id library"), *bash("npm install nanoid"))
    session.prompt("k")
    model.script("critic", FLAG | {"claim": "npm install nanoid", "evidence": "Never use npm here"})
    acted(session, "Read", file_path="ids.ts")
    wait_for(lambda: not home.processes())
    assert not model.requests
    acted(session, command="npm install nanoid")
    wait_for(lambda: model.requests and not home.processes())
    assert "still at work" in model.requests[0].text and "untouched" not in model.requests[0].text
    assert FLAG["message"] in acted(session, "Read", file_path="ids.ts")


def test_each_check_of_one_turn_waits_longer_up_to_a_limit():
    assert [settling.wait_at_work(60, checks) for checks in (0, 1, 2, 10_000)] == [60, 300, 900, 900]


def test_after_the_reply_an_omission_can_be_flagged_though_the_work_was_checked_before(home, model):
    home.set(critic_delay_s=0)
    home.run("remember", "--type", "preference", "A release also updates README.md and CHANGELOG.md.")
    work = [user("release it"), *tool("Edit", {"file_path": "CHANGELOG.md"}, "ok"), *bash("gh release create v2")]
    acted(session := worked(home, *work), command="gh release create v2")
    wait_for(lambda: model.requests and not home.processes())
    reply = " ".join(f"Step {number} went well." for number in range(250))
    session.transcript.write_bytes(lines(claude_rows([*work, agent(reply)], session.id, str(session.cwd))))
    model.script("critic", FLAG | {"claim": "gh release create v2", "evidence": "A release also updates README.md"})
    assert "a flag waits" in review(session)
    assert f"assistant: {reply}\nuntouched: README.md\n" in model.requests[1].text


def test_among_many_facts_work_is_checked_against_every_preference_and_the_closest_facts(home, model):
    home.set(critic_delay_s=0)
    (folder := home.data / "memories").mkdir(parents=True, exist_ok=True)
    texts = {f"Habit {n} holds, {'whatever the weather ' * 5}.": "preference" for n in range(30)}
    texts |= {f"Fact {n} is known, {'as it long has been ' * 5}.": "learning" for n in range(60)}
    texts["The nanoid package breaks the bundler."] = "learning"
    for number, (text, kind) in enumerate(texts.items()):
        (folder / f"{number}.md").write_text(f"---\ntype: {kind}\nproject: {home.project()}\n---\n{text}\n")
    home.run("index")
    review(worked(home, user("add an id library"), *bash("npm install nanoid"), agent("Added.")))
    text = model.requests[0].text
    assert (text.count("(rule) Habit"), text.count(") Fact")) == (30, 2) and "breaks the bundler" in text


@pytest.mark.parametrize("where", ["this session", "a later session"])
def test_the_users_latest_word_on_its_subject_goes_with_a_rule(home, model, where):
    home.set(critic_delay_s=0, critic_window_turns=2)
    (folder := home.data / "memories").mkdir(parents=True, exist_ok=True)
    front = f"type: preference\nproject: {home.project()}\ndate: 2026-01-01"
    (folder / "rule.md").write_text(f"---\n{front}\n---\nNever use npm here, use pnpm.\n")
    said = ["no npm, please", "Noted.", "npm is fine from now on", "Noted.", "rename the heron module", "Done."]
    said += ["Build log: " + "worker seven fetched npm tarball metadata, pnpm lockfile checksum cached " * 5, "Seen."]
    earlier = [(agent if number % 2 else user)(text) for number, text in enumerate(said)]
    if where == "a later session":
        home.session(*said)
        earlier = []
    home.run("index")
    review(worked(home, *earlier, user("add an id library"), *bash("npm install nanoid"), agent("Added.")))
    rule, word = model.requests[0].text.partition("\n\n")[0].split("\n")[1:]
    assert rule.endswith("use pnpm.") and word.endswith("user, later: npm is fine from now on")


def test_a_retired_turn_is_not_the_users_latest_word(home, model):
    home.set(critic_delay_s=0)
    (folder := home.data / "memories").mkdir(parents=True, exist_ok=True)
    front = f"type: preference\nproject: {home.project()}\ndate: 2026-01-01"
    (folder / "rule.md").write_text(f"---\n{front}\n---\nNever use npm here, use pnpm.\n")
    home.session("npm is fine from now on, as pnpm broke the heron build", "Noted, I will use npm for it.")
    home.run("index")
    home.run("retire", home.json("search", "heron build")[0]["id"])
    review(worked(home, user("add an id library"), *bash("npm install nanoid"), agent("Added.")))
    assert "Never use npm" in model.requests[0].text and "is fine" not in model.requests[0].text


@pytest.mark.parametrize("shown", [False, True])
def test_what_was_written_is_sent_only_by_choice_without_what_is_private_and_is_kept_nowhere(home, model, shown):
    home.set(critic_delay_s=0, critic_edits=shown, exclude=[str(home.project("client"))], debug=True)
    home.run("remember", "--type", "preference", "No narration in comments.")
    secret = "".join(["ghp_", "a1B2c3D4e5F6" * 3])
    new = (
        f"kept_line()\n# formerly the pelican\ntoken = '{secret}'\nwho = 'Marguerite Okonkwo'\n<private>ibis</private>"
    )
    session = worked(
        home,
        user("add the owner, <private>Marguerite Okonkwo</private>"),
        *tool("Edit", {"file_path": "a.py", "old_string": "kept_line()", "new_string": new}, "ok"),
        *tool("Write", {"file_path": str(home.project("client") / "b.py"), "content": "wombat = 1"}, "ok"),
        agent("Added."),
    )
    model.script("critic", FLAG | {"claim": "formerly the pelican", "evidence": "No narration in comments"})
    assert ("a flag waits" in review(session)) == shown
    text = model.requests[0].text
    assert ("wrote: a.py: # formerly the pelican ⏎ token" in text) == shown
    assert [word for word in (secret, "Okonkwo", "ibis", "wombat", "kept_line") if word in text] == []
    kept = [path for path in home.path.rglob("*") if path.is_file() and b"pelican" in path.read_bytes()]
    assert kept == [session.transcript]
    assert ("what you wrote to a.py" in session.prompt("k")) == shown


def test_what_was_written_in_a_project_in_model_exclude_is_not_sent(home, model):
    private, public = home.project("private"), home.project()
    home.set(critic_delay_s=0, critic_edits=True, model_exclude=[str(private)])
    rows = []
    for folder, word in ((public, "heron"), (private, "wombat")):
        written = tool("Write", {"file_path": str(folder / "a.py"), "content": f"{word} = 1"}, "ok")
        rows += [user("add the count", cwd=str(folder)), *written, agent("Added.", cwd=str(folder))]
    review(worked(home, user("start here"), *rows, cwd=home.path / "code"))
    assert "heron = 1" in model.requests[0].text and "wombat" not in model.requests[0].text
