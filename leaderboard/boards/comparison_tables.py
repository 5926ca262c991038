"""Paired differences between a few models, in figures and in words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

from django.utils.text import get_text_list

from evaluation.statistics.ranks import Contest, Difference
from leaderboard.boards.cells import Palette, difference_cell, predictions_url, score_cell
from leaderboard.boards.ranking import Ranking
from leaderboard.boards.rows import Row
from leaderboard.boards.scenario_scores import Summaries, contests_of, summaries_of
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.web.charts import Chart, dots
from leaderboard.web.tables import Cell, Column, Line, Table
from leaderboard.web.templatetags.figures import with_interval


class Comparison:
    """Each model against the first."""

    def __init__(self, viewed: ViewedBoard, rows: Sequence[Row], *, is_linked: bool = True) -> None:
        self._viewed, self.rows, self.reference = viewed, rows, rows[0]
        self._link_hint = " It leads to those in dispute." if is_linked else ""
        self._palette, self._overall = Palette(rows), Ranking(viewed.standings).contest(rows)
        self._dimensions = {
            name: Ranking(viewed.standings, {name: 1}).contest(rows) for name in viewed.suite.dimensions
        }

    @cached_property
    def overall(self) -> dict[Row, Difference]:
        return self._from_reference(self._overall, self._pairs)

    @cached_property
    def dimensions(self) -> dict[str, dict[Row, Difference]]:
        return {name: self._from_reference(one, self._dimension_tests) for name, one in self._dimensions.items()}

    @cached_property
    def scenarios(self) -> dict[str, dict[Row, Difference]]:
        clusters = {one: self._summaries[self.reference, one].clusters for one in self._viewed.scenarios.values()}
        contests = contests_of(self.rows, clusters)
        return {one.name: self._from_reference(contests[one], self._pairs * len(contests)) for one in contests}

    def verdicts(self) -> list[tuple[str, str]]:
        """For every pair, a sentence on the overall score and one on the dimensions."""
        ordered = sorted(range(len(self.rows)), key=lambda index: -self.rows[index].headline["overall"]["value"])
        pairs = list(combinations(ordered, 2))
        return [(self._overall_verdict(*pair, len(pairs)), self._dimension_verdict(*pair)) for pair in pairs]

    def references(self) -> list[tuple[str, str, bool]]:
        ids = [row.model.id for row in self.rows]
        return [
            (
                row.label,
                self._viewed.board.url("compare", model=[ids[place], *ids[:place], *ids[place + 1 :]]),
                not place,
            )
            for place, row in enumerate(self.rows)
        ]

    def disagreements_url(self, rows: Sequence[Row] = (), **query: str) -> str:
        return self._viewed.board.url("disagreements", model=[row.model.id for row in rows or self.rows], **query)

    def by_dimension(self) -> Chart:
        overall = [score_cell(row.estimate_of("overall"), row.url) for row in self.rows]
        lines = [Line([Cell("overall", "Overall"), *overall, *self._cells(self.overall)], css="total")]
        for name, differences in self.dimensions.items():
            scores = [score_cell(row.estimate_of(name), f"{row.url}#dimension-{name}") for row in self.rows]
            heading = Cell(name, name.capitalize(), url=self._viewed.board.url("dimension", name))
            lines.append(Line([heading, *scores, *self._cells(differences, dimension=name)]))
        return self._chart("dimension", lines, "Difference in the chance-corrected score")

    def by_scenario(self) -> Chart:
        summaries, lines = self._summaries, []
        for one in self._viewed.scenarios.values():
            scores = [
                score_cell(summaries[row, one].metrics["accuracy"], predictions_url(row.run.pk, scenario=one.name))
                for row in self.rows
            ]
            differences = self._cells(self.scenarios[one.name], scenario=one.name)
            heading = Cell(one.name, one.title, url=self._viewed.board.url("scenario", one.name))
            lines.append(Line([heading, *scores, *differences], section=one.category))
        return self._chart("scenario", lines, "Difference in the raw score")

    @property
    def _pairs(self) -> int:
        """All of them count, so that a verdict does not depend on which model is the reference."""
        return len(self.rows) * (len(self.rows) - 1) // 2

    @property
    def _dimension_tests(self) -> int:
        return self._pairs * len(self._dimensions)

    @cached_property
    def _summaries(self) -> Summaries:
        return summaries_of(self.rows, self._viewed.scenarios.values())

    def _from_reference(self, contest: Contest, comparisons: int) -> dict[Row, Difference]:
        return {row: contest.difference(index, 0, comparisons) for index, row in enumerate(self.rows) if index}

    def _cells(self, differences: dict[Row, Difference], **query: str) -> list[Cell]:
        return [
            difference_cell(one, self.disagreements_url([self.reference, row], **query))
            for row, one in differences.items()
        ]

    def _chart(self, part: str, lines: list[Line], axis_title: str) -> Chart:
        differences = [
            Column(
                f"{row.model.id}_difference",
                f"{row.label}, difference",
                f"Its score less that of {self.reference.label}, on the same questions.{self._link_hint}",
                "score",
                extras=(f"{row.model.id}_verdict",),
                css="difference",
                colour=self._palette.column(row).colour,
            )
            for row in self.rows[1:]
        ]
        # A phone has room only for the differences, which are what the page is for.
        scores = [replace(self._palette.column(row), css="roomy") for row in self.rows]
        columns = [Column(part, part.capitalize()), *scores, *differences]
        table = Table(f"{part}s", f"By {part}", columns, lines)
        figure = dots(table, axis_title, keys=[one.key for one in differences], marks_zero=True)
        return Chart(table, figure, f"To the right of the line, a model beats {self.reference.label}.")

    def _overall_verdict(self, higher: int, lower: int, comparisons: int) -> str:
        first, second = self.rows[higher].label, self.rows[lower].label
        difference = self._overall.difference(higher, lower, comparisons)
        lead = with_interval(difference.estimate)
        return {
            "clear": f"{first} is better overall than {second}, by {lead}.",
            "suggestive": f"{first} is perhaps better overall than {second}, by {lead}; it could be luck.",
            "none": f"These questions cannot tell {first} from {second} overall: the difference is {lead}.",
        }[difference.strength]

    def _dimension_verdict(self, higher: int, lower: int) -> str:
        found = {name: one.difference(higher, lower, self._dimension_tests) for name, one in self._dimensions.items()}
        sentences = []
        for index, sign in (higher, 1), (lower, -1):
            if won := [
                name for name, one in found.items() if one.strength == "clear" and one.estimate.value * sign > 0
            ]:
                sentences.append(f"{self.rows[index].label} is clearly better at {get_text_list(won, 'and')}.")
        return " ".join(sentences) or "No single dimension differs clearly."
