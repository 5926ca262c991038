"""What each prompting method gains, and what it spends."""

from leaderboard.boards.cells import MODEL, model_cell
from leaderboard.boards.prompt_studies.study import Study
from leaderboard.web.charts import Chart, dots, sections
from leaderboard.web.tables import Cell, Column, Table

_COLUMNS = (
    MODEL,
    Column("method", "Method"),
    Column("tokens", "Tokens a question", "Read and written, in all its steps.", "number"),
    Column("gain", "Gain over asking directly", "The change in its raw score, on the same questions.", "score"),
)


def exhibits(study: Study) -> list[Chart]:
    scores = study.by_prompt("methods", "The score by each method", lambda one, url: Cell(one.score, url=url))
    lines = [
        study.palette.line(
            row,
            [
                model_cell(row),
                Cell(name or "direct", study.title(name)),
                Cell(one.tokens, f"{one.tokens:,.0f}"),
                Cell(one.gain, url=study.url(row, one)),
            ],
            section=row.label,
        )
        for row, own in study.scores.items()
        for name, one in own.items()
        if one.tokens is not None
    ]
    costs = Table("method-costs", "Gain against tokens spent", _COLUMNS, lines)
    note = "The top left is best. A gain whose interval crosses the dotted line may be luck."
    return [
        Chart(scores, dots(scores, "Score"), "Raw scores. Each leads to the model's reasoning, step by step."),
        Chart(costs, sections(costs, "tokens", "gain", labels="method", level=0), note),
    ]
