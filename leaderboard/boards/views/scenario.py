from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse

from evaluation.perturbations.base import PROMPT_KINDS
from evaluation.running.measures import measure_named
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import MODEL, NO_RUNS, RANK, Palette, measure_cell, pickable_model_cell, rank_cell
from leaderboard.boards.descriptions import scenario_table
from leaderboard.boards.difficulty import scenario_by_level
from leaderboard.boards.frame import Frame
from leaderboard.boards.groups import group_heat_map
from leaderboard.boards.prompt_studies import exhibits
from leaderboard.boards.ranking_table.charts import CHART_ROWS
from leaderboard.boards.scenario_scores import Summaries, contests_of, findings_of, summaries_of
from leaderboard.boards.standings import Row
from leaderboard.explorer.evidence import QUESTION, Questions
from leaderboard.runs.models import PASS_MARK, Prediction
from leaderboard.web.pages import exports, paged, respond
from leaderboard.web.tables import Cell, Column, Line, Table

FAILURES_SHOWN = 20
_FIGURES_SHOWN = 7


@cached
def scenarios_page(request: HttpRequest, suite: str) -> HttpResponse:
    frame = Frame.named(request, suite, "scenarios")
    return respond(request, "results/scenarios.html", {"frame": frame, "table": scenario_table(frame)})


@cached
def scenario_page(request: HttpRequest, suite: str, name: str) -> HttpResponse:
    frame = Frame.named(request, suite, "scenarios")
    scenario, questions = frame.scenario(name), Questions(frame.board)
    ordered = sorted(frame.standings.by_run.values(), key=lambda row: -row.headline["scenarios"][name])
    page = paged(request, "ranking", ordered)
    rows = list(page)
    summaries, palette = summaries_of(rows, [scenario]), Palette(rows)
    failed, failures = _failures(request, frame, scenario, questions)
    kinds = [kind for kind in PROMPT_KINDS if any(kind in one.perturbed for one in summaries.values())]
    charts = [
        scenario_by_level(scenario, summaries, palette),
        group_heat_map(scenario, rows[:CHART_ROWS], summaries, palette),
        *(exhibits(frame, kinds, findings_of(palette.rows), palette, name) if kinds else ()),
    ]
    context = {
        "frame": frame,
        "scenario": scenario,
        "page": page,
        "table": _ranking(frame, scenario, rows, summaries, palette),
        "charts": [chart for chart in charts if chart],
        "failures": failures,
        "failed": failed,
        "found": next(iter(summaries.values()), None),
        "example": questions.example(scenario),
        "questions": questions,
        "dimensions": [
            (key, frame.board.url("dimension", key))
            for key, one in frame.suite.dimensions.items()
            if name in one.scenarios
        ],
    }
    return respond(request, "results/scenario.html", context)


def _ranking(frame: Frame, scenario: Scenario, rows: Sequence[Row], summaries: Summaries, palette: Palette) -> Table:
    ranked = {row: row.position for row in rows if row.position is not None}
    ranks = {}
    if ranked:
        clusters = {scenario: summaries[rows[0], scenario].clusters}
        found = contests_of(frame.standings.rows, clusters)[scenario].ranks(list(ranked.values()))
        ranks = dict(zip(ranked, found, strict=True))
    measured = (name for row in rows for name, one in summaries[row, scenario].metrics.items() if one.low is not None)
    names = list(dict.fromkeys(["accuracy", *measured]))[:_FIGURES_SHOWN]
    score, *others = (
        Column(name, measure_named(name).title, measure_named(name).description, "score") for name in names
    )
    lines = []
    for row in rows:
        first, *rest = (measure_cell(row.run.pk, scenario.name, name, summaries[row, scenario]) for name in names)
        lines.append(
            palette.line(row, [rank_cell(ranks.get(row)), pickable_model_cell(row), replace(first, style="bar"), *rest])
        )
    columns = [RANK, MODEL, replace(score, css="overall kept", order="descending"), *others]
    return Table("ranking", f"Ranking on {scenario.title}", columns, lines, "ranking", NO_RUNS)


def _failures(request: HttpRequest, frame: Frame, scenario: Scenario, questions: Questions) -> tuple[int, Table]:
    """How many instances no ranked model gets right, and the first of them."""
    columns = [Column("instance", "Instance"), Column("group", "Sub-group"), *QUESTION]
    table = Table("failures", "Questions that every model fails", columns, [], empty="They are secret for now.")
    if frame.board.suite.is_sealed:
        return 0, table
    ranked = frame.standings.rows
    right = Prediction.objects.filter(
        instance=OuterRef("pk"),
        perturbation="",
        accuracy__gt=PASS_MARK,
        run__board=frame.board,
        run__unranked_reason="",
        run__is_hidden=False,
    ).exclude(run__in=[row.run.pk for row in frame.standings.baselines])
    # As a value and not as a filter, so that the database stops at each instance's first right answer.
    failed = (
        [one for one in scenario.instances.annotate(is_solved=Exists(right)) if not one.is_solved] if ranked else []
    )
    lines = [
        Line([questions.link(scenario, one.key), Cell(one.group), *questions.cells(scenario, one.key)])
        for one in (failed if exports(request, "failures", is_first=False) else failed[:FAILURES_SHOWN])
    ]
    empty = "Every question was answered rightly by at least one ranked model." if ranked else NO_RUNS
    return len(failed), replace(table, lines=lines, empty=empty)
