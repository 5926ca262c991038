"""What a visitor asks of a board. The page and the API read the same parameters."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from django import forms
from django.http import QueryDict

from evaluation.analysis.standings import Ranking
from leaderboard.boards.cells import NO_RUNS, RANK, Palette, rank_cell
from leaderboard.boards.ranking_table import columns
from leaderboard.boards.ranking_table.columns import BoardColumn
from leaderboard.boards.ranking_table.filters import ModelFilters
from leaderboard.boards.ranking_table.presets import Preset, presets_for
from leaderboard.boards.rows import Row
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.web.pages import choice
from leaderboard.web.tables import Column, Table

WEIGHT_PREFIX = "w_"
_DEFAULT_FACTS = ("speed", "parameters")
_AXIS_FACTS = ("parameters", "speed", "latency", "cost")


class BoardQuery(ModelFilters):
    view = choice([("dimensions", "Dimensions"), ("categories", "Categories")])
    scale = choice([("corrected", "Chance-corrected"), ("raw", "Raw")])

    def __init__(self, viewed: ViewedBoard, parameters: QueryDict) -> None:
        data = parameters.copy()
        data.setlist("columns", [key for keys in data.getlist("columns") for key in keys.split(",") if key])
        super().__init__(data)
        self.viewed, self.presets = viewed, presets_for(viewed.suite.dimensions)
        self.is_raw, self.by_category = data.get("scale") == "raw", data.get("view") == "categories"
        self._dimensions = [
            columns.dimension_column(viewed.suite, name, raw=self.is_raw) for name in viewed.suite.dimensions
        ]
        self._scores = columns.category_columns(viewed, raw=self.is_raw) if self.by_category else self._dimensions
        self._facts = columns.fact_columns(viewed.standings)

        optional = _options([*self._scores, *self._facts])
        sorts = ["model", "overall", *dict(optional)]
        scores = [("overall", "Overall"), *_options(self._dimensions)]
        self.fields |= {
            "columns": forms.MultipleChoiceField(
                choices=optional, required=False, error_messages=choice(optional).error_messages
            ),
            "sort": choice((f"{sign}{key}", key) for sign in ("", "-") for key in sorts),
            "preset": choice((name, preset.title) for name, preset in self.presets.items()),
            "y": choice(scores, "Score"),
            "x": choice([*((key, dict(optional)[key]) for key in _AXIS_FACTS), *scores], "Against"),
        }
        for name in viewed.suite.dimensions:
            self.fields[WEIGHT_PREFIX + name] = forms.FloatField(required=False, min_value=0, max_value=1000)

    def clean(self) -> None:
        given = self._given_weights()
        if given and sum(given.values()) < 1e-6:
            for name in given:
                del self.cleaned_data[WEIGHT_PREFIX + name]
            self.add_error(WEIGHT_PREFIX + next(iter(given)), "At least one weight must be above 0.")

    @property
    def problems(self) -> list[str]:
        # A misspelt weight would otherwise change the ranking without a word.
        unknown = [name for name in self.data if name.startswith(WEIGHT_PREFIX) and name not in self.fields]
        dimensions = ", ".join(self.viewed.suite.dimensions)
        return [*super().problems, *(f"{name[:40]}: This board's dimensions are {dimensions}." for name in unknown[:3])]

    @cached_property
    def chosen_preset(self) -> Preset | None:
        self.is_valid()
        return None if self._given_weights() else self.presets.get(self("preset"))

    @cached_property
    def ranking(self) -> Ranking[Row]:
        preset = self.chosen_preset
        return Ranking(self.viewed.standings, preset.weights if preset else self._given_weights())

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
        chosen = self("columns") or [*(score.key for score in self._scores), *_DEFAULT_FACTS]
        keys = ("model", "overall", self.sorted_column.key, *chosen)
        return [offer for key, offer in self.offered.items() if key in keys]

    @cached_property
    def rows(self) -> list[Row]:
        """The rows after filtering and sorting. Any filter leaves the baselines out."""
        standings = self.viewed.standings
        rows = self.apply(standings.ranked) if self.active else standings.entrants
        values = dict(zip(rows, map(self.sorted_column.value, rows), strict=True))
        known = sorted((row for row in rows if values[row] is not None), key=values.__getitem__, reverse=self.descends)
        return [*known, *(row for row in rows if values[row] is None)]

    def table(self, rows: Sequence[Row]) -> Table:
        ranks, palette = self.ranking.ranks(rows), Palette(rows)
        headings = [replace(RANK, url=self._sort_url("-overall")), *map(self._heading, self.shown)]
        cells = {row: [rank_cell(ranks.get(row)), *(offer.cell(row) for offer in self.shown)] for row in rows}
        lines = [palette.line(row, cells[row]) for row in rows]
        css = "ranking dense" if len(self.shown) > 10 else "ranking"
        empty = "No model passes these filters. Remove one to see more." if self.active else NO_RUNS
        return Table("board", f"{self.viewed.suite.title} board", headings, lines, css, empty)

    def _heading(self, offer: BoardColumn) -> Column:
        is_sorted = offer.key == self.sorted_column.key
        descends_next = not self.descends if is_sorted else offer.higher_is_better
        # A phone has room for only one score, and keeps this one.
        is_kept = offer.key == ("overall" if self.sorted_column.key == "model" else self.sorted_column.key)
        return replace(
            offer.column,
            url=self._sort_url(f"-{offer.key}" if descends_next else offer.key),
            order=("descending" if self.descends else "ascending") if is_sorted else "",
            css=f"{offer.column.css} kept".strip() if is_kept else offer.column.css,
        )

    def _sort_url(self, sort: str) -> str:
        parameters = self.data.copy()  # type: ignore[attr-defined]
        parameters.pop("page", None)
        parameters["sort"] = sort
        return f"?{parameters.urlencode()}"

    def _given_weights(self) -> dict[str, float]:
        weights = {name: self.cleaned_data.get(WEIGHT_PREFIX + name) for name in self.viewed.suite.dimensions}
        return {name: weight for name, weight in weights.items() if weight is not None}


def _options(listed: Sequence[BoardColumn]) -> list[tuple[str, str]]:
    return [(offer.key, offer.column.title) for offer in listed]
