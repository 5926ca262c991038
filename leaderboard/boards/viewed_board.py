"""What every page of a board starts from."""

from collections.abc import Iterable
from functools import cached_property
from typing import Self

from django.http import Http404, HttpRequest

from evaluation.statistics.intervals import Estimate
from evaluation.suites import Suite
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.rows import Row, Standings, find_board, standings_of
from leaderboard.boards.scenario_scores import scores_of
from leaderboard.runs.gate import PUBLIC, Part, Viewer, boards_for, may_see
from leaderboard.runs.models import Board

_SECTIONS = {
    "board": "Ranking",
    "dimensions": "Dimensions",
    "scenarios": "Scenarios",
    "compare": "Compare",
    "methodology": "Methodology",
}
# A link's text, its address, and whether it leads to the current page.
Tab = tuple[str, str, bool]


class ViewedBoard:
    """A board that the gate lets this viewer see. `section` is the tab that the page belongs to."""

    def __init__(self, board: Board, viewer: Viewer, section: str = "") -> None:
        self.board, self.viewer, self._section = board, viewer, section

    @classmethod
    def named(cls, request: HttpRequest, suite: str, section: str = "") -> Self:
        boards = list(boards_for(request.user))
        board = find_board(boards, suite, request.GET.get("version"), request.GET.get("protocol"))
        viewed = cls(board, request.user, section)
        viewed._boards = boards
        return viewed

    @cached_property
    def _boards(self) -> list[Board]:
        return list(boards_for(self.viewer))

    @property
    def shows_text(self) -> bool:
        return may_see(self.viewer, Part.TEXT, self.board)

    @property
    def has_public_text(self) -> bool:
        return may_see(PUBLIC, Part.TEXT, self.board)

    @property
    def suite(self) -> Suite:
        return self.board.suite.spec

    @cached_property
    def standings(self) -> Standings:
        return standings_of(self.board)

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        """By name, with those of a category together."""
        listed = list(self.board.suite.scenarios.all())
        categories = [one.category for one in listed]
        return {one.name: one for one in sorted(listed, key=lambda one: categories.index(one.category))}

    def scenario(self, name: str) -> Scenario:
        if name not in self.scenarios:
            raise Http404(f"{self.board.suite} has no such scenario. It has: {', '.join(self.scenarios)}.")
        return self.scenarios[name]

    def scenario_scores(self, rows: Iterable[Row], *, raw: bool) -> dict[tuple[int, int], Estimate]:
        """By the ids of run and scenario."""
        return scores_of(rows, self.scenarios.values(), raw=raw)

    def section_tabs(self) -> list[Tab]:
        return [(title, self.board.url(page), page == self._section) for page, title in _SECTIONS.items()]

    def dimension_tabs(self) -> list[tuple[str, str]]:
        return [(name, self.board.url("dimension", name)) for name in (*self.suite.dimensions, "efficiency")]

    def suite_tabs(self) -> list[Tab]:
        alike = [one for one in self._boards if one.protocol == self.board.protocol]
        names = [one.suite.name for one in alike]
        return [
            self._tab(one.suite.spec.title + (f" v{one.suite.version}" if names.count(one.suite.name) > 1 else ""), one)
            for one in sorted(alike, key=lambda one: one.suite.place_in_menus)
        ]

    def protocol_tabs(self) -> list[Tab]:
        return [self._tab(one.protocol.capitalize(), one) for one in self._boards if one.suite == self.board.suite]

    def _tab(self, title: str, board: Board) -> Tab:
        return title, board.url(self._section or "board"), board == self.board
