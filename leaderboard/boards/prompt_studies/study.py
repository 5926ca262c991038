"""Some models' scores under the prompts of one kind."""

from collections.abc import Callable

from evaluation import perturbations
from evaluation.analysis.findings.prompts import PromptScore
from leaderboard.boards.cells import Palette, predictions_url
from leaderboard.boards.rows import Row
from leaderboard.boards.scenario_scores import Found
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.web.tables import Cell, Column, Line, Table


class Study:
    def __init__(self, viewed: ViewedBoard, kind: str, scenario: str, found: Found, palette: Palette) -> None:
        self.viewed, self.kind, self.scenario, self.palette = viewed, kind, scenario, palette
        # With each scenario's own, and the mean over them.
        self.every = {row: [one for one in found[row].prompts if one.kind == kind] for row in palette.rows}
        self.scores = {
            row: {one.name: one for one in some if one.scenario == scenario} for row, some in self.every.items()
        }
        # The first is empty, for the scenario's own prompt. Complete runs of one suite all have the same.
        self.names = list(next(iter(self.scores.values()), ()))

    def title(self, name: str) -> str:
        own = "direct" if self.kind == "method" else "as written"
        return name.removeprefix("attack_").replace("_", " ") or own

    def heading(self, name: str) -> Cell:
        description = perturbations.get(name).description if name else "The scenario's own prompt."
        return Cell(name or "original", self.title(name), note=description)

    def url(self, row: Row, score: PromptScore) -> str:
        query = {"scenario": score.scenario, "copy": score.name}
        return predictions_url(row.run.pk, **{key: value for key, value in query.items() if value})

    def by_prompt(self, key: str, title: str, cell: Callable[[PromptScore, str], Cell], *, first: int = 0) -> Table:
        """A line for each prompt from the `first` on, and a column for each model."""
        lines = [
            Line([self.heading(name), *(cell(own[name], self.url(row, own[name])) for row, own in self.scores.items())])
            for name in self.names[first:]
        ]
        return Table(
            key, title, [Column("prompt", self.kind.capitalize()), *map(self.palette.column, self.scores)], lines
        )
