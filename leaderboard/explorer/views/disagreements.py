from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import Avg, F, Q
from django.db.models.functions import Greatest, Least
from django.http import HttpRequest, HttpResponse

from evaluation.analysis.dimensions import title_of
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import MODEL, difference_cell, model_cell, overall_cell
from leaderboard.boards.evidence_links import dimension_url, metric_url
from leaderboard.boards.model_choice import ModelChoice
from leaderboard.boards.rows import Row
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.access import sealed_page
from leaderboard.explorer.answer_cells import answer_cell, reasoning_cell, verdict_cell, without_empty_texts
from leaderboard.explorer.outcomes import ORIGINAL
from leaderboard.explorer.questions import QUESTION, Questions
from leaderboard.explorer.viewed_run import scope_of
from leaderboard.runs.models import Prediction
from leaderboard.runs.reading import read_prediction
from leaderboard.web.pages import choice, paged, respond
from leaderboard.web.tables import Cell, Column, Line, Table
from leaderboard.web.tables.markup import written

ROWS_A_PAGE = 25


@cached
def disagreements_page(request: HttpRequest, suite: str) -> HttpResponse:
    viewed = ViewedBoard.named(request, suite, "compare")
    if not viewed.shows_text:
        return sealed_page(request, viewed)
    query = ModelChoice(viewed, request.GET)
    dimensions = [(name, title_of(name)) for name in viewed.suite.dimensions]
    titles = [(name, scenario.title) for name, scenario in viewed.scenarios.items()]
    query.fields["dimension"] = choice(dimensions, "Dimension", blank="All")
    query.fields["scenario"] = choice(titles, "Scenario", blank="All")
    rows: list[Row] = query("model")
    if len(rows) < 2:
        raise BadRequest(" ".join(["Give `model` two to five times.", *query.problems]))
    theirs = Prediction.objects.filter(run__in=[row.run.pk for row in rows])
    # Repeats are averaged, and the first one is shown.
    marks = {f"mark_{row.run.pk}": Avg("accuracy", filter=Q(run=row.run.pk)) for row in rows}
    disputed: Iterable[Mapping[str, Any]] = (
        theirs.filter(_scope(viewed, query("dimension"), query("scenario")))
        .values("instance", "perturbation")
        .annotate(**marks)
        .annotate(high=Greatest(*marks), low=Least(*marks))
        # A variant with other examples may lack a copy.
        .filter(high__gt=F("low"), **{f"{mark}__isnull": False for mark in marks})
        .order_by(F("low") - F("high"), "instance", "perturbation")
    )
    keys = [(question["instance"], question["perturbation"]) for question in disputed]
    page = paged(request, "disagreements", keys, ROWS_A_PAGE)
    records: dict[tuple[int, str], dict[int, str]] = defaultdict(dict)
    stored = theirs.filter(instance__in={instance for instance, _ in page}, trial=0)
    for instance, perturbation, run_id, record in stored.values_list("instance", "perturbation", "run", "record"):
        records[instance, perturbation][run_id] = record
    questions = Questions(viewed.board, viewed.viewer)
    columns = [
        Column("instance", "Instance", extras=("scenario", "perturbation"), css="key"),
        *QUESTION,
        *(column for row in rows for column in _columns_of(row)),
    ]
    lines = [_line(viewed, rows, records[question], questions) for question in page]
    table = Table("disagreements", "Disagreements", columns, lines, empty=_why_none(viewed, query))
    context = {
        "viewed": viewed,
        "query": query,
        "rows": rows,
        "compare_url": viewed.board.url("compare", model=[row.model.id for row in rows]),
        "page": page,
        "questions": questions,
        "table": without_empty_texts(table),
        "differences": _differences(viewed, query, [[question[name] for name in marks] for question in disputed]),
    }
    return respond(request, "explorer/disagreements.html", context)


