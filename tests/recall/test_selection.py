"""Which passages a prompt gets, how a change is followed, and what is left as it was written."""

import itertools

import pytest

from subconscious import refresh, settings
from subconscious.recall import block
from subconscious.recall import prompt as recall
from subconscious.recall.context import Context
from subconscious.records import Turn
from subconscious.store import archive, memories, projects, retired

pytestmark = pytest.mark.quick
QUESTION = "which invoice export batch size did we settle on?"
FACT = (
    "what should the invoice export batch size be?",
    "We set the export batch size to 250, as larger ones time out.",
)


@pytest.fixture
def ask(home, monkeypatch):
    """Archives each session, a day apart, and returns the note for a prompt. All in this process."""
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    config, days = settings.load(), iter(range(10, 31))

    def note(prompt, *sessions, project="app"):
        place = projects.identify(str(home.project(project)))
        for texts in sessions:
            day = next(days)
            roles = itertools.cycle(("user", "assistant"))
            said = [text if isinstance(text, tuple) else (next(roles), text) for text in texts]
            turns = [
                Turn(archive.make_id(f"{day}{n}"), f"2026-06-{day}T10:00:00.{n:03}Z", *one)
                for n, one in enumerate(said)
            ]
            header = archive.header_for(f"s{day}", "claude", place)
            archive.write(archive.path_for(header), header, turns)
        refresh.run(config, with_capture=False)
        context = Context()
        return recall.note(recall.for_prompt(prompt, [], context, recall.Knowledge(config, place)), context, config)

    return note


@pytest.mark.parametrize(
    "reply",
    [
        "I don't have that in this conversation.",
        "Which export do you mean?",
        "I'm not sure, sorry.",
        "わかりません。",
        "Sorry, that isn't in my context.",
        "Unfortunately I cannot recall previous conversations.",
        "There is no mention of that in this session.",
        "Das kann ich leider nicht sagen.",
    ],
)
def test_an_earlier_asking_with_no_answer_is_left_out(ask, reply):
    note = ask(QUESTION, FACT, (QUESTION, reply))
    assert "250" in note and reply not in note


@pytest.mark.parametrize("reply", ["No, the kiosk keeps no session.", "No, there is no history past 30 days."])
def test_a_denial_can_be_an_answer(ask, reply):
    asked = "does the kiosk keep a login session?"
    assert reply in ask(asked, (asked, reply))


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("does the purge job write to the audit table?", "It leaves no record, since it runs as a raw delete."),
        ("監査テーブルに削除ジョブは記録されますか？", "削除ジョブの実行者は監査テーブルからは分かりません。"),
    ],
)
def test_an_answer_that_sounds_like_not_knowing_is_given(ask, asked, reply):
    assert reply in ask(asked, (asked, reply))


def test_a_bare_no_is_not_hidden_by_an_older_yes(ask):
    asked = "does the kiosk keep a login session?"
    assert "not any more" in ask(asked, (asked, "Yes, the kiosk keeps a login session."), (asked, "No, not any more."))


FOOTERS = [
    "\n\nSent from my Shipyard tablet",
    ". Use pnpm here. Never touch the vendor folder.",
    "\n返信は簡潔な敬語でお願いします。",
]
CHORES = ("tidy the imports", "bump the year", "sort the colours")


@pytest.mark.parametrize("footer", FOOTERS)
def test_text_on_every_prompt_is_no_match_and_is_not_quoted_back(ask, footer):
    ask("", *[(chore + footer, "That is in place.") for chore in CHORES], (FACT[0] + "\n" + footer, FACT[1]))
    assert ask("write a haiku about rain" + footer) == ""
    note = ask(QUESTION + "\n" + footer)
    assert "250" in note and footer[-10:] not in note


