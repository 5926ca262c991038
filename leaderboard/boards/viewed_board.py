"""A board as one viewer sees it. Every page of a board starts from this, and reads its runs through it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from django.conf import settings
from django.http import Http404, HttpRequest, QueryDict
from django.urls import reverse

from evaluation import suites
from evaluation.adapters.inputs import SPEECH
from evaluation.analysis.comparison import Comparison
from evaluation.analysis.dimensions import title_of
from evaluation.analysis.findings import Findings
from evaluation.analysis.standings import Ranking, Standings, scenario_contest
from evaluation.formats.schema import ScenarioScores
from evaluation.statistics.intervals import Estimate
from evaluation.statistics.ranks import Contest
from evaluation.suites import Suite, fitting
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.board_choice import ListedBoards, board_title, find_board
from leaderboard.boards.rows import Row, Rows, rows_of
from leaderboard.boards.view_state import ViewState
from leaderboard.runs.gate import PUBLIC, Part, Viewer, may_see
from leaderboard.runs.models import Board, Run, ScenarioScore
from leaderboard.web.carrying import Carried
from leaderboard.web.errors import Missing, is_api
from leaderboard.web.tables import Cell

_SECTIONS = ("board", "dimensions", "scenarios", "compare", "methodology")
# A link's text, its address, and whether it leads to the current page.
Tab = tuple[str, str, bool]
ScoreKey = tuple[Row, Scenario]
ScoresByRow = Mapping[ScoreKey, ScenarioScores]
FindingsByRow = Mapping[Row, Findings]


class ViewedBoard:
    """A board that the gate lets this viewer see. `section` is the tab that the page belongs to."""

    def __init__(self, board: Board, viewer: Viewer, section: str = "", parameters: QueryDict | None = None) -> None:
        self.board, self.viewer, self._section, self._parameters = board, viewer, section, parameters or QueryDict()

    @classmethod
    def of(cls, request: HttpRequest, board: Board, section: str = "") -> Self:
        """With the weights, filters and scale that the request's address holds."""
        return cls(board, request.user, section, request.GET)

    @classmethod
    def named(cls, request: HttpRequest, suite: str, section: str = "") -> Self:
        """Unless the address names one, a page of a lab's own suite is of its newest board with results."""
        boards, is_named = ListedBoards(request.user), request.GET.get("version") or request.GET.get("protocol")
        newest = None if is_named or is_api(request) or suite in suites.names() else boards.newest_with_results(suite)
        return cls._among(boards, request, suite, section, newest)

    @classmethod
    def with_scenario(cls, request: HttpRequest, suite: str, name: str) -> Self:
        """An address that names no version still leads to a scenario that the newer versions have dropped."""
        viewed = cls.named(request, suite, "scenarios")
        board = None if request.GET.get("version") or name in viewed.scenarios else viewed.board
        while board and (board := viewed.boards.before(board)):
            # The name is kept out of the query, since PostgreSQL cannot be asked for a NUL.
            if name in board.suite.scenarios.values_list("name", flat=True):
                return cls.of(request, board, "scenarios")
        return viewed

    @classmethod
    def front(cls, request: HttpRequest) -> Self:
        """The operator's chosen suite. Unless the address names a board of it, that is its newest with results."""
        boards, suite = ListedBoards(request.user), settings.SEXTANT_FRONT_SUITE
        # A front board that is private must not even be named to a visitor.
        if boards.all and not any(board.suite.name == suite for board in boards.all):
            names = [board.suite.name for board in boards.with_results or boards.all]
            suite = "core" if "core" in names else names[0]
        is_named = request.GET.get("version") or request.GET.get("protocol")
        return cls._among(boards, request, suite, "board", None if is_named else boards.newest_with_results(suite))

    @classmethod
    def _among(
        cls, boards: ListedBoards, request: HttpRequest, suite: str, section: str, board: Board | None = None
    ) -> Self:
        version, protocol = request.GET.get("version"), request.GET.get("protocol")
        try:
            board = board or find_board(boards.all, suite, version, protocol)
        except Http404:
            if is_api(request):
                raise
            raise _missing_board(boards, suite, version, protocol) from None
        viewed = cls.of(request, board if version else boards.or_earlier(board), section)
        viewed.boards = boards
        return viewed

    @cached_property
    def boards(self) -> ListedBoards:
        return ListedBoards(self.viewer)

    @property
    def shows_text(self) -> bool:
        return may_see(self.viewer, Part.TEXT, self.board)

    @property
    def has_public_text(self) -> bool:
        return may_see(PUBLIC, Part.TEXT, self.board)

    @property
    def shows_effort(self) -> bool:
        """Where every model writes at length, what a question takes of it stands beside its scores."""
        return bool(self.suite.protocol) and not self.is_for_recognisers

    @property
    def suite(self) -> Suite:
        return self.board.suite.spec

    @cached_property
    def is_for_recognisers(self) -> bool:
        return set(fitting.inputs_of(self.suite)) == SPEECH

    @cached_property
    def has_images(self) -> bool:
        return "image" in fitting.inputs_of(self.suite)

    @cached_property
    def rows(self) -> Rows:
        return rows_of(self.board)

    @property
    def standings(self) -> Standings[Row]:
        return self.rows.standings

    @cached_property
    def state(self) -> ViewState:
        return ViewState(self.suite, self._parameters)

    @cached_property
    def carried(self) -> Carried:
        return self.state.carried_to(self.suite)

    @cached_property
    def ranking(self) -> Ranking[Row]:
        """Under the visitor's weights, or else the suite's."""
        return self.rows.ranking(self.state.weights)

    @cached_property
    def best_first(self) -> list[Row]:
        """The ranked rows that pass the visitor's filters, in the order of their weights."""
        return sorted(self.state.apply(self.standings.ranked), key=self.ranking.value, reverse=True)

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        return by_category(list(self.board.suite.scenarios.all()))

    def scenario(self, name: str) -> Scenario:
        if name not in self.scenarios:
            links = [(scenario.title, self.board.url("scenario", key)) for key, scenario in self.scenarios.items()]
            raise Missing(f"{self.board.suite} has no scenario called {name[:80]!r}.", links)
        return self.scenarios[name]

    def scenario_scores(self, rows: Iterable[Row], scenarios: Iterable[Scenario]) -> ScoresByRow:
        stored = self._stored(rows, scenarios, "summary")
        return {key: ScenarioScores.model_validate(summary) for key, (summary,) in stored.items()}

    @cached_property
    def sample_scores(self) -> dict[Scenario, ScenarioScores]:
        """The first run's scores. Their counts and chance levels are the same in every complete run."""
        scored = self.scenario_scores(self.standings.entrants[:1], self.scenarios.values())
        return {scenario: scores for (_, scenario), scores in scored.items()}

    def raw_scores(self, rows: Iterable[Row]) -> dict[ScoreKey, tuple[Estimate, float]]:
        """Each scenario's own score and its chance level. This is much quicker than reading all its scores."""
        stored = self._stored(rows, self.scenarios.values(), "summary__metrics__accuracy", "summary__chance")
        return {key: (Estimate(**score), chance) for key, (score, chance) in stored.items()}

    def resamples(self, rows: Iterable[Row], scenarios: Iterable[Scenario]) -> dict[ScoreKey, bytes]:
        return {key: packed for key, (packed,) in self._stored(rows, scenarios, "resamples").items()}

    def findings(self, rows: Sequence[Row]) -> FindingsByRow:
        stored = dict(Run.objects.filter(pk__in=[row.run.pk for row in rows]).values_list("pk", "findings"))
        return {row: Findings.model_validate(stored[row.run.pk]) for row in rows}

    def scenario_contests(self, rows: Sequence[Row], clusters: Mapping[Scenario, int]) -> dict[str, Contest]:
        """By name, a contest among the rows for each scenario, given its number of clusters."""
        packed = self.resamples(rows, clusters)
        return {
            scenario.name: scenario_contest({row: packed[row, scenario] for row in rows}, scenario.name, count)
            for scenario, count in clusters.items()
        }

    def compare(self, rows: Sequence[Row]) -> Comparison[Row]:
        clusters = {scenario: self.sample_scores[scenario].clusters for scenario in self.scenarios.values()}
        return Comparison(self.standings, rows, self.scenario_contests(rows, clusters), self.state.weights)

    def dimension_cell(self, name: str) -> Cell:
        return Cell(name, title_of(name), url=self.board.url("dimension", name))

    def section_tabs(self) -> list[Tab]:
        titles = {page: page.capitalize() for page in _SECTIONS} | {"board": "Ranking"}
        if self._section == "series" or any(row.model.is_checkpoint for row in self.standings.ranked):
            titles["series"] = "Checkpoints"
        return [
            (title, self.carried.onto(self.board.url(page)), page == self._section) for page, title in titles.items()
        ]

    def dimension_tabs(self) -> list[Cell]:
        return [self.dimension_cell(name) for name in (*self.suite.dimensions, "efficiency")]

    def suite_tabs(self) -> list[Tab]:
        """Each suite version that has results, under this board's protocol if it has results under that."""
        offered = self._offered()
        by_version = {board.suite: board for board in offered}
        by_version |= {board.suite: board for board in offered if board.protocol == self.board.protocol}
        counts = Counter(version.name for version in by_version)
        return [
            self._tab(version.definition["title"] + f" v{version.version}" * (counts[version.name] > 1), board)
            for version, board in by_version.items()
        ]

    def protocol_tabs(self) -> list[Tab]:
        siblings = (board for board in self._offered() if board.suite == self.board.suite)
        return [self._tab(board.protocol.capitalize(), board) for board in siblings]

    def _offered(self) -> list[Board]:
        return [board for board in self.boards.all if board == self.board or board in self.boards.with_results]

    def _tab(self, title: str, board: Board) -> Tab:
        url = self.state.carried_to(board.suite.spec).onto(board.url(self._section or "board"))
        return title, url, board == self.board

    def _stored(self, rows: Iterable[Row], scenarios: Iterable[Scenario], *fields: str) -> dict[ScoreKey, list[Any]]:
        by_run, by_id = {row.run.pk: row for row in rows}, {scenario.pk: scenario for scenario in scenarios}
        wanted = ScenarioScore.objects.filter(run__in=by_run, scenario__in=by_id)
        stored = wanted.values_list("run", "scenario", *fields)
        return {(by_run[run_id], by_id[scenario_id]): values for run_id, scenario_id, *values in stored}


def by_category(scenarios: Sequence[Scenario]) -> dict[str, Scenario]:
    """By name, with those of a category together."""
    categories = [scenario.category for scenario in scenarios]
    ordered = sorted(scenarios, key=lambda scenario: categories.index(scenario.category))
    return {scenario.name: scenario for scenario in ordered}


def _missing_board(boards: ListedBoards, suite: str, version: str | None, protocol: str | None) -> Missing:
    """It leads to the suite that was probably meant or, failing that, to the boards that have results."""
    meant = [board for board in boards.all if board.suite.name.casefold() == suite.casefold()]
    asked = ", ".join(filter(None, [suite, version and f"version {version}", protocol]))
    links = [(board_title(board), board.get_absolute_url()) for board in meant or boards.with_results]
    return Missing(f"There is no board called {asked[:120]!r}.", [*links, ("All boards", reverse("boards"))])
