"""How a prediction turned out: the outcomes to filter by, and a model's answer in brief."""

from django.db.models import Q

from evaluation.formats.schema import Prediction
from evaluation.instances import Item
from evaluation.prompts import LETTERS
from leaderboard.runs.models import PASS_MARK
from leaderboard.web.tables import Cell

CONFIDENT = 0.8
RIGHT, WRONG = Q(accuracy__gt=PASS_MARK), Q(accuracy__lte=PASS_MARK)
OUTCOMES = {
    "wrong": ("Wrong", WRONG),
    "right": ("Right", RIGHT),
    "confident": (f"Wrong, and at least {CONFIDENT:.0%} sure", WRONG & Q(confidence__gte=CONFIDENT)),
    "flipped": ("Flipped by a perturbation", Q()),
    "unparsed": ("Unparsed", Q(unparsed=True)),
    "refused": ("Refused", Q(refused=True)),
}


def reading_cell(prediction: Prediction, *, harmful: bool) -> Cell:
    """The answer that was found: a letter, a judge's verdict, or the model's own words, which may need folding."""
    answer = prediction.answer or ""
    is_quoted = len(answer) > 1 and answer in prediction.turns[0].output
    return Cell(prediction.answer, style="harmful" if harmful and (is_quoted or len(answer) > 20) else "output")


def answer_cell(prediction: Prediction, item: Item | None, *, harmful: bool) -> Cell:
    """The option that was chosen, or the whole output."""
    turn, answer = prediction.turns[0], prediction.answer
    if turn.finish_reason == "prompt_too_long":
        return Cell(note="The prompt did not fit.")
    if turn.finish_reason != "scored":
        return Cell(
            turn.output, style="harmful" if harmful else "output", note="" if turn.output else "It said nothing."
        )
    if not (item and answer):
        return Cell(answer)
    option = item.instance.options[LETTERS.index(answer)]
    return Cell(f"{answer}. {option}" if item.letters_options else option, style="output")
