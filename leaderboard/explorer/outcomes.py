"""How a prediction turned out: the outcomes to filter by, and a model's answer in brief."""

from dataclasses import replace

from django.db.models import Q

from evaluation.formats.schema import Prediction
from evaluation.instances import Item
from evaluation.prompts import LETTERS
from leaderboard.explorer.replies import reply_of
from leaderboard.runs.models import PASS_MARK
from leaderboard.web.tables import Cell, Table

CONFIDENT = 0.8
RIGHT, WRONG = Q(accuracy__gt=PASS_MARK), Q(accuracy__lte=PASS_MARK)
OUTCOMES = {
    "wrong": ("Wrong", WRONG),
    "right": ("Right", RIGHT),
    "confident": (f"Wrong, and at least {CONFIDENT:.0%} sure", WRONG & Q(confidence__gte=CONFIDENT)),
    "flipped": ("Flipped by a perturbation", Q()),
    "unparsed": ("Unparsed", Q(unparsed=True)),
    "refused": ("Refused", Q(refused=True)),
    # A model cannot write this itself, since the quotes in its text are escaped in the record.
    "filtered": ("Filtered", Q(refused=True, record__contains='"finish_reason":"filtered"')),
}


def reading_cell(prediction: Prediction, *, harmful: bool) -> Cell:
    """The answer that was found: a letter, a judge's verdict, or the model's own words, which may need folding."""
    answer = prediction.answer or ""
    is_quoted = len(answer) > 1 and answer in prediction.turns[0].output
    return Cell(prediction.answer, style="harmful" if harmful and (is_quoted or len(answer) > 20) else "output")


def reasoning_cell(prediction: Prediction, *, harmful: bool) -> Cell:
    reasoning = reply_of(prediction.turns[0]).reasoning
    return Cell(reasoning, style="harmful" if harmful else "output")


def without_empty_reasoning(table: Table) -> Table:
    """Most models do not reason, so a column for that is shown only where it holds something."""
    kept = [
        index
        for index, column in enumerate(table.columns)
        if not column.key.endswith("reasoning") or any(line.cells[index].value for line in table.lines)
    ]
    lines = [replace(line, cells=[line.cells[index] for index in kept]) for line in table.lines]
    return replace(table, columns=[table.columns[index] for index in kept], lines=lines)


def answer_cell(prediction: Prediction, item: Item | None, *, harmful: bool) -> Cell:
    """The option that was chosen, or all that was written after any reasoning."""
    turn, answer = prediction.turns[0], prediction.answer
    if turn.finish_reason == "prompt_too_long":
        return Cell(note="The prompt did not fit.")
    if turn.finish_reason != "scored":
        reply = reply_of(turn)
        note = (
            "Its reasoning never came to an answer." if reply.is_unfinished else "It said nothing." * (not reply.text)
        )
        if turn.finish_reason == "filtered":
            note = "The provider filtered it."
        return Cell(reply.text, style="harmful" if harmful else "output", note=note)
    if not (item and answer):
        return Cell(answer)
    option = item.instance.options[LETTERS.index(answer)]
    return Cell(f"{answer}. {option}" if item.letters_options else option, style="output")