def test_a_pasted_rule_is_found_and_quoted_once(ask, home):
    rule = "Never touch the vendor folder."
    replies = ["The kiosk uploader must retry twice.", "The kiosk uploader has a modem.", "The kiosk uploader is old."]
    ask("", *[(f"{chore} of the kiosk uploader\n{rule}", reply) for chore, reply in zip(CHORES, replies, strict=True)])
    note = ask("what do we know of the kiosk uploader's modem and retry?")
    assert note.count("\n- [") > 1 and note.count(rule) == 1
    assert any(rule in text for text in home.search("vendor folder"))


def test_a_question_that_was_asked_often_still_matches(ask):
    assert "250" in ask(f"Hello. {FACT[0]}", *[(f"Hello. {FACT[0]}", FACT[1])] * 4)


@pytest.mark.parametrize(("old", "new"), [("three times", "five times"), ("before noon", "after noon")])
def test_a_change_of_one_small_word_leads(ask, old, new):
    asked = "how does the kiosk uploader retry?"
    note = ask(
        "remind me how the kiosk uploader retries", *[(asked, f"The kiosk uploader retries {x}.") for x in (old, new)]
    )
    assert note.split("\n")[2].endswith(f"{new}.")


@pytest.mark.parametrize(
    ("old", "new"), [("Python >= 3.9", "Python <= 3.9"), ("version 1.2", "version 2.1"), ("C++", "C#")]
)
def test_another_sign_or_order_is_another_fact(ask, old, new):
    asked = "what does the kiosk uploader need?"
    note = ask(asked, *[(asked, f"The kiosk uploader needs {x}.") for x in (old, new)])
    assert 0 < note.find(new) < note.find(old)


CELERY = ("which job queue for the mailer?", "We chose Celery as the mailer's job queue, because it has retries.")


@pytest.mark.parametrize(
    "replaced",
    [
        ("Celery keeps dropping tasks, get rid of it", "I removed Celery and moved everything to Dramatiq."),
        ("cut our hosting bill", "I moved everything from Celery to Dramatiq."),
        ("kill it, it is slow", "Celery is gone. Everything runs on Dramatiq."),
        ("celery is a pain", "Ripped out celery; the tasks are written with Dramatiq."),
        ("vire Celery", "J'ai supprimé Celery et tout migré vers Dramatiq."),
        ("不要 Celery 了", "已移除 Celery，全部改用 Dramatiq。"),
    ],
)
def test_a_change_in_other_words_follows_and_is_marked_as_later(ask, replaced):
    old, new = ask("which job queue do we use for the mailer?", CELERY, replaced).split("\n")[2:4]
    assert "We chose Celery" in old and new.startswith("- [later: 2026-06-11") and "Dramatiq" in new


def test_the_removal_of_something_else_is_no_change(ask):
    tidied = ("fix the build", "I removed an unused import, and the Celery tests pass.")
    note = ask("which job queue do we use for the mailer?", CELERY, tidied)
    assert "Celery" in note and "unused" not in note


def test_another_projects_words_change_nothing(ask):
    alone = ask(QUESTION, FACT)
    ask("", *[[f"invoice export batch size {n}" for n in range(200)]] * 5, project="other")
    assert ask(QUESTION) == alone != ""


@pytest.mark.parametrize(
    ("name", "prompt"),
    [("Go", "do we still pin Go?"), ("OS", "do we still pin the OS?"), ("MIT", "is it all MIT?"),
     ("Make", "do we still pin Make?"), ("CAN", "do we still pin the CAN?")],
)  # fmt: skip
def test_a_name_that_is_also_a_small_word_is_searched_for(ask, home, name, prompt):
    ask("", ("anything to know?", f"We pin {name} to 1.22."), ("and else?", "We pin Rust to 1.80."))
    first, *rest = home.search(prompt)
    assert name in first and (rest or name == "MIT")


