"""What a run spent on a question, to stand beside its score on a board or a scenario."""

from collections.abc import Callable

from evaluation.analysis.recommendation import amount_text, seconds_text
from leaderboard.boards.rows import Row
from leaderboard.web.tables import Cell, Column

_COST = (
    "Of 1,000 of these questions with all their steps, at the price that the submitter gave. "
    "Copies, stated confidence and a judge are left out."
)
_TIME = (
    "For one question: an estimate from its requests and the tokens written, at the speed that was measured with the "
    "run, on that run's own hardware. Reading a long prompt takes longer. Questions with images have no estimate."
)
_OUTPUT = "The mean number of tokens that it wrote for a question, with any reasoning."
_REASONING = "The mean number of tokens that it spent on thinking about a question, as far as it says."
_WHOLE = "{:,.0f}".format
# By the name of each figure in an `Effort`, its column and how it is written.
_FIGURES: dict[str, tuple[Column, Callable[[float], str]]] = {
    "cost_per_thousand": (Column("question_cost", "Cost of 1,000", _COST, "number"), amount_text),
    "seconds": (Column("question_seconds", "Time", _TIME, "number", hint="estimated"), seconds_text),
    "output_tokens": (Column("question_tokens", "Tokens written", _OUTPUT, "number"), _WHOLE),
    "reasoning_tokens": (Column("question_reasoning", "Reasoning tokens", _REASONING, "number"), _WHOLE),
}
EFFORT_COLUMNS = {figure: column for figure, (column, _) in _FIGURES.items()}


def effort_of(row: Row, figure: str, scenario: str = "") -> float | None:
    """On one scenario, or else on the whole suite. The headlines in older snapshots have no such figures."""
    if row.is_baseline or not (efforts := row.headline.get("effort")):
        return None
    return (efforts["scenarios"][scenario] if scenario else efforts["overall"])[figure]


def effort_cell(row: Row, figure: str, scenario: str = "") -> Cell:
    if (value := effort_of(row, figure, scenario)) is None:
        return Cell(note="" if row.is_baseline else "no price" if figure == "cost_per_thousand" else "unknown")
    return Cell(value, _FIGURES[figure][1](value))
