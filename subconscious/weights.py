"""Fitted weights. benchmarks/fit.py writes them; change a signal where it is made, then run that."""

REMARK = {
    "standing": 0.76,
    "correcting": 0.47,
    "question": -0.93,
    "agrees": 0.23,
    "command": -1.28,
    "telling": 0.27,
    "pasted": -0.87,
    "opens": -0.41,
    "interrupts": 0.81,
    "answers": -1.29,
    "base": -2.11,
}
PASSAGE = {
    "match": 4.28,
    "second": 1.18,
    "stated": 0.82,
    "same_task": 1.77,
    "memory": 2.05,
    "in_talk": -3.46,
    "session": -0.51,
    "rivals": -0.65,
    "long": -0.89,
    "mid_talk": -1.09,
    "command": -1.66,
    "length": -1.47,
    "report": -0.15,
    "unanswered": -1.85,
    "base": -3.63,
}
CHANGE = {
    "shared": 2.76,
    "lengths": -3.75,
    "cues": 1.09,
    "match": 2.83,
    "changed": 1.68,
    "named": 1.28,
    "same_session": -2.91,
    "base": -6.68,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
