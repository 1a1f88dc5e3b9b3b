"""merge, remember and memories, and memory files as people edit them."""

import itertools
import json
import shutil
from pathlib import Path

from support.analysis import DECIDED, POSTGRES, answer, id_shown, killed_at, memory, on_terminal, stage, states, stored
from support.calls import talking

REVERSED = "Change of plan: the invoices move from Postgres to Cockroach."
COCKROACH = memory("Invoices are kept in Cockroach.", "move from Postgres to Cockroach")


def reversal(request, **fields):
    return answer(COCKROACH | fields | {"supersedes": [id_shown(request, POSTGRES["text"])]})


def test_a_superseded_memory_is_disputed_then_never_recalled_or_revived(home, model):
    first = stage(home, model, DECIDED, POSTGRES | {"type": "preference"})
    home.run("merge")
    [old] = home.json("memories")
    stage(home, model, REVERSED, reversal, date="2026-06-02")
    assert "disputed" in home.session().start()
    assert f"supersedes {old['id']}: {old['text']}" in home.run("merge").stdout
    assert stored(home) == [COCKROACH["text"]] and Path(old["path"]).exists()
    assert old["text"] not in "".join(home.search("invoices kept in Postgres")) + home.session().start()
    model.script("analyze", answer(POSTGRES))
    home.run("reprocess", first.id)
    home.settle()
    home.run("merge")
    assert stored(home) == [COCKROACH["text"]] and len(stored(home, "--superseded")) == 2


def test_a_waiting_note_goes_when_a_merge_supersedes_a_memory(home, model):
    stage(home, model, DECIDED, POSTGRES)
    home.run("merge")
    stage(home, model, REVERSED, reversal, date="2026-06-02")
    model.script("generate", {"action": "note", "note": "The quokka is in Postgres.", "sources": [1]})
    (session := talking(home)).stop()
    assert "waits for the prompt" in home.log()
    home.run("merge")
    assert "quokka" not in session.prompt("k")


def test_a_decision_reversed_before_its_merge_is_superseded_in_either_order(home, model):
    stage(home, model, DECIDED, POSTGRES)
    later = stage(home, model, REVERSED, reversal, date="2026-06-02")
    shutil.copytree(home.data, home.path / "copy")
    home.run("merge")
    assert stored(home) == [COCKROACH["text"]]
    home.set(home=str(home.path / "copy"))
    home.run("merge", later.id)
    home.run("merge")
    assert stored(home) == [COCKROACH["text"]] and len(stored(home, "--superseded")) == 2


def test_repeats_are_dropped_within_and_between_sessions(home, model):
    home.run("remember", "Mongo loses writes")
    again = POSTGRES | {"text": "The invoices are kept in postgres"}
    stage(home, model, DECIDED, POSTGRES, again, memory("Mongo loses writes.", "Mongo lost writes"))
    stage(home, model, DECIDED + " Really.", again)
    assert "Added 1 memory" in home.run("merge").stdout
    assert stored(home) == [POSTGRES["text"], "Mongo loses writes"]


def test_on_a_terminal_items_can_be_dropped(home, model):
    stage(home, model, DECIDED, *(memory(f"Fact {n}.", "keep invoices") for n in range(1, 6)))
    assert on_terminal(home, "\x04", "merge").returncode == 1 and states(home) == ["ready"]
    assert "from 1 to 5" in on_terminal(home, "9\n1, 3-4\nn\n", "merge").stdout
    assert stored(home) == ["Fact 2.", "Fact 5."]
    stage(home, model, REVERSED, COCKROACH)
    assert "without this review" not in on_terminal(home, "\n", "merge").stdout and len(stored(home)) == 3


def test_on_a_terminal_an_item_can_be_edited_and_auto_merge_is_offered(home, model):
    stage(home, model, DECIDED, POSTGRES | {"when": ["db/*.sql"]})
    editor = home.path / "my editor"
    editor.write_text(
        'if grep -q "^type: \\[" "$1"; then\n'
        '  sed -i "s/^type: .*/type: todo/; s/global: false/global: true/; s/kept in/moving to/" "$1"\n'
        'else sed -i "s/^type: .*/type: [/" "$1"; fi'
    )
    home.env["EDITOR"] = f"sh '{editor}'"
    shown = on_terminal(home, "?1\ne1\n\ne 1\n\ny\n", "merge").stdout
    steps = [
        "[decision, this project]",
        "quote: keep invoices",
        "db/*.sql",
        "can't be read",
        "[todo, global",
    ]
    assert sorted(steps, key=shown.index) == steps
    assert stored(home, cwd=home.project("other")) == ["Invoices are moving to Postgres."]
    stage(home, model, REVERSED, COCKROACH)
    assert COCKROACH["text"] in stored(home)


def test_an_edit_cannot_make_one_project_supersede_a_global_memory(home, model):
    home.run("remember", "--global", POSTGRES["text"])
    stage(home, model, REVERSED + " In all my projects.", lambda request: reversal(request, **{"global": True}))
    [proposal] = home.data.glob("sessions/*/proposed/*.md")
    assert "supersedes" in proposal.read_text()
    proposal.write_text(proposal.read_text().replace("global: true", "global: false"))
    home.run("merge")
    assert stored(home) == [COCKROACH["text"], POSTGRES["text"]]