def _columns_of(row: Row) -> tuple[Column, Column]:
    return (
        Column(row.model.id, row.label, extras=(f"{row.model.id}_credit",), css="prose"),
        Column(f"{row.model.id}_reasoning", f"Reasoning of {row.label}", css="prose"),
    )


def _why_none(viewed: ViewedBoard, query: ModelChoice) -> str:
    dimension, scenario = query("dimension"), query("scenario")
    if dimension and scenario and scenario not in viewed.suite.dimensions[dimension].scenarios:
        return f"{viewed.scenarios[scenario].title} does not count in {dimension}. Set one of the two to All."
    return "They earn the same on all these questions."


def _scope(viewed: ViewedBoard, dimension: str | None, scenario: str | None) -> Q:
    """The originals, and the copies too where the dimension is made of them."""
    scope = Q(instance__scenario=viewed.scenarios[scenario]) if scenario else Q()
    return scope & (scope_of(viewed, viewed.suite.dimensions[dimension].parts) if dimension else ORIGINAL)


def _differences(viewed: ViewedBoard, query: ModelChoice, marks: Sequence[Sequence[float]]) -> Table:
    """The figures of the comparison that leads here. `marks` has each model's mark on each disputed question."""
    rows, dimension, scenario = query("model"), query("dimension"), query("scenario")
    comparison = viewed.compare(rows)
    if scenario:
        title, differences = f"Score on {viewed.scenarios[scenario].title}", comparison.scenarios[scenario]
        scores = [Cell(row.headline["scenarios"][scenario], url=metric_url(row.run.pk, scenario)) for row in rows]
    elif dimension:
        title, differences = title_of(dimension), comparison.dimensions[dimension]
        scores = [Cell(row.estimate(dimension, "unclipped"), url=dimension_url(row.run.pk, dimension)) for row in rows]
    else:
        title, differences = viewed.ranking.title, comparison.overall
        scores = [overall_cell(row, viewed.ranking) for row in rows]
    lines = [Line([model_cell(rows[0]), scores[0], *[Cell(text="")] * 3])]
    for index, row in enumerate(rows[1:], 1):
        gains = [question[index] - question[0] for question in marks]
        counts = Cell(sum(gain > 0 for gain in gains)), Cell(sum(gain < 0 for gain in gains))
        lines.append(Line([model_cell(row), scores[index], difference_cell(differences[row]), *counts]))
    first = rows[0].label
    columns = [
        MODEL,
        Column("score", title, "It leads to the counts and the sum that make it.", "score"),
        Column("difference", "Difference", f"Its score less that of {first}.", "score", extras=("verdict",)),
        Column("more", "Earns more on", f"The questions below on which it earns more than {first}.", "number"),
        Column("less", "Earns less on", "Those on which it earns less.", "number"),
    ]
    return Table("differences", "The difference", columns, lines)


def _line(viewed: ViewedBoard, rows: list[Row], records: dict[int, str], questions: Questions) -> Line:
    predictions = [read_prediction(records[row.run.pk], viewed.viewer) for row in rows]
    first = predictions[0]
    scenario, key, copy = viewed.scenarios[first.scenario], first.instance_id, first.perturbation or ""
    link = questions.link(scenario, key, model=[row.model.id for row in rows], **({"copy": copy} if copy else {}))
    answers: list[Cell] = []
    for prediction in predictions:
        mark = prediction.scores["accuracy"]
        answer = answer_cell(prediction, questions.item(scenario, key, copy), harmful=scenario.harmful)
        note = f"{written(verdict_cell(prediction))} {answer.note}".strip()
        answers.append(replace(answer, note=note, extras=(mark,), shade=mark))
        answers.append(reasoning_cell(prediction, harmful=scenario.harmful))
    heading = replace(link, note=", ".join(filter(None, [scenario.title, copy])), extras=(scenario.name, copy))
    return Line([heading, *questions.cells(scenario, key, copy), *answers])
