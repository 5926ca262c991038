from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse

from evaluation.instances import PROMPT_KINDS
from evaluation.statistics.ranks import Rank
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import (
    NO_RUNS,
    Palette,
    measure_cell,
    measure_column,
    ranking_table,
)
from leaderboard.boards.effort_cells import EFFORT_COLUMNS, effort_cell
from leaderboard.boards.prompt_studies import study_charts
from leaderboard.boards.ranking_table.charts import CHART_ROWS
from leaderboard.boards.rows import Row, Rows
from leaderboard.boards.sub_groups import group_heat_map, scenario_by_length, scenario_by_level
from leaderboard.boards.viewed_board import ScoresByRow, ViewedBoard
from leaderboard.explorer.outcomes import RIGHT
from leaderboard.explorer.questions import QUESTION, Questions
from leaderboard.published.same_benchmarks import published_leaders
from leaderboard.runs.gate import OPERATOR, Part, visible
from leaderboard.runs.models import Prediction
from leaderboard.web.pages import exports, paged, respond
from leaderboard.web.tables import Cell, Column, Line, Table

FAILURES_SHOWN = 20
_FIGURES_SHOWN = 7
# A rank needs every model's resamples from the database, so it is kept until the board changes. They are by scenario.
_known_ranks: WeakKeyDictionary[Rows, dict[str, dict[Row, Rank]]] = WeakKeyDictionary()


@cached
def scenario_page(request: HttpRequest, suite: str, name: str) -> HttpResponse:
    viewed = ViewedBoard.with_scenario(request, suite, name)
    scenario, questions = viewed.scenario(name), Questions(viewed.board, viewed.viewer)
    ordered = sorted(viewed.state.apply(viewed.standings.entrants), key=lambda row: -row.headline["scenarios"][name])
    page = paged(request, "ranking", ordered)
    rows = list(page)
    scored, palette = viewed.scenario_scores(rows, [scenario]), Palette(rows)
    failed, failures = _failures(request, viewed, scenario, questions)
    kinds = [kind for kind in PROMPT_KINDS if any(kind in scores.perturbed for scores in scored.values())]
    charts = [
        scenario_by_level(scenario, scored, palette),
        scenario_by_length(scenario, scored, palette),
        group_heat_map(scenario, rows[:CHART_ROWS], scored, palette),
        *(study_charts(viewed, kinds, viewed.findings(palette.rows), palette, name) if kinds else ()),
    ]
    dimensions = viewed.suite.dimensions
    context = {
        "viewed": viewed,
        "scenario": scenario,
        "page": page,
        "table": _ranking(viewed, scenario, rows, scored),
        "charts": [chart for chart in charts if chart],
        "failures": failures,
        "failed": failed,
        "published": published_leaders([name]),
        "sample": next(iter(scored.values()), None),
        "example": questions.example(scenario),
        "questions": questions,
        "dimensions": [viewed.dimension_cell(key) for key, part in dimensions.items() if name in part.scenarios],
    }
    return respond(request, "explorer/scenario.html", context)


def _ranking(viewed: ViewedBoard, scenario: Scenario, rows: Sequence[Row], scored: ScoresByRow) -> Table:
    ranks = _known_ranks.setdefault(viewed.rows, {}).setdefault(scenario.name, {})
    if unknown := [row for row in rows if row not in ranks and not row.is_baseline]:
        contests = viewed.scenario_contests(viewed.standings.ranked, {scenario: scored[rows[0], scenario].clusters})
        ranks.update(viewed.standings.ranks_in(contests[scenario.name], unknown))
    scores = {row: scored[row, scenario] for row in rows}
    measured = [name for own in scores.values() for name, figure in own.metrics.items() if figure.low is not None]
    names = list(dict.fromkeys(["accuracy", *measured]))[:_FIGURES_SHOWN]
    columns = [measure_column(name) for name in names]
    cells = {row: [measure_cell(row.run.pk, scenario.name, name, scores[row]) for name in names] for row in rows}
    if viewed.shows_effort:
        columns += EFFORT_COLUMNS.values()
        for row in rows:
            cells[row] += [effort_cell(row, figure, scenario.name) for figure in EFFORT_COLUMNS]
    return ranking_table(f"Ranking on {scenario.title}", columns, cells, ranks)


def _failures(request: HttpRequest, viewed: ViewedBoard, scenario: Scenario, questions: Questions) -> tuple[int, Table]:
    """How many instances no ranked model gets right, and the first of them."""
    columns = [Column("instance", "Instance", css="key"), Column("group", "Sub-group"), *QUESTION]
    table = Table("failures", "Questions that every model fails", columns, [], empty="They are secret for now.")
    if not viewed.shows_text:
        return 0, table
    ranked = viewed.standings.ranked
    counted = Prediction.objects.filter(run__board=viewed.board, run__unranked_reason="", perturbation="")
    counted = counted.exclude(run__in=[row.run.pk for row in viewed.standings.baselines])
    right = visible(OPERATOR, Part.SCORES, counted).filter(RIGHT, instance=OuterRef("pk"))
    # This is an annotation and not a filter, so that the database stops at each instance's first right answer.
    instances = scenario.instances.annotate(is_solved=Exists(right))
    failed = [instance for instance in instances if not instance.is_solved] if ranked else []
    lines = [
        Line([questions.link(scenario, instance.key), Cell(instance.group), *questions.cells(scenario, instance.key)])
        for instance in (failed if exports(request, "failures", is_first=False) else failed[:FAILURES_SHOWN])
    ]
    empty = "Every question was answered rightly by at least one ranked model." if ranked else NO_RUNS
    return len(failed), replace(table, lines=lines, empty=empty)
