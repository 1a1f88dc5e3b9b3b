#!/usr/bin/env python3
"""Fit every weight in subconscious/weights.py, and say how well they do on a project that they were not fitted on.

    benchmarks/fit.py REAL_FOLDER --noise FILE [--write]

To try a signal, add it where the others are made (recall/ranking.py, recall/amendments.py, briefing/remarks.py) and
run this. A signal earns its place if the cross-validated loss rises without it, or the hits at the gate fall.
"""

import bisect
import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy
import probes
import prompts

from subconscious import weights
from subconscious.briefing import outlining, recap
from subconscious.briefing.past import Past
from subconscious.recall import amendments, excerpts, query, selection
from subconscious.recall import prompt as recall

# How much an example counts. One that nobody labelled is probably, but not surely, of no use.
HELPFUL, QUIET, UNLABELLED, BESIDE_THE_POINT = 3, 1, 0.3, 0.15
LEAST_SILENCE = {"real": 0.95, "memories": 0.95, "coding": 0.93, "no noise": 0.93}
STEPS = [step / 10 for step in range(-10, 31)]
GOALS = {  # each gate's histories, its values in the order of preference, and what the figures must be
    "decision": (["real"], STEPS[20:36:5], lambda found: found["decision"] <= 0.005),
    "task": (["coding", "no noise"], STEPS[20:9:-1], lambda found: found["hit"] >= 0.65),
    "memory": (["memories"], STEPS[:11:2], lambda found: found["spoke"] <= 0.14),
}
CHOSEN_GATES = {"asked": 0.0, "asked_memory": -1.0, "strong": 2.0, "unasked": 3.0}
"""The weights are fitted around "asked". Below the last two, a reader found next to no note that helped."""
CHANGES_SOUGHT = 6  # Missing a change is worse than quoting one passage too many.


class Example(NamedTuple):
    project: str
    signals: dict
    is_wanted: bool
    weight: float
    quiet_prompt: tuple = ()  # its group and number, if the prompt should get nothing


def solve(table, wanted, weight):
    """Logistic regression with a small penalty, by Newton's method."""
    found, penalty = numpy.zeros(table.shape[1]), numpy.eye(table.shape[1])
    penalty[-1, -1] = 1e-6
    for _ in range(12):
        likely = 1 / (1 + numpy.exp(-table @ found))
        slope = table.T @ (weight * (likely - wanted)) + penalty @ found
        found -= numpy.linalg.solve((table.T * weight * likely * (1 - likely)) @ table + penalty, slope)
    return found


class Model:
    def __init__(self, examples):
        self.examples = examples
        self.names = [name for name in examples[0].signals if name != "base"] + ["base"]
        self.table = numpy.array([[example.signals[name] for name in self.names] for example in examples], float)
        self.projects, self.wanted, self.weight = (
            numpy.array([getattr(example, field) for example in examples])
            for field in ("project", "is_wanted", "weight")
        )

    def fit(self, without=""):
        """Zero is the gate: the lowest that leaves each group its share of silence."""
        rows = self.projects != without
        found = solve(self.table[rows], self.wanted[rows], self.weight[rows])
        best = defaultdict(dict)
        for example, score in zip(self.examples, self.table @ found, strict=True):
            if example.quiet_prompt and example.project != without:
                group, prompt = example.quiet_prompt
                best[group][prompt] = max(score, best[group].get(prompt, -99))
        gates = [
            numpy.quantile([*best[group].values()], share, method="higher") + 0.05
            for group, share in LEAST_SILENCE.items()
            if best[group]
        ]
        found[-1] -= max(gates, default=0)
        return {name: round(float(value), 2) for name, value in zip(self.names, found, strict=True)}

    def worth(self):
        """How much the cross-validated loss rises without each signal."""
        whole = self._loss(range(len(self.names)))
        others = ([column for column in range(len(self.names)) if column != at] for at in range(len(self.names) - 1))
        return {name: round(self._loss(columns) - whole, 1) for name, columns in zip(self.names, others, strict=False)}

    def _loss(self, columns):
        table, loss = self.table[:, list(columns)], 0
        for project in set(self.projects):
            out = self.projects == project
            scores = table[out] @ solve(table[~out], self.wanted[~out], self.weight[~out])
            loss += float(self.weight[out] @ (numpy.logaddexp(0, scores) - self.wanted[out] * scores))
        return loss


