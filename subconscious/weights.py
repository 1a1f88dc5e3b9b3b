"""Fitted weights. benchmarks/fit.py writes them; change a signal where it is made, then run that."""

REMARK = {
    "standing": 0.75,
    "correcting": 0.42,
    "question": -0.97,
    "agrees": 0.24,
    "command": -1.33,
    "telling": 0.17,
    "pasted": -0.84,
    "opens": -0.41,
    "interrupts": 0.83,
    "answers": -1.48,
    "base": -1.91,
}
PASSAGE = {
    "match": 4.37,
    "second": 1.21,
    "stated": 0.86,
    "same_task": 1.88,
    "memory": 1.13,
    "in_talk": -4.04,
    "rivals": -0.68,
    "long": -1.04,
    "mid_talk": -0.87,
    "young": -0.35,
    "command": -1.49,
    "length": -1.71,
    "long_answer": 0.69,
    "long_memory": 1.01,
    "report": -0.19,
    "unanswered": -1.8,
    "base": -3.71,
}
CHANGE = {
    "shared": 2.38,
    "lengths": -3.84,
    "cues": 1.06,
    "match": 3.95,
    "changed": 1.95,
    "named": 1.7,
    "same_session": -3.26,
    "base": -6.78,
}
MARGIN = {
    "turn_among_memories": 0.25,
}


def score(weights: dict[str, float], signals: dict[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
