"""Replies that ignore the format that they were asked for."""

import pytest

from evaluation import answers
from evaluation.answers import worked_result
from evaluation.answers.equivalence import contest
from evaluation.scorers.graded import choice_in
from tests.fitting import results, short_answers
from tests.support.read_replies import misread_choices, misread_numbers

STICKERS = "Tavi buys 7 packs of 12 stickers and gives away 19. How many are left?"


@pytest.mark.parametrize(
    "reply",
    [
        "7 × 12 = 84, and 84 − 19 = 65.\n\nSo Tavi has 65 stickers left after giving away 19.",
        "**65 stickers.**\n\nHe starts with 7 × 12 = 84 and gives away 19.",
        "Tavi has sixty-five stickers left.",
        "84 - 19 = 65. If he gave away 20 instead, he would have 64.",
        "7 * 12 = 84\n84 - 19 = 65",
        "He buys 84 and gives away 19. The answer is 65.",
    ],
)
def test_a_solutions_result_need_not_be_its_last_number(reply):
    assert answers.final_number(reply, question=STICKERS) == "65"


@pytest.mark.parametrize("piece", ["1 ", "2 + 2 = 4. ", "**9**\n", "9", "twenty ", "。1"])
def test_a_looping_solution_still_gives_its_number(piece):
    assert answers.final_number(piece * 10_000, question=STICKERS) is not None


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("A. Oak ❌\nB. Fir ✅\nC. Elm ❌", "B"),
        ("| A | Oak | No |\n| B | Fir | **Yes** |\n| C | Elm | No |", "B"),
        ("A. Oak ✅\nB. Fir ✅\nC. Elm ❌", None),
        ("It's tempting to say C, but the evergreen one is B.", "B"),
        ("You'll want **B** for this. Add some C for shade.", "B"),
        ("The answer is **B**.\n\nMany students answer C, but that loses its leaves.", "B"),
        ('{"reasoning": "A and C lose their leaves.", "final_answer": "B"}', "B"),
        ("The oak and the elm lose their leaves. Therefore, it is the fir.", "B"),
        ("It could be the oak, but the fir might be too.", None),
    ],
)
def test_a_choice_is_read_where_no_answer_is_stated(reply, letter):
    assert choice_in(reply, ["Oak", "Fir", "Elm"]) == letter


def test_held_out_replies_are_read_as_the_manual_says():
    assert len(misread_numbers("numbers_held_out.jsonl")) == 15
    assert len(misread_choices("choices_held_out.jsonl")) == 19


def test_the_choices_that_the_rules_were_written_for_are_still_read():
    assert len(misread_choices("choices.jsonl")) <= 13


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "examples"),
    [(contest.WEIGHTS, short_answers.examples), (worked_result.WEIGHTS, results.examples)],
    ids=["short answers", "results"],
)
def test_every_weight_is_of_a_cue_that_still_occurs(mirror, weights, examples):
    unseen = set(weights.by_cue)
    for fitted, *_ in examples():
        unseen.difference_update(*fitted.gold_cues, *fitted.rival_cues)
    assert not unseen