def collect(history, examples):
    for number, probe in enumerate(history.probes()):
        quiet = (history.group, f"{history.name}/{number}") if probe.label == "quiet" else ()
        hits, matches, context = [], [], history.context(probe)
        refused = recall.why_not(probe.prompt, probe.history, context, history.settings)
        if not (probe.is_plan or refused or recap.is_asked(probe.prompt, 2 if probe.history else 1)):
            asked = query.build(history.reader, probe.prompt, probe.history)
            hits = selection.eligible(history.reader, probe.prompt, asked, context)[0]
            if probe.label == "recall" and history.group != "memories":  # A model is shown changes at any prompt.
                matches = selection.candidates(history.reader, asked, context, selection.POOL)
        hits = [hit for hit in hits if history.group != "memories" or hit.item.kind == "memory"]
        for hit in hits:
            is_wanted = bool(probe.want) and probes.holds(excerpts.excerpt(hit.item, asked, 400), probe.want)
            weight = HELPFUL if is_wanted else {"quiet": QUIET, "recall": BESIDE_THE_POINT, "": UNLABELLED}[probe.label]
            if is_wanted or not probes.holds(hit.item.searchable, probe.want + probe.stale):
                examples["PASSAGE"].append(Example(history.name, hit.signals, is_wanted, weight, quiet))
        if quiet and not hits:  # It counts as silent.
            nothing = defaultdict(float, match=-9, base=1)
            examples["PASSAGE"].append(Example(history.name, nothing, False, 0, quiet))
        for hit in matches[:2]:
            others = matches + selection.since(hit, matches, asked, history.reader, context)
            examples["CHANGE"] += change_examples(history, probe, hit, others, asked)
    if history.group == "real":
        examples["REMARK"] += remark_examples(history)
    examples["PASSAGE"].sort(key=lambda example: not example.weight)


def change_examples(history, probe, hit, others, asked):
    is_stale = probes.holds(hit.item.searchable, probe.stale) and not probes.holds(hit.item.searchable, probe.want)
    for other in amendments.successors(hit, others):
        is_wanted = probes.holds(other.item.searchable, probe.want)
        if is_stale or not is_wanted:
            signals = amendments.signals(hit, other, asked, history.reader)
            yield Example(history.name, signals, is_wanted, CHANGES_SOUGHT if is_wanted else 1)


def remark_examples(history):
    """The user's words mattered later if they hold a lasting rule, or what a later prompt needed."""
    phrases = [rule["phrase"] for rule in history.data["rules"]]
    phrases += [phrase for case in history.data["recall"] for phrase in case["want"]]
    turns = {session["id"]: session["turns"] for session in history.data["sessions"]}
    doubtful = {turns[rule["session"]][rule["turn"]]["at"] for rule in history.data["maybe_rules"]}
    past = Past(history.settings, history.reader)
    for entry, _ in past.entries:
        for turn, quoted, signals in outlining.user_words(past.session(entry.path)[1]):
            mattered = probes.holds(quoted, phrases)
            may_have = not mattered and turn.time in doubtful and not signals["answers"]
            yield Example(history.name, signals, mattered or may_have, UNLABELLED if may_have else 1)


def fit_gates(histories, fitted):
    """Find in turn the value of each gate that is nearest to its goal."""
    gates = CHOSEN_GATES | {name: max(steps) for name, (_, steps, _) in GOALS.items()}
    vars(weights).update(fitted, GATE=gates)
    for name, (groups, steps, is_met) in GOALS.items():
        among = [history for history in histories if history.group in groups]

        def meets(at, name=name, among=among, steps=steps, is_met=is_met):
            gates[name] = steps[at]
            return all(map(is_met, prompts.figures(among).values()))

        gates[name] = steps[bisect.bisect_left(range(len(steps) - 1), True, key=meets)]
    return gates


def write(fitted):
    path = Path(weights.__file__)
    text = path.read_text()
    for name, values in fitted.items():
        lines = "".join(f'    "{signal}": {value},\n' for signal, value in values.items())
        text = re.sub(rf"(?s)\n{name} = {{.*?}}", f"\n{name} = {{\n{lines}}}", text, count=1)
    path.write_text(text)


def main():
    parser = prompts.arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="save the weights in subconscious/weights.py")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        every, examples = prompts.load(args, (args.work or Path(temporary)).resolve()), defaultdict(list)
        histories = [history for history in every if history.name not in prompts.UNSEEN]
        for history in histories:
            history.enter()
            collect(history, examples)
        models = {name: Model(found) for name, found in examples.items()}
        fitted = {name: model.fit() for name, model in models.items()}
        for name, model in models.items():
            print(name, json.dumps(fitted[name]), "\n  worth:", json.dumps(model.worth()))
        fitted["GATE"] = fit_gates(histories, fitted)
        print("GATE", json.dumps(fitted["GATE"]))
        if args.write:
            write(fitted)
        vars(weights).update(fitted)
        print("fitted:", json.dumps(prompts.figures(every)))

        def leave_out(history):
            vars(weights).update({name: model.fit(history.name) for name, model in models.items()})

        print("each project left out:", json.dumps(prompts.figures(histories, leave_out)))


if __name__ == "__main__":
    main()
