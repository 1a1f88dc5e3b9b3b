"""Where we left off: the last session of this branch or package, the floors, and carrying on in another host."""

import json
import os
import subprocess
import time

import pytest

from subconscious.briefing import handover, materials, outlining, preparation, recap
from subconscious.briefing.spots import Spot
from subconscious.fixes.lookup import Trap
from subconscious.index.passage import Passage
from subconscious.recall.context import Context
from subconscious.records import Turn, timestamp
from subconscious.store import archive

OPEN_WORK = "The page builds. Still to do: the checkbox on mobile."
GIFTS = [("user", "build the gift wrap page"), ("file", "Edit /app/src/wrap.ts"), ("assistant", OPEN_WORK)]


def outline(said, days_ago=0, branch="gifts", host="claude"):
    turns = [Turn(str(n), timestamp(time.time() - days_ago * 86400), *one, branch) for n, one in enumerate(said)]
    header = archive.Header(f"{host}-{branch}-{days_ago}", host, ["dir:/app"], ["/app"], "/app", "/app")
    return outlining.of_turns(header, turns)


def memory(text, type="preference", **fields):
    item = Passage(f"m{abs(hash(text)) % 10**9}", "memory", "2026-06-01", type=type, text=text)
    vars(item).update(fields)
    return item


def briefing(*outlines, memories=(), traps=()):
    found = materials.Materials()
    found.outlines, found.traps = preparation.talks(list(outlines)), list(traps)
    found.facts, found.further_facts = preparation.facts(memories)
    made = handover.Handover(found, 4000)
    made.at_start("new", "/app", "gifts")
    return made.page.text()


def note(prompt, *outlines):
    return "\n".join(line.text for line in recap.lines(prompt, list(outlines), Spot("/app", "gifts"), Context("new")))


def work(home, asked, ended, branch, **where):
    session = home.session(asked, ended, **where)
    rows = [json.loads(line) | {"gitBranch": branch} for line in session.transcript.read_text().splitlines()]
    session.transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return session


def check_out(home, branch):
    (home.project() / ".git/HEAD").write_text(f"ref: refs/heads/{branch}\n")


@pytest.mark.parametrize(
    "after",
    [
        [
            ("task", "<heartbeat>check the build</heartbeat>"),
            ("assistant", "CI is green, and there are 3 new tickets."),
        ],
        [("user", "create a PR"), ("ran", "gh pr create --fill"), ("assistant", "The pull request is number 12.")],
        [("user", "ship it to the release channel"), ("ran", "git push"), ("assistant", "Pushed to origin as asked.")],
        [("user", "why is the banner slow?"), ("assistant", "Now I have a clear picture of the banner.")],
        [("user", "why is the banner slow?"), ("assistant", "The banner has three layers."), ("file", "Read a.ts")],
    ],
)
def test_a_chore_or_a_word_on_the_way_is_not_the_ending(after):
    assert outline(GIFTS + after).ending == OPEN_WORK


@pytest.mark.parametrize("heading", ["## Next steps", "## What's left", "**Not done:**", "Known issues:", "### Offen"])
def test_what_a_heading_leaves_open_is_in_the_ending(heading):
    reply = "The importer is ported. " + "One more case is handled. " * 200 + f"\n{heading}\n- Wire up the CSV export"
    assert "CSV export" in outline([*GIFTS[:2], ("assistant", reply)]).ending


def test_each_part_keeps_its_floor_among_two_thousand_memories():
    rules = [memory(f"In module {number}, never leave the imports unsorted.") for number in range(1000)]
    facts = [memory(f"Service {number} has a cache.", "learning") for number in range(1000)]
    special = [memory("Wait for CI.", told=4), memory("Port the exporter.", "todo", time="2020-01-01", session="s")]
    trap = Trap.of({"id": "t1", "text": "Build core first."})
    text = briefing(outline(GIFTS), memories=[*rules, *facts, *special], traps=[trap])
    assert all(part in text for part in ("checkbox on mobile", "Port the exporter", "Build core first"))
    assert text.split("\n")[3].endswith("told 4 times] Wait for CI.")
    assert text.count("In module") > 40 and "Service" not in text and len(text) <= 4000


def test_later_work_on_another_branch_is_named_however_many_rules_there_are():
    rules = [memory(f"In module {number}, never leave the imports unsorted.") for number in range(200)]
    later = outline([("user", "speed up the invoice export"), ("assistant", "It takes a second now.")], branch="fast")
    text = briefing(later, outline(GIFTS, 3), memories=rules)
    assert text.index("checkbox on mobile") < text.index("another branch: fast") < text.index("invoice export")


def test_a_promoted_rule_comes_last_and_a_detail_waits():
    stored = [memory("Never mock the database.", promoted=True), memory("The badge is teal.", "learning", brief=False)]
    text = briefing(outline(GIFTS), memories=[*stored, memory("The demo is on Fridays.", "learning")])
    assert text.split("\n")[-2].endswith("Never mock the database.") and "Fridays" in text and "teal" not in text


def test_another_tools_runs_are_not_where_we_left_off():
    prompt = "You are implementing a project per the following specification. " * 10
    runs = [outline([("user", prompt), ("assistant", "This phase has been implemented.")], age) for age in range(3)]
    assert "specification" not in briefing(*runs, outline(GIFTS, 5)) and "specification" in briefing(runs[0])


