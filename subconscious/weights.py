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
    "match": 4.35,
    "second": 1.48,
    "stated": 0.38,
    "memory": 0.78,
    "in_talk": -2.28,
    "rivals": -0.53,
    "long": -1.29,
    "mid_talk": -0.94,
    "young": -0.39,
    "length": -1.37,
    "long_answer": 0.52,
    "long_memory": 1.05,
    "unanswered": -1.64,
    "base": -3.92,
}
CHANGE = {
    "shared": 2.07,
    "lengths": -3.7,
    "cues": 1.05,
    "match": 4.01,
    "changed": 2.2,
    "named": 1.26,
    "same_session": -3.26,
    "base": -6.58,
}
GATE = {
    "asked": 0.0,
    "asked_memory": -1.0,
    "strong": 2.0,
    "unasked": 3.0,
    "decision": 1.0,
    "task": 0.1,
    "memory": 0.0,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
