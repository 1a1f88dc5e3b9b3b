"""Fitted weights. benchmarks/fit.py writes them; change a signal where it is made, then run that."""

REMARK = {
    "standing": 0.76,
    "correcting": 0.47,
    "question": -0.93,
    "agrees": 0.23,
    "command": -1.28,
    "telling": 0.27,
    "pasted": -0.86,
    "opens": -0.41,
    "interrupts": 0.81,
    "answers": -1.29,
    "base": -2.11,
}
PASSAGE = {
    "match": 4.32,
    "second": 1.15,
    "stated": 0.78,
    "same_task": 1.96,
    "memory": 1.09,
    "in_talk": -3.45,
    "session": -0.39,
    "rivals": -0.72,
    "long": -1.0,
    "mid_talk": -0.99,
    "command": -1.54,
    "length": -1.67,
    "long_answer": 0.71,
    "long_memory": 0.79,
    "report": -0.11,
    "unanswered": -1.69,
    "base": -3.68,
}
CHANGE = {
    "shared": 2.89,
    "lengths": -3.84,
    "cues": 1.07,
    "match": 3.18,
    "changed": 1.69,
    "named": 1.42,
    "same_session": -3.05,
    "base": -6.88,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
