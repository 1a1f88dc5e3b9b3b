"""Fitted weights. benchmarks/fit.py writes them; change a signal where it is made, then run that."""

REMARK = {
    "standing": 0.83,
    "correcting": 0.13,
    "question": -0.9,
    "agrees": 0.14,
    "command": -1.23,
    "telling": 0.31,
    "pasted": -0.88,
    "opens": -0.45,
    "interrupts": 0.49,
    "answers": -1.44,
    "base": -2.07,
}
PASSAGE = {
    "match": 4.59,
    "second": 1.31,
    "stated": 0.57,
    "memory": 0.69,
    "in_talk": -1.97,
    "rivals": -0.45,
    "long": -1.31,
    "mid_talk": -0.82,
    "young": -0.42,
    "length": -1.41,
    "long_answer": 0.6,
    "long_memory": 1.0,
    "unanswered": -1.62,
    "base": -4.27,
}
CHANGE = {
    "shared": 2.07,
    "lengths": -3.77,
    "cues": 1.04,
    "match": 4.11,
    "changed": 2.28,
    "named": 1.7,
    "same_session": -3.26,
    "base": -6.7,
}
GATE = {
    "asked": 0.0,
    "strong": 1.0,
    "task": 0.1,
    "unasked": 2.0,
    "asked_memory": -1.0,
    "memory": -1.0,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
