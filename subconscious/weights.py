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
    "match": 4.58,
    "second": 1.19,
    "stated": 0.59,
    "memory": 0.74,
    "in_talk": -2.32,
    "rivals": -0.5,
    "long": -1.32,
    "mid_talk": -0.85,
    "young": -0.4,
    "length": -1.35,
    "long_answer": 0.56,
    "long_memory": 1.03,
    "unanswered": -1.75,
    "base": -4.23,
}
CHANGE = {
    "shared": 2.04,
    "lengths": -3.82,
    "cues": 1.04,
    "match": 4.16,
    "changed": 2.25,
    "named": 1.69,
    "same_session": -3.36,
    "base": -6.61,
}
GATE = {
    "asked": 0.0,
    "asked_memory": -1.0,
    "strong": 2.0,
    "unasked": 3.0,
    "decision": 1.0,
    "task": 0.1,
    "memory": -0.2,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