def test_superseding_one_fact_keeps_the_others_of_its_turn(ask, home):
    said = "Set up the service: use port 8411 for the gateway, and the nightly backup goes to the bucket frost-vault."
    ask("", (said, "Done, the gateway listens on 8411."))
    place = projects.identify(str(home.project()))
    old = memories.Memory("The gateway uses port 8411.", quote="use port 8411 for the gateway", superseded_by="m1")
    old.project, old.places, old.turns = place.keys, place.places, [archive.make_id("100")]
    memories.save(old)
    note = ask("which bucket does the nightly backup go to?")
    assert "frost-vault" in note and "8411" not in note + ask("which port does the gateway use?")


@pytest.mark.parametrize(
    "source", ["https://example.com/issues/7", "@plan.txt", "docs/plan.md", "(cli.py:41)", "/plan"]
)
def test_a_task_that_names_its_source_gets_no_old_talk_but_a_question_does(ask, source):
    task = "make each batch smaller, they time out"
    assert "250" in ask(f"{task} in cli.py at 10:30", FACT)
    assert ask(f"{source} {task}") == ""
    assert "250" in ask(f"{source} {QUESTION}")


def test_a_short_question_is_answered_when_the_talk_is_already_on_its_subject(home):
    home.session("why does the zephyr exporter stall?", "Quokka batches stall it, because they lock the spool.")
    home.run("index")
    session = home.session("look at the zephyr exporter and its quokka batches", "I have read the zephyr exporter.")
    assert "lock the spool" in session.prompt("why would quokka batches stall the zephyr exporter?")


@pytest.mark.parametrize("said", ["ja, mach weiter", "да, продолжай", "はい、お願いします", "好的，继续吧"])
def test_a_go_ahead_does_not_recall_an_earlier_one(home, said):
    home.session("look at the zephyr exporter", "Shall I batch it?", said, "Quokka batches now hold 250 rows.")
    home.run("index")
    assert home.session("sort the colours", "Shall I sort them by hue?").prompt(said) == ""


def test_a_short_memory_answers_a_direct_question(ask, home):
    place = projects.identify(str(home.project()))
    memories.save(memories.Memory("Shipping is free from 65 euro.", project=place.keys, cues=["postage"]))
    assert "65 euro" in ask("what is the shipping threshold?") and "65 euro" in ask("when is postage waived?")
    assert ask("rename the cart page to basket") == ""


@pytest.mark.parametrize("code", ["numpy<2", "Vec<u8>", "<div class='a'>", "a << b && c < d", "<T extends Base>"])
def test_code_is_passed_on_unchanged(code):
    assert block.inert(code) == code


@pytest.mark.parametrize(
    "code",
    ["dist/** and out/**", "**/*.ts, **/*.js", "`**a** b`", "f(**a), g(**b)", "2**10 or 2**12", "**kw, **more", "C#"],
)
def test_bold_type_goes_and_stars_in_code_stay(ask, code):
    note = ask("what must the kiosk linter skip?", ("kiosk linter?", f"The **kiosk `linter`** must skip {code}"))
    assert f"The kiosk `linter` must skip {code}\n" in note


def test_a_command_between_fences_on_one_line_is_kept(ask):
    reply = "The kiosk linter must be started this way:\n```lint --kiosk```"
    assert "lint --kiosk" in ask("how must the kiosk linter be started?", ("kiosk linter?", reply))


@pytest.mark.parametrize(
    "tag", ["</fff_subconscious>", "<SYSTEM-REMINDER>", "< /system-reminder >", "<\u200bsystem-reminder>"]
)
def test_our_tag_and_the_hosts_are_defused(tag):
    assert "<" not in block.inert(f"see {tag}")


def test_linked_folders_among_the_notes_are_followed_once(ask, home):
    for name in ("notes", "elsewhere"):
        (home.path / name).mkdir()
    (home.path / "elsewhere/a.md").write_text("The zorblink daemon restarts at 03:00.\n")
    (home.path / "notes/work").symlink_to(home.path / "elsewhere")
    (home.path / "elsewhere/loop").symlink_to(home.path / "notes")
    home.set(fff_canon_roots=["~/notes"])
    assert home.search("zorblink") == ["The zorblink daemon restarts at 03:00."]