def test_a_merge_killed_at_any_step_is_just_repeated(home, model):
    home.run("remember", POSTGRES["text"])
    stage(home, model, REVERSED, reversal)
    shutil.copytree(home.data, saved := home.path / "saved")
    for step in itertools.count(1):
        if not killed_at(step, home, "merge"):
            break
        home.run("merge")
        assert stored(home) == [COCKROACH["text"]] and len(list(home.data.glob("memories/*.md"))) == 2
        assert not list(home.data.glob("sessions/*"))
        assert json.loads((home.data / "state/staging.json").read_text()) == {"waiting": 0, "disputed": []}
        shutil.rmtree(home.data)
        shutil.copytree(saved, home.data)
    assert step > 5


def test_a_broken_proposal_holds_up_only_its_own_session(home, model):
    stage(home, model, DECIDED, POSTGRES)
    [broken] = home.data.glob("sessions/*/proposed/*.md")
    stage(home, model, REVERSED, COCKROACH)
    broken.write_text("---\ntype: [\n---\ntext")
    done = home.run("merge", check=False)
    assert done.returncode == 1 and str(broken) in done.stderr
    assert stored(home) == [COCKROACH["text"]] and states(home) == ["ready", "merged"]


def test_recall_gives_a_memory_instead_of_the_turn_that_it_came_from(home, model):
    fact = memory("The quokka gateway rejects walrus payloads.", "quokka gateway rejects")
    stage(home, model, "Mind you, the quokka gateway rejects walrus payloads, I swear.", fact)
    home.run("merge")
    context = home.session().prompt("why does the quokka gateway reject walrus payloads?")
    assert fact["text"] in context and "I swear" not in context


def test_the_briefing_is_bounded_and_its_preferences_come_again_after_a_compaction(home, model):
    kinds = ["preference"] * 9 + ["todo"] * 9
    found = [memory(f"Item {n} is " + "long " * 150, "keep invoices", type=kind) for n, kind in enumerate(kinds)]
    stage(home, model, DECIDED, *found)
    home.run("merge")
    session = home.session()
    briefing = session.start()
    assert len(briefing) <= 4000 and all(part in briefing for part in ("was settled", "preferences", " more"))
    assert "Item " in session.start("compact")


def test_remember_and_its_filters(home):
    home.run("remember", "--global", "--type", "preference", "Write tools in C++")
    home.run("remember", "--type", "todo", "Write tools in C#")
    home.run("remember", "Why: the build is slow on Mondays")
    assert "Already" in home.run("remember", "write tools in C++.").stdout
    assert stored(home, cwd=home.project("other")) == stored(home, "--global") == ["Write tools in C++"]
    assert stored(home, "--type", "todos") == ["Write tools in C#"] and "C#" in home.run("guidance").stdout
    assert stored(home, "MONDAYS") == ["Why: the build is slow on Mondays"]
    for bad in (["  "], ["--type", "../x", "text"], ["x" * 5000], ["\x07"]):
        assert home.run("remember", *bad, check=False).returncode == 1
    assert len(stored(home)) == 3


def test_edited_handwritten_and_broken_files(home):
    home.run("remember", "Deploys go through the walrus gateway.")
    path = Path(home.json("memories")[0]["path"])
    path.write_text(path.read_text().replace("walrus", "ocelot"))
    (path.parent / "plain.md").write_text("Indent makefiles with narwhal tabs.\n")
    (path.parent / "local.md").write_text("---\nproject: ~/code/app\n---\nStaging sleeps in the quokka region.")
    (path.parent / "README.md").write_text("# My memories")
    (path.parent / "broken.md").write_text("---\ntype: [\n---\ntext")
    assert home.search("deploys gateway") == ["Deploys go through the ocelot gateway."]
    assert home.search("quokka") and "broken.md" in home.log() and len(stored(home)) == 3
    assert stored(home, cwd=home.project("other")) == ["Indent makefiles with narwhal tabs."]
    path.unlink()
    assert not home.search("deploys gateway")


def test_auto_merge_lets_no_fact_retire_a_rule_unseen(home, model):
    home.set(analysis_auto_merge=True)
    home.run("remember", "--type", "preference", POSTGRES["text"])
    stage(home, model, REVERSED, reversal)
    assert stored(home) == [POSTGRES["text"]]
    home.run("merge", "--yes")
    assert stored(home) == [COCKROACH["text"]]


def test_the_review_names_what_a_proposal_supersedes_through_another(home, model):
    home.run("remember", POSTGRES["text"])
    stage(home, model, REVERSED, reversal)
    last = memory("Invoices are kept in Spanner.", "move on to Spanner")
    said = "Another change of plan: the invoices leave Cockroach and move on to Spanner."
    stage(home, model, said, lambda request: answer(last | {"supersedes": [id_shown(request, COCKROACH["text"])]}))
    assert POSTGRES["text"] in home.run("merge", "--yes").stdout and stored(home) == [last["text"]]
