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
    "match": 4.29,
    "second": 1.27,
    "stated": 0.84,
    "same_task": 1.96,
    "memory": 1.12,
    "in_talk": -3.65,
    "session": -0.1,
    "rivals": -0.7,
    "long": -1.01,
    "mid_talk": -0.91,
    "young": -0.36,
    "command": -1.44,
    "length": -1.69,
    "long_answer": 0.71,
    "long_memory": 0.9,
    "report": -0.15,
    "unanswered": -1.71,
    "base": -3.68,
}
CHANGE = {
    "shared": 2.65,
    "lengths": -3.66,
    "cues": 0.99,
    "match": 3.64,
    "changed": 2.03,
    "named": 1.54,
    "same_session": -3.33,
    "base": -7.12,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