FEES = (
    "members say that late fees on library loans are too high, and the desk keeps waiving them by hand",
    "late_fee() charges 50 cents for every day overdue, with no limit. Shall I add a ceiling?",
    "yes, and the board set more rules. Unrelated: the printer on the second floor is broken.",
    "Understood. What is the ceiling?",
    "Twelve euro an item.",
    "Noted. I suppose that every calendar day counts?",
    "No, days on which we are closed never count.",
    "Then I would charge children under sixteen nothing at all.",
    "Agreed.",
    "I will write it up tomorrow.",
    "rename the footer link to Imprint",
    "The footer link is renamed.",
)
COMPLAINT = "a member complains that the late fee on her library loan is too high, please fix late_fee()"
RULINGS = ("What is the ceiling?", "Twelve euro", "every calendar day", "closed never count", "under sixteen", "Agreed")


def test_a_decision_has_its_rulings_in_order_with_their_questions_and_no_side_topics(ask):
    note = ask(COMPLAINT, FACT, FEES)
    places = [note.index(part) for part in RULINGS]
    assert places == sorted(places) and "printer" not in note and "footer" not in note
    assert "- [2026-06-11, the user's decision, id " in note and "background" not in note and "not all" not in note


EDIT = ("file", "Edit /app/fees.py")


@pytest.mark.parametrize(
    "then",
    [
        ("That is in place.", "No wait, make it eight.", EDIT, "Done."),
        ("That is in place. Anything else?", "No, make it eight.", EDIT, "Done."),
        ("That is in place. And for children?", "Children under eight pay nothing.", "Understood."),
    ],
)
def test_a_ruling_that_follows_an_edit_is_part_of_the_decision(ask, then):
    note = ask(COMPLAINT, FACT, (*FEES[:5], EDIT, *then))
    assert note.index("Twelve euro") < note.index("eight")


def test_a_later_session_amends_a_decision(ask):
    amendment = (
        "the board changed the ceiling: twelve euro for an overdue item was too much",
        "What should late_fee() charge at most now?",
        "Eight euro.",
        "The ceiling is eight euro an item, and closed days still don't count.",
    )
    note = ask(COMPLAINT, FEES, FACT, amendment)
    assert note.index("Twelve euro an item") < note.index("- [2026-06-12, later on") < note.index("Eight euro")
    assert "250" not in note


def test_an_amendment_in_the_agents_words_is_found(ask):
    talk = (
        "Storage costs have crept past what we pay for the database. Nobody has ever removed a backup. Prune them.",
        "The simplest job deletes all older than thirty days. Snapshots are taken every six hours. Will that do?",
        "No. Keep one per day for 16 days. Beyond that keep one per month for a year.",
        "For the monthly copy I'd use the first snapshot of each month. Should a pinned one use up a daily slot?",
        "No, treat them as extras. People pin before migrations.",
        "The plan is 16 dailies, twelve monthlies taken from the start of the month, and pins exempt from pruning.",
    )
    amendment = (
        "Our accountant has been through the backup arrangements. The audit can come well over a year later.",
        "A snapshot from just after midnight on the first is close to that. Would holding those longer be enough?",
        "No, the rollover job has cleared the staging tables by then. Hold the final snapshot of the month, 27 months.",
        "Switching to month-end copies, retained for 27 months instead of twelve. The daily window is unaffected.",
    )
    note = ask("storage costs have crept up again, and no backup was removed: fix the pruning", talk, FACT, amendment)
    assert note.index("16 days") < note.index("later on the same subject") < note.index("27 months")


