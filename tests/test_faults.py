import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import work
from support.checkout import payload
from support.faults import COMMAND, FACT, PROMPT, after_each_interruption, in_mount_namespace
from support.home import ROOT, SAMPLES, wait_for
from support.transcripts import archived, claude_command, claude_row, extend, lines, put

from subconscious import log, refresh, settings
from subconscious.hosts import transcript

SAID = [f"user: {FACT[0]}", f"assistant: {FACT[1]}"]


def index_folder(home):
    (folder,) = home.cache.glob("index-*/*/search")
    return folder


def numbered(home, sessions, words=0):
    """Sessions that each hold one `walrus`."""
    for number in range(sessions):
        home.session(f"question {number}", " ".join(f"w{number}x{n}" for n in range(words)) + f"\n\nwalrus {number}")


@pytest.mark.parametrize(("fault", "first"), [("kill", True), ("kill", False), ("wipe", False)])
def test_kill_9_or_a_deleted_cache_at_every_write_loses_and_doubles_nothing(home, fault, first):
    grown, rewritten = home.session("one", "two"), home.session("three", "four")
    if not first:
        home.run("index")
    grown.add("five", "six")
    rewritten.transcript.write_text("\n" + rewritten.transcript.read_text())
    rewritten.add("seven", "eight")
    home.session("nine", "ten")
    words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    outcomes = after_each_interruption(home, fault)
    assert [outcome for outcome in outcomes if outcome[:2] != [sorted(words), sorted(words[1::2])]] == []


def test_kill_9_at_every_write_leaves_the_briefing_fixes_triggers_and_holds_whole(home):
    work.store(home, "first", work.SOLVED)
    home.run("remember", "--when", "gh pr create", "PR titles are in English.")
    home.run("index")
    (memory,) = home.data.glob("memories/*.md")
    memory.write_text(memory.read_text().replace("English", "Welsh").replace("---\n", "---\nbefore: [git push]\n", 1))
    work.store(home, "second", work.SOLVED)
    home.session(
        "add gift wrapping to the checkout page",
        "The price line is in. Still to do: the checkbox on mobile.",
        date="2026-07-01",
    )
    *interrupted, whole = after_each_interruption(home, "kill")
    briefing, fix, fired, held = whole[2]
    assert all(words in briefing for words in ("Welsh", "checkbox on mobile", work.LEGACY))
    assert "worked 2 times" in fix and fired == held == [memory.stem]
    assert [outcome for outcome in interrupted if outcome != whole] == []


def test_kill_9_of_a_parallel_run_leaves_no_worker_and_no_lock(home):
    for number in range(6):
        home.session("run it", {"role": "assistant", "text": f"walrus {number}"})
        rows = [row for call in range(0, 4000, 2) for row in claude_command(call, f"make {number}", "ok\n" * 300)]
        extend(
            home.session(id=f"{number:08}-bulk").transcript, lines(row | {"sessionId": f"b{number}"} for row in rows)
        )
    running = subprocess.Popen([*COMMAND, "index"], env=home.env, stdout=subprocess.DEVNULL)
    wait_for(lambda: len(home.processes()) > 1 or running.poll() is not None)
    running.kill()
    running.wait()
    wait_for(lambda: not home.processes())
    home.run("index")
    assert len(home.search("walrus")) == 6 and len(archived(home.data)) == 6 * 2002


@pytest.mark.parametrize("limit", [0, 30_000, 100_000], ids=["nothing fits", "torn append", "index too large"])
def test_writes_that_fail_are_explained_and_lose_nothing(home, limit):
    session = home.session(*FACT)
    home.run("index")
    session.add("more", " ".join(f"word{number}" for number in range(9000)) + " walrus")
    numbered(home, 3, words=9000)
    done = subprocess.run(
        [*COMMAND, "index"], env=home.env, capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )  # fmt: skip
    assert done.returncode == 1 and "Traceback" not in done.stderr and ".subconscious" in done.stderr, done.stderr
    home.run("index")
    assert archived(home.data)[:2] == SAID and len(archived(home.data)) == 10 and len(home.search("walrus")) == 4


@pytest.mark.parametrize("kilobytes", [64, 520])
def test_a_full_disk_is_explained_and_loses_nothing(home, kilobytes):
    numbered(home, 5, words=9000)
    home.set(home=str(home.path / "disk"))
    script = f"""
        mkdir ~/disk; mount -t tmpfs -o size=20m none ~/disk
        export FFF_SUBCONSCIOUS_CACHE_DIR=~/disk/cache; mkdir -m 700 ~/disk/cache
        mkdir -m 700 ~/disk/cache/secret-rules
        mount --bind ~/.subconscious/cache/secret-rules ~/disk/cache/secret-rules
        mount --options-mode ignore -o remount,size={kilobytes}k ~/disk
        if sub index; then exit 1; fi
        mount --options-mode ignore -o remount,size=20m ~/disk
        sub index >&2; sub search --json walrus
    """
    done = in_mount_namespace(home, script)
    message = " ".join(done.stderr.split())
    assert "space" in message and "/disk" in message
    assert len(json.loads(done.stdout)) == 5


