"""What a visitor asks of a board. The page and the API read the same parameters."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from django import forms
from django.http import QueryDict

from evaluation.analysis.standings import Ranking
from leaderboard.boards.cells import RANK, Palette, rank_cell
from leaderboard.boards.ranking_table import columns
from leaderboard.boards.ranking_table.columns import BoardColumn
from leaderboard.boards.rows import Row
from leaderboard.boards.view_state import ViewState
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.web.pages import choice
from leaderboard.web.tables import Column, Table

_DEFAULT_FACTS = ("speed", "parameters")
# A suite that is made for chat and reasoning models meets many whose size is unknown, and whose replies are long.
_FACTS_OF_WRITING = ("question_cost", "question_seconds", "question_reasoning")
_AXIS_FACTS = ("parameters", "speed", "latency", "cost", "question_tokens", *_FACTS_OF_WRITING)


class BoardQuery(ViewState):
    view = choice([("dimensions", "Dimensions"), ("categories", "Categories")])

    def __init__(self, viewed: ViewedBoard, parameters: QueryDict) -> None:
        data = parameters.copy()
        data.setlist("columns", [key for keys in data.getlist("columns") for key in keys.split(",") if key])
        super().__init__(viewed.suite, data)
        self.viewed, self.by_category = viewed, data.get("view") == "categories"
        self._dimensions = [
            columns.dimension_column(viewed.suite, name, raw=self.is_raw) for name in viewed.suite.dimensions
        ]
        self._scores = columns.category_columns(viewed, raw=self.is_raw) if self.by_category else self._dimensions
        self._facts = columns.fact_columns(viewed)
        usual = _FACTS_OF_WRITING if viewed.shows_effort else _DEFAULT_FACTS
        self._usual_facts = tuple(fact for fact in usual if not (fact == "question_seconds" and viewed.has_images))
        self.usual_axis = "question_tokens" if viewed.shows_effort else "parameters"

        optional = _options([*self._scores, *self._facts])
        sorts = ["model", "overall", *dict(optional)]
        scores = [("overall", "Overall"), *_options(self._dimensions)]
        axes = dict.fromkeys([self.usual_axis, *_AXIS_FACTS])
        self.fields |= {
            "columns": forms.MultipleChoiceField(
                choices=optional, required=False, error_messages=choice(optional).error_messages
            ),
            "sort": choice((f"{sign}{key}", key) for sign in ("", "-") for key in sorts),
            "y": choice(scores, "Score"),
            "x": choice([*((key, dict(optional)[key]) for key in axes), *scores], "Against"),
        }

    @cached_property
    def ranking(self) -> Ranking[Row]:
        return self.viewed.rows.ranking(self.weights)

    @cached_property
    def offered(self) -> dict[str, BoardColumn]:
        listed = [columns.MODEL_COLUMN, columns.overall_column(self.ranking), *self._scores, *self._facts]
        return {column.key: column for column in listed}

    def axis(self, key: str) -> BoardColumn:
        return ({column.key: column for column in self._dimensions} | self.offered)[key]

    @property
    def sorted_column(self) -> BoardColumn:
        return self.offered[(self("sort") or "overall").removeprefix("-")]

    @property
    def descends(self) -> bool:
        return not self("sort") or self("sort").startswith("-")

    @cached_property
    def shown(self) -> list[BoardColumn]:
        chosen = self("columns") or [*(score.key for score in self._scores), *self._usual_facts]
        keys = ("model", "overall", self.sorted_column.key, *chosen)
        return [offer for key, offer in self.offered.items() if key in keys]

    @cached_property
    def passing(self) -> list[Row]:
        return self.apply(self.viewed.standings.entrants)

    @cached_property
    def rows(self) -> list[Row]:
        """The rows after filtering and sorting."""
        rows = self.passing
        values = dict(zip(rows, map(self.sorted_column.value, rows), strict=True))
        known = sorted((row for row in rows if values[row] is not None), key=values.__getitem__, reverse=self.descends)
        return [*known, *(row for row in rows if values[row] is None)]

    def table(self, rows: Sequence[Row]) -> Table:
        ranks, palette = self.ranking.ranks(rows), Palette(rows)
        headings = [replace(RANK, url=self._sort_url("-overall")), *map(self._heading, self.shown)]
        cells = {row: [rank_cell(ranks.get(row)), *(offer.cell(row) for offer in self.shown)] for row in rows}
        lines = [palette.line(row, cells[row]) for row in rows]
        css = "ranking dense" if len(self.shown) > 10 else "ranking"
        return Table("board", f"{self.viewed.suite.title} board", headings, lines, css)

    def _heading(self, offer: BoardColumn) -> Column:
        is_sorted = offer.key == self.sorted_column.key
        descends_next = not self.descends if is_sorted else offer.higher_is_better
        is_added = offer in self._facts and offer.key not in self._usual_facts
        # A narrow screen scrolls to the column that the visitor asked for.
        is_asked = (is_sorted and offer.key not in ("model", "overall")) or (is_added and not self("sort"))
        return replace(
            offer.column,
            url=self._sort_url(f"-{offer.key}" if descends_next else offer.key),
            order=("descending" if self.descends else "ascending") if is_sorted else "",
            css=f"{offer.column.css} asked".strip() if is_asked else offer.column.css,
        )

    def _sort_url(self, sort: str) -> str:
        return self._query_without([], sort=sort)


def _options(listed: Sequence[BoardColumn]) -> list[tuple[str, str]]:
    return [(offer.key, offer.column.title) for offer in listed]
