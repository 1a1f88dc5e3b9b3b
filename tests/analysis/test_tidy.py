"""tidy: what the checks let through, and that nothing is lost on the way to the store."""

import itertools
import re
import shutil
from pathlib import Path

import pytest
from support.analysis import DECIDED, answer, killed_at, memory, stage, states, stored

from subconscious.analysis import tidy, wording
from subconscious.store.memories import Memory

LINT, LINT_TOO = "Run the linter before each push.", "Before a push, run the linter and `make types`."
BOTH = "Run the linter and `make types` before each push."
TODO, PORTED = "Port the exporter to the new queue.", "The exporter is on the new queue since Monday."
WAITS, RETRIES = "Uploads wait 30 seconds.", "Uploads retry 5 times."
BIRDS = ("heron", "ibis", "stork", "crow", "wren", "lark", "swift", "tern", "gull", "rook")


def id_of(request, text):
    return re.search(rf"- (\S+) \(.*{re.escape(text)}", request.text)[1]


def tidying(request):
    done = {"id": id_of(request, TODO), "because": "done", "by": id_of(request, PORTED)}
    return {"merge": [{"ids": [id_of(request, LINT), id_of(request, LINT_TOO)], "text": BOTH}], "retire": [done]}


@pytest.fixture
def cluttered(home, model):
    home.run("remember", "--type", "preference", "--before", "git push", LINT)
    home.run("remember", "--type", "preference", "--when", "gh pr create", LINT_TOO)
    home.run("remember", "--type", "todo", TODO)
    home.run("remember", PORTED)
    model.always("tidy", tidying)
    return {item["text"]: item for item in home.json("memories")}


@pytest.mark.parametrize(
    ("text", "originals", "fault"),
    [
        (BOTH, [LINT, LINT_TOO], ""),
        ("Never commit or push to main.", ["Never commit to main.", "Don't push to main."], ""),
        ("本番のDBは触らない。", ["本番のDBは触らない。", "本番のDBは触らないで"], ""),
        (BOTH + " Then deploy.", [LINT, LINT_TOO], "adds"),
        (LINT, [LINT, LINT_TOO], "name"),
        ("Invoices are kept in a database.", ["Invoices are kept in Postgres.", "Invoices need a database."], "name"),
        ("Batches hold rows.", ["Batches hold 250 rows.", "Batches hold rows."], "number"),
        ("Batches hold 250 rows.", ["Batches hold 250 rows.", "Batches hold 500 rows."], "number"),
        ("Uploads wait 5 seconds, and retry 30 times.", [WAITS, RETRIES], "number"),
        ("Uploads wait 30 seconds, and retry 5 times.", [WAITS, RETRIES], ""),
        ("Uploads retry 5 times and wait 30 seconds.", [WAITS, RETRIES], ""),
        ("The timeout is 5; the limit is 30.", ["The timeout is 30.", "The limit is 5."], "number"),
        ("Mock the database.", ["Never mock the database.", "Don't mock the database."], "negation"),
        ("Never run the linter before a push.", [LINT, LINT], "negation"),
        ("Use yarn, never pnpm.", ["Use pnpm, never yarn.", "Use pnpm, not yarn."], "negation"),
        ("Use pnpm, never yarn.", ["Use pnpm, never yarn.", "Use pnpm, never npm."], "negation"),
        ("Run the linter after each push.", [LINT, LINT], "adds"),
        ("Force push the branch.", ["Force push the branch only if asked.", "Force push the branch."], "condition"),
        ("The cache is off in tests.", ["The cache is on in tests.", "Tests have the cache on."], "adds"),
        ("Run seeds before migrations.", ["Run migrations before seeds.", "Run the migrations."], "swaps"),
        ("Copy live to staging.", ["Copy staging to live.", "Copy staging."], "swaps"),
        ("Before each push, run the linter.", [LINT, LINT], ""),
        ("Postgres holds invoices.", ["Invoices are held in Postgres.", "Postgres holds invoices."], ""),
        (LINT, [LINT, "Write titles in plain words."], "most"),
        ("Get at most 2 approvals.", ["Get at least 2 approvals.", "Get 2 approvals."], "adds"),
        ("You may run the linter.", ["You must run the linter.", "Run the linter."], "adds"),
        ("Log some failed payments.", ["Log all failed payments.", "Log failed payments."], "adds"),
        ("Prune with `git branch -D`.", ["Prune with `git branch -d`.", "Prune with git."], "adds"),
        ("Copy to staging from live.", ["Copy from staging to live.", "Copy staging."], "swaps"),
    ],
)
def test_a_merged_text_says_what_its_originals_said(text, originals, fault):
    found = wording.fault(text, [Memory(original) for original in originals])
    assert fault in found and bool(fault) == bool(found)


