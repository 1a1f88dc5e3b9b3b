"""A wrapper app's block is known by its repetition. What the user keeps retyping is no such block."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious import refresh, settings
from subconscious.index import splitting, wrappers

TASKS = ("tidy the imports", "bump the year in the footer", "sort the colour names", "write a haiku about rain")
RULES = "You are working inside Shipyard, which runs many agents. Your workspace is {name}. Rename the branch first. "
RULES += "Never leave the folder /srv/{name}. Report to the user when you are done. Keep every answer short."
WRAPPED = {
    "tag": "<workspace_rules>\nWork only in /srv/{name}. Rename the branch first.\n</workspace_rules>\n\n{task}",
    "no tag": RULES + "\n\n{task}",
    "one line": RULES + " {task}",
    "after": "{task}\n\n" + RULES,
    "short, apart": "You are working inside Shipyard. Work only in /srv/{name}. Rename the branch first.\n\n{task}",
    "short, after": "{task}\n\nSent from Shipyard on a phone. The workspace is /srv/{name}. Keep it brief.",
    "short Chinese": "你正在船厂应用中运行，它会同时启动多个代理。请只在指定的文件夹中工作，并且先重命名分支。\n{task}",
    "both ends": '<ctx id="{name}">Be brief. Use tools.</ctx>\n{task}\n<note>Sent from a phone. No tables.</note>',
    "Japanese": "あなたは社内ツールの中で動いています。"
    + "作業は指定のフォルダの中だけで行ってください。" * 5
    + "\n{task}",
}


def stock_after(prompts, folder):
    marks = [{} for _ in prompts]
    for session, prompt in zip(marks, prompts, strict=True):
        wrappers.add_marks(session, prompt)
    wrappers.learn(str(folder), marks)
    return set(wrappers.learnt(str(folder)))


@pytest.mark.parametrize("form", WRAPPED)
def test_after_three_prompts_only_the_users_words_are_left(form, tmp_path):
    prompts = [
        WRAPPED[form].format(name=name, task=task)
        for name, task in zip(("oslo", "lima", "kyiv", "bern"), TASKS, strict=True)
    ]
    assert wrappers.strip(prompts[3], stock_after(prompts[:2], tmp_path)) == prompts[3]
    assert wrappers.strip(prompts[3], stock_after(prompts[:3], tmp_path)) == TASKS[3]


@pytest.mark.parametrize(
    "form",
    [
        "{task}, and look at every module of the shop while you are at it. Never use npm here. We use pnpm, always.",
        "No floats for money. Keep integer cents.\n{task}, and look at every module of the shop while you are at it.",
        "{task}\n\nNever use npm in this repository. We use pnpm, because the lockfile is frozen.",
        RULES.format(name="oslo"),
        "<log>{task} failed with an error that is different every time</log> why?",
    ],
    ids=["correction last", "correction first", "correction apart", "a favourite prompt", "the user's own tag"],
)
def test_what_the_user_repeats_stays(form, tmp_path):
    prompts = [form.format(task=task) for task in TASKS]
    stock = stock_after(prompts, tmp_path)
    assert [wrappers.strip(prompt, stock) for prompt in prompts] == prompts


@given(st.lists(st.sampled_from(["<a>", "</a>", "<", "One two. ", "\n", "。", "x" * 130, "é! "]) | st.text(max_size=4)))
def test_what_is_left_is_always_a_part_of_the_prompt(parts):
    prompt, marks = "".join(parts), {}
    wrappers.add_marks(marks, prompt)
    assert wrappers.strip(prompt, set(marks)) in prompt


def test_it_stays_out_of_the_index_the_query_and_the_briefing(home):
    wrap = WRAPPED["no tag"].format
    home.session(wrap(name="oslo", task="why does the kiosk uploader stall?"), "It drops idle sockets: keepalive=41.")
    home.run("index")
    for name, task in zip(("lima", "kyiv"), TASKS, strict=False):
        home.session(wrap(name=name, task=task), "Done.")
    home.run("index")
    assert home.search("Shipyard") == [] and "Shipyard" not in home.session().start()
    assert "keepalive=41" in home.session().prompt(wrap(name="bern", task="the kiosk uploader stalls again"))
    assert home.session().prompt(wrap(name="rome", task=TASKS[3])) == ""


def test_a_system_instruction_is_a_wrapper_from_the_first_prompt():
    block = "<system_instruction>\nRename the branch. Do this first.\n</system_instruction>"
    assert wrappers.strip(f"{block}\n\nfix the cart\n\n{block.replace('_', '-')}", set()) == "fix the cart"
    assert wrappers.strip("why is <system_instruction> in my logs?", set()) == "why is <system_instruction> in my logs?"


def test_a_first_index_finds_it_before_it_splits_any_session(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home.path))
    for name, task in zip(("oslo", "lima", "kyiv"), TASKS, strict=False):
        home.session(WRAPPED["no tag"].format(name=name, task=task), "Done.")
    split, real = [], splitting.exchange
    monkeypatch.setattr(splitting, "exchange", lambda turns: split.append(turns[0].text) or real(turns))
    refresh.run(settings.load())
    assert sorted(split) == sorted(TASKS[:3])


def test_too_much_stock_text_is_not_learnt_over_and_over(tmp_path):
    marks = [{mark: [1, 2, 3] for mark in range(5000)}, {7: [4, 5, 6]}]
    assert 7 in wrappers.learn(str(tmp_path), marks)
    assert wrappers.learn(str(tmp_path), marks) == set()
