"""Which transcripts are looked at."""

import json

from support.transcripts import agent, archived, claude_rows, lines, pi_rows, put, user

from subconscious.capture import transcripts
from subconscious.store import archive, sessions


def test_after_a_reply_only_that_session_and_its_subagents_are_read(history):
    history.capture()
    history.claude([user("elsewhere")], "other")
    mine = history.claude([user("mine")])
    history.claude([agent("helped", isSidechain=True, agentId="a", uuid="s")], name="one/subagents/agent-a.jsonl")
    done = history.capture(only=mine)
    assert sorted(archived(history.data)) == ["subagent: helped", "user: mine"]
    assert sorted(done.changed) == archive.paths()


def test_even_then_a_fork_does_not_bring_in_a_session_that_ran_switched_off(history):
    history.capture()
    history.claude([user("my salary")], "off")
    sessions.skip("off")
    rows = [row | {"sessionId": "fork"} for row in claude_rows([user("my salary"), user("go on")], "off")]
    history.capture(only=put(history, "fork.jsonl", lines(rows)))
    assert archived(history.data) == ["user: go on"]


def test_transcripts_in_an_unknown_format_are_named_each_time(history):
    (root := history.path / "chats").mkdir()
    history.set(fff_transcripts_root=["~/chats"])
    (root / "a.jsonl").write_bytes(lines([{"speaker": "me", "words": "hello"}]))
    (root / "b.json").write_text('{"messages": []}')
    put(history, "new.jsonl", lines([{"role": "user", "content": "hello"}]))
    put(history, "titles.jsonl", lines([{"type": "summary", "summary": "A title"}]))
    for problems in (history.capture().problems, history.capture().problems, transcripts.problems()):
        assert sorted(problem.split()[0].rpartition("/")[2] for problem in problems) == [
            "a.jsonl",
            "b.json",
            "new.jsonl",
        ]


def test_pis_session_dir_is_followed(history):
    history.pi([user("from before")])
    (history.path / ".pi/agent/settings.json").write_text(json.dumps({"sessionDir": "~/moved"}))
    (history.path / "moved").mkdir()
    (history.path / "moved/two.jsonl").write_bytes(lines(pi_rows([user("since")], "two")))
    assert history.turns() == ["user: from before", "user: since"]
