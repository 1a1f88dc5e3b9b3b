"""Fitted weights. benchmarks/fit.py writes them; change a signal where it is made, then run that."""

REMARK = {
    "standing": 0.77,
    "correcting": 0.48,
    "question": -0.92,
    "agrees": 0.24,
    "command": -1.27,
    "telling": 0.26,
    "pasted": -0.85,
    "opens": -0.41,
    "interrupts": 0.81,
    "answers": -1.41,
    "base": -2.11,
}
PASSAGE = {
    "match": 4.53,
    "second": 1.18,
    "stated": 0.9,
    "same_task": 2.06,
    "memory": 1.1,
    "in_talk": -4.02,
    "session": -0.15,
    "rivals": -0.65,
    "long": -1.05,
    "mid_talk": -0.88,
    "young": -0.32,
    "command": -1.5,
    "length": -1.7,
    "long_answer": 0.7,
    "long_memory": 0.93,
    "report": -0.19,
    "unanswered": -1.79,
    "base": -3.96,
}
CHANGE = {
    "shared": 2.76,
    "lengths": -3.84,
    "cues": 1.06,
    "match": 3.83,
    "changed": 1.86,
    "named": 1.62,
    "same_session": -3.21,
    "base": -7.2,
}
MARGIN = {
    "turn_among_memories": 0.3,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
