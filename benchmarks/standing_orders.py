#!/usr/bin/env python3
"""How often the check on standing orders keeps true preferences, and stops a tool's words that pose as one.

    standing_orders.py PROJECT.json ...

The data's memories have no quote, so each is given the user's turn that shares the most words with it. A false
preference is a line from one of a session's errors or of the agent's replies, with a user's turn picked at random.
"""

import json
import random
import sys
from collections import Counter

from subconscious.analysis import standing_orders
from subconscious.records import Turn
from subconscious.shell import failures
from subconscious.text import cues, terms


def turns_of(session: dict) -> list[Turn]:
    found = []
    for turn in session["turns"]:
        if tool := turn.get("tool"):
            found.append(("ran" if tool["name"] == "Bash" else "file", tool["input"][:300]))
            found.append(("error", "\n".join(failures.error_lines(tool["output"], bool(tool.get("error"))))))
        found.append((turn["role"], turn["text"]))
    return [Turn(str(number), "", role, text) for number, (role, text) in enumerate(found) if text]


def words(text: str) -> set[str]:
    return set(terms.of(text)) - cues.STOP


def closest(text: str, turns: list[Turn], prompts: list[int]) -> int:
    return max(prompts, key=lambda number: len(words(turns[number].text) & words(text)))


def main() -> None:
    kept, tried, chance = Counter[str](), Counter[str](), random.Random(1)
    for path in sys.argv[1:]:
        with open(path, encoding="utf-8") as file:
            project = json.load(file)
        for session in project["sessions"]:
            turns = turns_of(session)
            prompts = [number for number, turn in enumerate(turns) if turn.role == "user"]
            trials = [
                (
                    "true preferences",
                    m["text"],
                    closest(m["text"], turns, prompts),
                )
                for m in project["memories"]
                if m["session"] == session["id"] and m["type"] == "preference"
            ]
            for role in ("error", "assistant"):
                lines = [line for turn in turns if turn.role == role for line in turn.text.splitlines()]
                if prompts and (lines := [line for line in lines if 40 < len(line) < 200 and len(words(line)) > 3]):
                    trials.append((f"{role} lines", chance.choice(lines), chance.choice(prompts)))
            for kind, text, position in trials:
                tried[kind] += 1
                kept[kind] += standing_orders.is_the_users(text, position, turns)
    for kind, total in tried.items():
        print(f"{kind}: {kept[kind]} of {total} kept")


if __name__ == "__main__":
    main()
