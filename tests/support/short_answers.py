"""Labelled replies to questions with a short answer."""

from collections import Counter
from pathlib import Path

from evaluation.grading import equivalent
from evaluation.instances import Instance

CASES = Path(__file__).parents[1] / "evaluation/cases"
REQUIRED, FOR_FITTING, HELD_OUT = "short_answers.txt", "talkative_for_fitting.txt", "talkative_held_out.txt"


def blocks(name):
    """Each question with its replies, which are pairs of a sign and a text."""
    found = []
    for line in (CASES / name).read_text(encoding="utf-8").splitlines():
        line = line.replace("\\n", "\n")
        if " => " in line:
            question, golds = line.split(" => ")
            found.append((Instance(id=golds, text=question, references=tuple(golds.split(" ;; "))), []))
        elif not line.startswith("#"):
            found[-1][1].append((line[0], line[2:]))
    return found


def mismarked_in(name):
    """For each kind of reply, how many get the wrong mark and how many there are."""
    mismarked, counts = Counter(), Counter()
    for instance, replies in blocks(name):
        for sign, reply in replies:
            has_gold = instance.references[0].casefold() in reply.casefold()
            kind = "right" if sign == "+" else "wrong, with the gold in its text" if has_gold else "wrong"
            mismarked[kind] += equivalent(instance, reply).credit != (sign == "+")
            counts[kind] += 1
    return {kind: (mismarked[kind], count) for kind, count in counts.items()}