@pytest.mark.parametrize(
    ("kind", "text", "fault"),
    [
        ("preference", "Format code with black.", "it leaves out part of a rule"),
        ("preference", "Format with black, and sort imports with isort.", ""),
        ("learning", "Format code with black.", ""),
    ],
)
def test_a_merged_rule_keeps_every_telling_word(kind, text, fault):
    originals = [Memory("Format code with black, imports with isort.", kind), Memory("Format with black; sort.", kind)]
    assert wording.fault(text, originals) == fault


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"merge": [{"ids": ["rule", "fact"], "text": LINT}]}, []),
        ({"merge": [{"ids": ["fact", "later"], "text": LINT, "type": "preference", "global": True}]}, ["learning"]),
        ({"merge": [{"ids": ["fact", "unknown"], "text": LINT}, {"ids": ["fact"], "text": LINT}]}, []),
        ({"retire": [{"id": "rule", "because": "done", "by": "later"}], "aside": ["rule"]}, []),
        ({"retire": [{"id": "rule", "because": "overturned", "by": "later"}]}, []),
        ({"retire": [{"id": "later", "by": "fact"}, {"id": "fact"}, "fact", 3, None]}, []),
        ({"retire": [{"id": "fact", "by": "later"}, {"id": "later", "by": "last"}]}, ["overturned"]),
        ({"conflict": [{"ids": ["later", "fact"]}], "aside": ["fact", "last"]}, ["conflict", "aside"]),
    ],
)
def test_which_proposals_pass(given, kept):
    kinds = {"rule": "preference", "fact": "learning", "later": "learning", "last": "learning"}
    shown = {name: Memory(LINT, kinds[name], id=name, date=f"2026-06-0{day}") for day, name in enumerate(kinds, 1)}
    for one in shown.values():
        one.project = ["/code/shop"]
    found, _ = tidy.checked(given, tidy.Stock(None, None, [], 0, shown), str)
    assert [proposal.type for proposal in found] == kept and not any(proposal.is_global for proposal in found)


def test_tidy_stages_and_a_merge_keeps_counts_triggers_holds_and_the_originals(home, model, cluttered):
    assert "4 memories" in home.run("tidy", "--dry-run").stdout and not model.requests
    home.run("tidy")
    assert "retire, done" in home.run("tidy").stdout and stored(home) == sorted(cluttered)
    assert states(home) == ["empty", "ready"]
    home.run("merge", "--yes")
    assert stored(home) == [BOTH, PORTED] and len(stored(home, "--superseded")) == 5
    [both] = home.json("memories", "linter")
    assert (both["type"], both["told"], both["before"], both["when"]) == (
        "preference",
        2,
        ["git push"],
        ["gh pr create"],
    )
    sent = model.requests[0].system + model.requests[0].text
    assert not any(word in sent for word in ("supersedes", "NO_UPDATE", '"flag"'))


@pytest.mark.parametrize("reply", ["Sorry, no.", '{"retire": [{"id": "m', {"retire": "all", "merge": 7}])
def test_a_bad_reply_changes_nothing(home, model, cluttered, reply):
    model.script("tidy", reply)
    home.run("tidy", "--yes", check=False)
    assert stored(home) == sorted(cluttered) and "ready" not in states(home)


def test_what_was_edited_since_the_tidy_is_left_alone(home, cluttered):
    home.run("tidy")
    path = Path(cluttered[LINT]["path"])
    path.write_text(path.read_text().replace("linter", "formatter"))
    home.run("merge")
    assert stored(home) == sorted([LINT.replace("linter", "formatter"), LINT_TOO, PORTED])


def test_an_excluded_project_and_a_secret_are_not_sent(home, model, cluttered):
    path, token = Path(cluttered[PORTED]["path"]), "ghp_" + "a1B2c3D4e5F6" * 3
    path.write_text(path.read_text().rstrip() + f" It uses {token}\n")
    home.run("remember", "Quokkas live elsewhere.", cwd=home.project("other"))
    home.run("tidy")
    assert token not in model.requests[0].text and "Quokka" not in model.requests[0].text
    home.set(model_exclude=["~/code/app"])
    assert "exclude" in home.run("tidy", check=False).stderr and len(model.requests) == 1


def test_it_follows_ten_new_memories_and_auto_merge_leaves_the_users_own_for_review(home, model, cluttered):
    def proposing(request):
        heron = {"id": id_of(request, "heron"), "because": "done", "by": "s1"}
        own = tidying(request)
        return own | {"retire": [*own["retire"], heron], "aside": [id_of(request, "ibis")]}

    home.set(analysis_auto_merge=True)
    model.always("tidy", proposing)
    facts = [memory(f"Feed the {bird}.", "keep invoices", type="todo") for bird in BIRDS]
    stage(home, model, DECIDED, *facts[:5])
    assert not model.calls("tidy")
    stage(home, model, DECIDED + " Really.", *facts[5:9], date="2026-06-02")
    assert set(cluttered) < set(stored(home)) and not stored(home, "heron")
    assert not home.json("memories", "ibis")[0]["brief"] and "1 ready, with 2 proposals" in home.run("status").stdout
    stage(home, model, DECIDED + " Truly.", facts[9], date="2026-06-03")
    home.run("merge")
    assert BOTH in stored(home) and len(model.calls("tidy")) == 1


