"""`python -m tests.fitting.results` remakes the weights by which a worked solution's result is found.

It needs GSM8K's data. New weights change marks, so they need a new SCORING_VERSION.
"""

import re
from types import SimpleNamespace

from evaluation.answers import final_number
from evaluation.answers.courtesy import without_courtesies
from evaluation.answers.numbers import in_plain_notation
from evaluation.answers.worked_result import WEIGHTS, candidates_in
from evaluation.scenarios import gsm8k
from tests.fitting.regression import refit
from tests.support.read_replies import is_same_number, misread_numbers, rows_of

SOLUTIONS_FITTED = 1500


def solutions(split):
    """People's solutions, without the line that states the answer."""
    for row in gsm8k.SOURCE.json_lines(f"grade_school_math/data/{split}.jsonl"):
        working, _, answer = row["answer"].rpartition("#### ")
        yield {"question": row["question"], "reply": re.sub("<<.*?>>", "", working), "answer": answer.replace(",", "")}


def examples():
    labelled = [(row, 3) for row in rows_of("numbers_for_fitting.jsonl")]
    for row, importance in [*labelled, *((row, 1) for row in list(solutions("train"))[:SOLUTIONS_FITTED])]:
        reply = in_plain_notation(without_courtesies(row["reply"]))
        candidates = candidates_in(reply, row["question"], continental=False)
        golds = [cues for value, cues in candidates if is_same_number(value, row["answer"])]
        rivals = [cues for value, cues in candidates if not is_same_number(value, row["answer"])]
        if golds and rivals:
            yield SimpleNamespace(gold_cues=golds, rival_cues=rivals), True, importance


if __name__ == "__main__":
    refit(WEIGHTS, examples())
    for name in "numbers_for_fitting.jsonl", "numbers_held_out.jsonl":
        print(name, "misread:", len(misread_numbers(name)), "of", len(rows_of(name)))
    tested = list(solutions("test"))
    found = [is_same_number(final_number(row["reply"], question=row["question"]), row["answer"]) for row in tested]
    print("GSM8K's test solutions misread:", found.count(False), "of", len(found))
