"""Fitted weights. benchmarks/fit.py writes them; change a signal where it is made, then run that."""

REMARK = {
    "standing": 0.77,
    "correcting": 0.47,
    "question": -0.93,
    "agrees": 0.23,
    "command": -1.28,
    "telling": 0.26,
    "pasted": -0.86,
    "opens": -0.4,
    "interrupts": 0.81,
    "answers": -1.42,
    "base": -2.1,
}
PASSAGE = {
    "match": 4.42,
    "second": 1.19,
    "stated": 0.87,
    "same_task": 1.91,
    "memory": 1.12,
    "in_talk": -4.0,
    "session": -0.12,
    "rivals": -0.69,
    "long": -1.03,
    "mid_talk": -0.87,
    "young": -0.34,
    "command": -1.49,
    "length": -1.67,
    "long_answer": 0.69,
    "long_memory": 0.97,
    "report": -0.19,
    "unanswered": -1.78,
    "base": -3.79,
}
CHANGE = {
    "shared": 2.37,
    "lengths": -3.83,
    "cues": 1.06,
    "match": 3.99,
    "changed": 2.0,
    "named": 1.74,
    "same_session": -3.19,
    "base": -6.83,
}
MARGIN = {
    "turn_among_memories": 0.25,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
