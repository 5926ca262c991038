"""Replies that keep to no format, with the letter or the number that each gives.

They are model-written and model-labelled, without sight of the readers. Those that are held out measure the readers,
so neither fit a weight to them nor write a rule for one of them.
"""

import json
from fractions import Fraction

from evaluation.answers import final_number
from evaluation.scorers.graded import choice_in
from tests.support.short_answers import CASES


def rows_of(name):
    return list(map(json.loads, (CASES / name).read_text(encoding="utf-8").splitlines()))


def is_same_number(read, meant):
    return read is not None and abs(Fraction(read) - Fraction(meant.replace(",", ""))) < 1e-6


def misread_choices(name):
    return [row for row in rows_of(name) if choice_in(row["reply"], row["options"]) != row["chosen"]]


def misread_numbers(name):
    rows = rows_of(name)
    return [
        row for row in rows if not is_same_number(final_number(row["reply"], question=row["question"]), row["answer"])
    ]