def test_a_backlog_goes_oldest_first_sees_all_that_waits_and_is_tidied_before_the_review(home, model):
    def analysing(request):
        day = re.search(r"Date: 2026-06-0(\d)", request.text)[1]
        return answer(*(memory(f"Feed {bird} {day}.", "keep invoices") for bird in BIRDS))

    def merging(request):
        ids = [id_of(request, "heron 1"), id_of(request, "ibis 1")]
        return {"merge": [{"ids": ids, "text": "Feed heron 1 and ibis 1."}]}

    for day in (3, 1, 4, 2):
        home.session(f"{DECIDED} Day {day}.", "Understood.", date=f"2026-06-0{day}")
    model.always("analyze", analysing)
    model.always("tidy", merging)
    home.run("analyze")
    assert "5 ready, with 41 proposals" in home.run("wait").stdout
    assert [request.text.count("Feed ") for request in model.calls("analyze")] == [0, 10, 20, 30]
    assert "Day 4" in model.calls("analyze")[-1].text and len(model.calls("tidy")) == 1
    assert home.run("merge", "--dry-run").stdout.count(". [decision") == 39
    home.run("merge")
    assert len(stored(home)) == 39 and len(stored(home, "--superseded")) == 41


def test_a_kill_at_any_step_of_a_tidy_or_its_merge_loses_nothing(home, cluttered):
    shutil.copytree(home.data, saved := home.path / "saved")
    for step in itertools.count(1):
        if not killed_at(step, home, "tidy", "--yes"):
            break
        home.run("merge")
        found = home.json("memories", "--superseded")
        assert sorted(item["text"] for item in found if not item["superseded_by"]) in (
            sorted(cluttered),
            [BOTH, PORTED],
        )
        assert set(cluttered) <= {item["text"] for item in found} and not list(home.data.glob("sessions/*"))
        shutil.rmtree(home.data)
        shutil.copytree(saved, home.data)
    assert step > 10


def test_forgetting_an_original_takes_the_merged_memory_and_gives_the_other_back(home, cluttered):
    home.run("tidy", "--yes")
    home.run("forget", cluttered[LINT_TOO]["id"], "--yes")
    assert stored(home) == [LINT, PORTED] and not home.files_holding("make types")
    assert home.search("linter push") == [LINT]


def test_forgetting_a_merged_memory_takes_its_originals(home, cluttered):
    home.run("tidy", "--yes")
    home.run("forget", home.json("memories", "linter")[0]["id"], "--yes")
    assert stored(home) == [PORTED] and not home.files_holding("linter")


def test_forget_reaches_a_tidy_that_waits_or_is_under_way(home, model, cluttered):
    home.run("tidy")
    home.run("forget", cluttered[TODO]["id"], "--yes")
    assert not home.files_holding("Port the exporter") and "ready" not in states(home)

    def forgetting_meanwhile(request):
        home.run("forget", cluttered[LINT_TOO]["id"], "--yes")
        return {"merge": [{"ids": [id_of(request, LINT), id_of(request, LINT_TOO)], "text": BOTH}]}

    model.script("tidy", forgetting_meanwhile)
    assert "forgotten" in home.run("tidy", "--yes", check=False).stderr and not home.files_holding("make types")


def test_an_unasked_tidy_reads_what_is_new_and_what_that_bears_on_and_leaves_a_waiting_one(home, model, cluttered):
    same = "Feed heron 1 2 at the long trough by the eastern gate of the lower garden, twice a day."

    def merging_old_ones(request):
        return {"merge": [{"ids": [id_of(request, "heron 1 "), id_of(request, "heron 2 ")], "text": same}]}

    padding = "at the long trough by the eastern gate of the lower garden, twice a day."
    old = [memory(f"Feed {bird} {day} {padding}", "keep invoices") for bird in BIRDS for day in (1, 2, 3)]
    model.script("tidy", tidying, merging_old_ones)
    stage(home, model, DECIDED, *old)
    new = [memory(f"The heron has ring {number}0.", "keep invoices") for number in range(1, 11)]
    stage(home, model, DECIDED + " Really.", *new, date="2026-06-02")
    whole, partial = (call.text for call in model.calls("tidy"))
    assert whole.count("Feed ") == 30 and partial.count("has ring") == 10
    assert partial.count("Feed heron") == 3 and partial.count("Feed ") < 15 and LINT not in partial
    home.run("merge", "--yes")
    assert BOTH in stored(home) and same not in stored(home)


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_retirement_waits_for_the_proposal_that_it_rests_on(home, model, is_dropped):
    rule, later = "Keep invoices only in Mongo.", "Invoices are kept in Postgres."
    home.run("remember", "--type", "preference", rule)
    stage(home, model, DECIDED, memory(later, "keep invoices"), date="2099-01-01")
    model.script("tidy", lambda request: {"retire": [{"id": id_of(request, rule), "by": id_of(request, later)}]})
    assert "Left 1" in home.run("tidy", "--yes").stdout and stored(home) == [rule]
    if is_dropped:
        next(path for path in home.data.glob("sessions/*/proposed/*") if "tidy-" not in str(path)).unlink()
    home.run("merge", "--yes")
    assert stored(home) == [rule if is_dropped else later]
