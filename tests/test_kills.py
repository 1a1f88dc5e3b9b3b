"""`kill -9` at each write of a command or a hook loses nothing, and repeating it does the work once."""

import json

from support.analysis import answer, id_shown, memory, stage
from support.faults import each_kill
from support.home import ROOT

from subconscious import settings
from subconscious.store import mailbox

LINT = "Run the linter first."
RUN_SCRIPT = "import runpy; runpy.run_path(sys.argv.pop(1), run_name='__main__')"


def push(session):
    call = {"tool_name": "Bash", "tool_input": {"command": "git push"}, "hook_event_name": "PreToolUse"}
    return json.dumps(
        {"session_id": session.id, "transcript_path": str(session.transcript), "cwd": str(session.cwd), **call}
    )


def is_held(session):
    return LINT in session.home.hook("hold", push(session)).stdout


def test_storing_a_hold(home):
    session, arguments = home.session(), ("remember", "--before", "git push", LINT)
    for _ in each_kill(home, *arguments):
        home.run("index")
        assert is_held(home.session()) == bool(home.json("memories"))
        home.run(*arguments)
        assert is_held(session) and len(home.json("memories")) == 1


def test_a_hold_never_stops_the_retry_and_comes_again_in_the_next_turn(home):
    home.run("remember", "--before", "git push", LINT)
    session = home.session()
    for said in each_kill(home, ROOT / "hooks/hold.py", "claude", code=RUN_SCRIPT, input=push(session)):
        assert [LINT in said, is_held(session), is_held(session)].count(True) <= 1
        session.prompt("and now the docs")
        assert is_held(session)


def test_a_letter_is_the_old_or_the_new_one_and_the_next_arrives(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home.path))
    box = mailbox.Mailbox(settings.load(), "project/session")
    box.post(mailbox.Note("note", "old"), started=1)
    post = """
from subconscious import settings
from subconscious.store import mailbox
mailbox.Mailbox(settings.load(), "project/session").post(mailbox.Note("note", "new"), started=2)
"""
    for _ in each_kill(home, code=post):
        assert box.take(mailbox.Note).text in ("old", "new") and not box.has_mail()
        assert box.post(mailbox.Note("note", "next"), started=3) and box.take(mailbox.Note).text == "next"


def test_a_telling_counts_once(home, model):
    rule = memory("Make a new branch for the work.", "make a new branch", type="preference")
    stage(home, model, "Fix the checkout total. And make a new branch for the work first.", rule)
    home.run("merge")

    def again(request):
        return answer() | {"again": [{"id": id_shown(request, rule["text"]), "quote": "Make a new branch"}]}

    session = home.session("You are on main! Make a new branch for the work.", "Understood.", date="2026-06-02")
    model.script("analyze", *[again] * 200)
    home.run("index")
    analyse = """
import runpy
from subconscious import background
from subconscious.cli.main import main
def in_this_process(module, *arguments, **options):
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__")
background.start = in_this_process
main()
"""
    for _ in each_kill(home, "analyze", session.id, code=analyse):
        home.run("analyze", session.id)
        home.session().start()  # It resumes what was queued.
        assert [item["told"] for item in home.json("memories")] == [2]


def test_retiring_a_turn(home):
    said = "never deploy the kiosk uploader on a Friday, it always stalls"
    home.session("fix the footer of the kiosk page", "Done.", said, "Understood.")
    home.run("index")
    name = home.json("search", "Friday")[0]["id"]
    assert "Friday" in home.session().start()
    for _ in each_kill(home, "retire", name):
        home.run("retire", name)
        assert "Friday" not in home.session().start() and home.search("footer")


def test_promoting(home):
    (notes := home.project() / "AGENTS.md").write_text(old := "# Ours\n\nKeep this.\n")
    home.run("remember", LINT)
    arguments = ("promote", "--yes", home.json("memories")[0]["id"])
    new = f"{old}\n## Notes for agents\n\n- {LINT}\n"
    for _ in each_kill(home, *arguments):
        assert notes.read_text() in (old, new)
        home.run(*arguments)
        assert notes.read_text() == new and home.json("memories")[0]["promoted"]
        assert sorted(path.name for path in home.project().iterdir()) == [".git", "AGENTS.md"]