def test_a_read_only_home_lets_prompts_through_and_index_says_why_it_cannot_run(home):
    home.session(*FACT).stop()
    session = home.session("a question", "about the walrus")
    hook = shlex.join([sys.executable, "-I", str(ROOT / "hooks/inject.py"), "claude"])
    script = f"""
        mount --bind ~ ~; mount -o remount,bind,ro ~
        echo {shlex.quote(payload(home, prompt=PROMPT))} | {hook}
        if sub index; then exit 1; fi
    """
    done = in_mount_namespace(home, script)
    assert "Read-only file system" in " ".join(done.stderr.split())
    session.stop()
    assert home.search("walrus") and home.search("kiosk")


def overwrite(pattern, change):
    """Damage that leaves each file's time alone, as a failing disk would."""

    def damage(folder):
        for path in folder.glob(pattern):
            before = path.stat()
            path.write_bytes(change(path.read_bytes()))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    return damage


DAMAGE = {
    "garbled meta": overwrite("meta.json", lambda data: b"x" * len(data)),
    "zeroed store": overwrite("*.store", lambda data: bytes(len(data) // 2) + data[len(data) // 2 :]),
    "cut terms": overwrite("*.term", lambda data: data[:20]),
    "emptied": lambda folder: [path.unlink() for path in folder.iterdir()],
    "older format": lambda folder: folder.parents[1].rename(folder.parents[2] / "index-0-00000000"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_prompt_that_meets_a_damaged_index_goes_through_and_starts_the_rebuild(home, damage):
    old = home.session(*FACT)
    home.run("index")
    old.transcript.unlink()
    DAMAGE[damage](index_folder(home))
    session = home.session()
    assert session.prompt(PROMPT) == ""
    home.settle()
    assert "idle sockets" in session.prompt(PROMPT)


@pytest.mark.parametrize("damage", ["garbled meta", "zeroed store"])
def test_commands_mend_a_damaged_index(home, damage):
    session = home.session(*FACT)
    home.run("index")
    DAMAGE[damage](index_folder(home))
    session.add("and the walrus?", "It is fine.")
    home.run("index")
    assert home.search("kiosk") and home.search("walrus")


def test_damaged_bookkeeping_only_costs_a_second_reading(home):
    session = home.session(*FACT)
    home.run("index")
    (home.data / "state/capture.db").write_bytes(b"junk" * 1000)
    (index_folder(home).parents[1] / "sources.db").write_text("junk" * 1000)
    (path,) = home.data.glob("archive/*/*")
    path.write_text("damaged\n" + path.read_text().partition("\n")[2])
    session.transcript.write_text("")
    session.add("and the walrus?").stop()
    assert archived(home.data) == [*SAID, "user: and the walrus?"] and home.search("kiosk")


def test_twenty_sessions_at_once(home):
    home.expect_failure("gave up")
    home.run("remember", "--before", "git push", "Run the linter first.")
    sessions = [home.session(f"question {number}", f"walrus {number}") for number in range(20)]
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}}

    def live(session):
        session.hook("start", source="startup")
        session.prompt(PROMPT)
        for hook in ("hold", "hold", "tool"):
            session.hook(hook, **push)
        home.run("remember", f"Ticket {session.id} is about the quokka.")
        session.add("and then?", "narwhal").hook("generate")
        session.hook("analyze", reason="other")

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(live, sessions))
    wait_for(lambda: not home.processes(), 300)
    assert len(archived(home.data)) == 80
    assert len(home.search("walrus", "--limit", "99")) == len(home.search("quokka", "--limit", "99")) == 20
    held = [line.split()[3] for line in home.log().splitlines() if "held a command once" in line]
    missed = {line.split()[3] for line in home.log().splitlines() if "gave up" in line}
    assert len(held) == len(set(held)) and (missed or len(held) == 20)
    assert [line for line in home.log().splitlines() if "failed" in line and "gave up" not in line] == []


def test_a_truncated_or_rewritten_transcript_loses_nothing(home):
    first, second, third = (claude_row(n, "user", text) for n, text in enumerate(["alpha", "bravo", "delta"]))
    padding = [{"type": "progress", "data": "x" * 5000, "sessionId": "one", "cwd": "/work/app"}]
    path = put(home, "t.jsonl", lines([*padding, first, *padding]))
    for rows in ([*padding, second, *padding], [], [third], [claude_row(7, "user", "omega " * 30), first]):
        home.run("index")
        path.write_bytes(lines(rows))
    home.run("index")
    assert [turn.split()[1] for turn in archived(home.data)] == ["alpha", "bravo", "delta", "omega"]


def test_a_50_mb_message_is_kept_whole_and_a_longer_line_does_not_hide_the_next(home):
    paste = "look at this walrus\n" + "a line of some log\n" * 2_500_000 + "is it a narwhal?"
    path = put(home, "t.jsonl", lines([claude_row(1, "user", paste, cwd=home.project())]))
    extend(path, lines(claude_command(2, "dump", "x" * 50_000_000 + "\nerror: too much", failed=True)))
    extend(path, lines([claude_row(4, "user", "y" * transcript.MAX_LINE), claude_row(5, "assistant", FACT[1])]))
    home.run("index")
    pasted, *rest = archived(home.data)
    assert len(pasted) == len("user: " + paste)
    assert rest == ["ran: dump", "error: error: too much", SAID[1]] and "left out 1 line" in home.log()
    assert home.search("walrus") and home.search("narwhal")


def test_a_clock_that_jumps_hides_no_turn_and_no_edit(home):
    session, note = home.session(), home.path / "note.md"
    home.set(fff_canon_roots=[str(note)])
    for number, (year, seconds) in enumerate([(2090, 4e9), (1999, 1), (2026, 1.78e9)]):
        extend(
            session.add().transcript,
            lines(
                [
                    claude_row(
                        number, "user", f"walrus {year}", cwd=session.cwd, timestamp=f"{year}-01-01T02:00:00+02:00"
                    )
                ]
            ),
        )
        note.write_text(f"narwhal {year}")
        for path in (session.transcript, note):
            os.utime(path, (seconds, seconds))
        home.run("index")
        assert home.search("narwhal") == [f"narwhal {year}"]
    assert sorted(hit["date"] for hit in home.json("search", "walrus")) == ["1999-01-01", "2026-01-01", "2090-01-01"]


def test_a_data_folder_from_a_newer_release_is_refused_and_left_alone(home):
    session = home.session(*FACT)
    (home.data / "format").write_text("2\n")
    home.expect_failure("newer release")
    done = home.run("index", check=False)
    assert done.returncode == 1 and "newer release" in " ".join(done.stderr.split())
    session.hook("start", source="startup")
    assert "newer release" in session.shown and session.prompt(PROMPT) == ""
    session.hook("generate")
    wait_for(lambda: not home.processes())
    assert not (home.data / "archive").exists() and (home.data / "format").read_text() == "2\n"


def test_one_synced_file_from_a_newer_release_is_named_and_left_alone(home):
    session = home.session(*FACT)
    home.run("index")
    (path,) = home.data.glob("archive/*/*")
    path.write_text(newer := path.read_text().replace('"format": 1', '"format": 2, "more": 1'))
    session.add("more")
    assert "newer release" in " ".join(home.run("index").stderr.split()) and path.read_text() == newer


def test_a_format_1_data_folder_always_opens(home):
    """The sample is frozen. If this fails, write a migration; don't change the sample."""
    shutil.copytree(SAMPLES / "format-1", home.data, dirs_exist_ok=True)
    cwd = home.project(origin="https://example.com/acme/kiosk.git")
    assert home.run("index", cwd=cwd).stderr == ""
    assert "idle sockets" in home.session(cwd=cwd).prompt(PROMPT)
    assert "TimeoutError" in home.search("upload.py")[0]
    assert [memory["text"] for memory in home.json("memories")] == ["Deploy the kiosk only on Tuesdays."]
    (path,) = home.data.glob("archive/*/*")
    path.write_text(path.read_text() + "## 2026-06-02T00:00:00.000Z user 00000000000000aa\n  the purple narwhal plan\n")
    home.run("index")
    assert home.search("narwhal") == [], "the forget list still holds"


def test_500_turns_leave_no_process_and_a_bounded_cache_and_logs(home, monkeypatch):
    """To stay cheap, a few turns go through the real hooks, and the rest are archived in process, four at a time."""
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    config, session = settings.load(), home.session()
    monkeypatch.setattr(log, "LIMIT", 10_000)
    monkeypatch.setattr(log, "_folder", config.log_dir)
    for number in range(500):
        rows = [
            claude_row(2 * number + n, role, f"walrus {number}", session.id, session.cwd)
            for n, role in enumerate(("user", "assistant"))
        ]
        extend(session.add().transcript, lines(rows))
        if number % 4 == 3:
            refresh.run(config)
        elif number % 200 == 0:
            session.prompt(PROMPT)
            session.hook("critic")
            session.stop()
    session.end()
    wait_for(lambda: not home.processes())
    assert len(archived(home.data)) == 1000 and len(home.search("walrus", "--limit", "999")) == 500
    sizes = [path.stat().st_size for path in index_folder(home).iterdir()]
    assert len(sizes) < 150 and sum(sizes) < 1_000_000
    assert all((home.path / name).stat().st_size < 15_000 for name in log.NAMES)
