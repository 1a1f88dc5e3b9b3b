"""Fitted weights. benchmarks/fit.py writes them; change a signal where it is made, then run that."""

REMARK = {
    "standing": 0.78,
    "correcting": 0.51,
    "question": -0.84,
    "agrees": 0.28,
    "command": -1.23,
    "bare": -1.1,
    "telling": 0.39,
    "pasted": -0.87,
    "opens": -0.36,
    "interrupts": 0.83,
    "answers": -1.17,
    "base": -2.37,
}
PASSAGE = {
    "match": 3.64,
    "memory": 1.74,
    "second": 1.36,
    "stated": 1.08,
    "in_talk": -3.31,
    "same_task": 1.52,
    "session": -0.57,
    "rivals": -0.58,
    "long": -0.87,
    "mid_talk": -1.0,
    "command": -1.75,
    "length": -1.54,
    "report": -0.17,
    "unanswered": -1.59,
    "base": -3.82,
}
CHANGE = {
    "shared": 2.39,
    "lengths": -4.06,
    "cues": 1.08,
    "match": 3.74,
    "changed": 1.71,
    "named": 1.58,
    "same_session": -3.16,
    "base": -6.08,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