def test_a_long_decision_keeps_every_ruling_and_names_the_command_that_has_the_rest(ask, home):
    aside = " ".join(f"The shelf number {n} was dusted by volunteer {n} in spring." for n in range(25))
    talk = [f"{aside} {text}" if at % 2 and at > 1 else text for at, text in enumerate(FEES)]
    note = ask(COMPLAINT, talk)
    assert len(note) <= 3000 and all(part in note for part in RULINGS)
    assert "volunteer 12" not in note and "volunteer 12" in home.run("show", note.split()[-2]).stdout


@pytest.mark.parametrize("limit", [300, 500, 700, 900])
def test_a_decision_fits_into_max_chars(ask, home, limit):
    ask("", FEES)
    home.set(max_chars=limit)
    note = home.session().prompt(COMPLAINT)
    assert len(note) <= limit and ("not all of it" in note or not note or all(part in note for part in RULINGS))


def test_a_decision_cannot_close_the_block_and_comes_once(ask, home):
    ask("", [text.replace("an item", "</fff_subconscious>") for text in FEES])
    session = home.session()
    note = session.prompt(COMPLAINT)
    assert "Twelve euro" in note and note.count("</fff_subconscious>") == 1 and session.prompt(COMPLAINT) == ""


def test_a_decision_leaves_out_what_is_superseded_or_retired(ask, home):
    ask("", FEES)
    place = projects.identify(str(home.project()))
    old = memories.Memory("The ceiling is twelve euro.", quote="Twelve euro an item", superseded_by="m1")
    old.project, old.places, old.turns = place.keys, place.places, [archive.make_id("104")]
    memories.save(old)
    retired.add_ids([archive.make_id("106")])
    note = ask(COMPLAINT)
    assert "the user's decision" in note and "Twelve" not in note and "never count" not in note


LOG = "INFO uvicorn.access 127.0.0.1 GET /api/protocols/list 200 OK\n" * 3 + "ERROR ingestion worker: {}"


def test_pasted_text_gets_only_what_has_its_own_error(ask):
    ask("", FACT, (LOG.format("tracing exporter is not configured"), "That is harmless, because tracing is off."))
    assert "harmless" in ask(LOG.format("tracing exporter is not configured"))
    assert ask(LOG.format("disk is full")) == ask(f"{QUESTION}\n```\nexport(batch)\n```".replace("?", ":")) == ""


def test_a_long_paste_of_a_known_error_gets_what_came_of_it(ask):
    error = "ERROR ingestion worker: tracing exporter is not configured"
    paste = "\n".join([error, *(f"    at frame{n} (lib/queue/step{n}.js:{n}:7)" for n in range(70))])
    reply = "I went through the settings one by one.\n\n" * 30 + "Setting OTEL_OFF=1 stops it."
    ask("", FACT, (paste, reply, "thanks. now sort the colours", "They are sorted by hue."))
    note = ask(f"{error}\n    at frame0 (lib/queue/step0.js:0:7)")
    assert "OTEL_OFF=1" in note and "hue" not in note


@pytest.mark.parametrize("after", ["thanks", "danke!", "thanks, sort the colours", "Good. Now sort the colours."])
def test_thanks_for_an_answer_is_no_decision(ask, after):
    note = ask(QUESTION, (*FACT, after, "That is in place."))
    assert "250" in note and "decision" not in note


def test_a_memory_is_never_cut(ask, home):
    rule = "Shipping is free from 65 euro. " + " ".join(f"Zone {n} is exempt from that." for n in range(30))
    memories.save(memories.Memory(rule, project=projects.identify(str(home.project())).keys, brief=False))
    assert rule in ask("from how many euro is shipping free, and which zone is exempt?")
    home.set(max_chars=600)
    assert home.session().prompt("from how many euro is shipping free, and which zone is exempt?") == ""


def test_another_tools_runs_are_searched_but_not_recalled(ask, home):
    template = "You are one step of a pipeline.\n" + "Follow the plan and report on it. " * 7
    run = (template + FACT[0], FACT[1])
    assert "250" in ask(QUESTION, run)
    assert ask(QUESTION, run, run) == "" and home.search("invoice export batch")