@pytest.mark.parametrize(
    "prompt",
    ["Continue where Claude left off", "finish what Claude Code started", "pick up where we left off",
     "Mach weiter, wo Claude aufgehört hat", "Reprends là où Claude s'est arrêté", "continúa donde lo dejó Claude",
     "Продолжи с того места, где остановился Claude", "Claudeの続きをお願いします", "继续 Claude 没做完的工作",
     "Claude가 하던 작업 이어서 해줘"],
)  # fmt: skip
def test_carrying_on_gets_the_task_the_plan_the_last_words_and_the_files(prompt):
    plan = "# Gift wrap\n## Context\n" + "Shoppers ask for it. " * 80 + "\n## Steps\n1. Add a wrap_fee column."
    more = [("plan", plan), ("user", "wrapping must be free over 50 euro"), ("file", "Write /app/src/fee.ts")]
    other = outline([("user", "repair the login page"), ("assistant", "The login page is repaired.")], 0, "hotfix")
    text = note(prompt, other, outline(GIFTS + more, 1))
    assert recap.is_asked(prompt, 1) and "login" not in text
    assert all(part in text for part in ("gift wrap page", "wrap_fee", "free over 50", "src/fee.ts", "unfinished"))


@pytest.mark.parametrize(
    ("prompt", "number", "is_asked"),
    [("continue where you left off", 5, False), ("continue where we left off", 5, False),
     ("continue where Codex left off", 5, True), ("finish the section in CLAUDE.md", 1, False),
     ("continue with the Claude client", 5, False), ("why was the flag left off?", 1, False),
     ("finish the login form in pi/main.py", 1, False), ("finish the login form", 1, False),
     ("Claude hit its usage limit. Can you take over from here and finish what it started? Thanks a lot!", 1, True)],
)  # fmt: skip
def test_later_in_a_session_only_a_named_host_means_another_session(prompt, number, is_asked):
    assert recap.is_asked(prompt, number) == is_asked


def test_the_named_host_and_the_named_day_are_kept_to():
    def did(what, *when, **where):
        return outline(
            [("user", f"build the {what} page"), ("assistant", f"The {what} page builds now.")], *when, **where
        )

    past = did("cart", 0, host="pi"), did("login", 1), did("search", 3, host="codex")
    for prompt, what in (("continue where Codex left off", "search"), ("what did we do yesterday?", "login")):
        assert [name for name in ("cart", "login", "search") if name in note(prompt, *past)] == [what]
    assert "search" in note("what did we do yesterday?", past[2])


def test_a_branch_and_a_package_keep_their_last_session_beyond_the_reach_of_a_briefing(home):
    (ios := home.project() / "ios").mkdir()
    work(home, "build the gift wrap page for the shop", "The first draft of it is in.", "gifts", date="2026-04-01")
    last = work(home, "polish the gift wrap page for the shop", OPEN_WORK, "gifts", date="2026-05-01")
    work(home, "build the gift wrap screen for phones", "Still to do: dark mode.", "main", cwd=ios, date="2026-05-02")
    for number in range(preparation.REACH + 2):
        work(home, f"repair endpoint number {number} of the API", "That endpoint is repaired.", "main")
    home.run("index")
    work(home, "repair one more endpoint of the API", "It is repaired as well.", "main", date="2026-07-01").end()
    check_out(home, "main")
    assert "dark mode" in home.run("guidance", cwd=ios).stdout
    assert "checkbox" not in home.run("guidance").stdout
    check_out(home, "gifts")
    assert "checkbox on mobile" in home.session().start()
    home.run("forget", last.id, "--yes")
    text = home.run("guidance").stdout
    assert "checkbox" not in text and "first draft" in text


def test_an_open_session_on_another_branch_is_labelled_so(home):
    other = work(home, "repair the login page of the shop", "Still to do: deploy to production.", "hotfix")
    other.start()
    check_out(home, "gifts")
    assert "still open on branch hotfix" in home.session().prompt("where were we?")
    other.end()
    text = home.session().start()
    assert "another branch: hotfix" in text and "still open" not in text and "where we left off" not in text


def test_a_session_that_names_no_branch_had_the_one_that_was_checked_out(home):
    check_out(home, "gifts")
    os.utime(home.project() / ".git/HEAD", (0, 0))
    home.session("build the gift wrap page for the shop", OPEN_WORK).end()
    check_out(home, "main")
    assert "another branch: gifts" in home.run("guidance").stdout


def test_a_start_takes_in_a_turn_that_no_hook_reported_once_and_redacted(home):
    first = home.session()
    first.start()
    first.add("build the gift card page for the shop", "The model is done.").stop()
    home.session().start()
    assert "unfinished turns" not in home.log(), "a usual start waits for nothing"
    first.add("gift cards must never expire <private>says Zelda</private>")
    text = home.session().start() + home.session().prompt("Continue where Claude left off")
    assert "never expire" in text and "Zelda" not in text
    home.session().start()
    assert home.log().count("unfinished turns") == 1


def test_a_stale_memory_is_not_briefed(home):
    (path := home.project() / "pricing.ts").write_text("")
    subprocess.run("git init -q; git add -A", shell=True, cwd=home.project(), env=home.env, check=True)
    home.run("remember", "VAT is worked out in pricing.ts and nowhere else.")
    assert "nowhere else" in home.session().start()
    path.unlink()
    assert "nowhere else" not in home.session().start()


def test_a_retired_turn_is_not_briefed(home):
    home.session("why is the kiosk uploader so slow?", "The kiosk modem drops idle sockets.").end()
    assert "idle sockets" in home.run("guidance").stdout
    home.run("retire", home.json("search", "kiosk modem")[0]["id"])
    assert "idle sockets" not in home.session().start()


def test_the_floor_holds_a_long_session_that_broke_off_long_ago():
    said = [("user", "build the gift wrap page " * 30), ("assistant", "The page builds. " * 50), *GIFTS[:2]]
    rules = [memory(f"In module {number}, never leave the imports unsorted.") for number in range(100)]
    assert "gift wrap page" in briefing(outline(said, 9, "feature/" + "long-name-" * 9), memories=rules)
