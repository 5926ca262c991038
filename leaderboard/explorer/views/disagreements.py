from collections import defaultdict
from dataclasses import replace

from django.core.exceptions import BadRequest
from django.db.models import F, Max, Min, Q
from django.http import HttpRequest, HttpResponse

from evaluation import perturbations
from evaluation.formats import schema
from evaluation.running.measures import MEASURES
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import credit_cell
from leaderboard.boards.choosing import ModelChoice
from leaderboard.boards.frame import Frame
from leaderboard.boards.standings import Row
from leaderboard.explorer.answers import answer_cell
from leaderboard.explorer.evidence import QUESTION, Questions
from leaderboard.explorer.views.sealed import sealed_page
from leaderboard.runs.models import Prediction
from leaderboard.web.pages import choice, paged, respond
from leaderboard.web.tables import Cell, Column, Line, Table
from leaderboard.web.tables.markup import written

ROWS_A_PAGE = 25


@cached
def disagreements_page(request: HttpRequest, suite: str) -> HttpResponse:
    frame = Frame.named(request, suite, "compare")
    if frame.board.suite.is_sealed:
        return sealed_page(request, frame)
    query = ModelChoice(frame, request.GET)
    query.fields |= {
        "dimension": choice(((name, name.capitalize()) for name in frame.suite.dimensions), "Dimension", blank="All"),
        "scenario": choice(((name, one.title) for name, one in frame.scenarios.items()), "Scenario", blank="All"),
    }
    rows: list[Row] = query("model")
    if len(rows) < 2:
        raise BadRequest(" ".join(["Give `model` two to five times.", *query.problems]))
    theirs = Prediction.objects.filter(run__in=[row.run.pk for row in rows])
    disputed = (
        theirs.filter(_scope(frame, query("dimension"), query("scenario")))
        .values("instance", "perturbation")
        .annotate(high=Max("accuracy"), low=Min("accuracy"))
        .filter(high__gt=F("low"))
        .order_by(F("low") - F("high"), "instance", "perturbation")
    )
    page = paged(request, "disagreements", [(one["instance"], one["perturbation"]) for one in disputed], ROWS_A_PAGE)
    records: dict[tuple[int, str], dict[int, str]] = defaultdict(dict)
    stored = theirs.filter(instance__in={instance for instance, _ in page})
    for instance, perturbation, run_id, record in stored.values_list("instance", "perturbation", "run", "record"):
        records[instance, perturbation][run_id] = record
    questions = Questions(frame.board)
    columns = [
        Column("instance", "Instance", extras=("scenario", "perturbation")),
        *QUESTION,
        *(Column(row.model.id, row.label, extras=(f"{row.model.id}_credit",), css="prose") for row in rows),
    ]
    lines = [_line(frame, rows, records[one], questions) for one in page]
    context = {
        "frame": frame,
        "query": query,
        "rows": rows,
        "compare_url": frame.board.url("compare", model=[row.model.id for row in rows]),
        "page": page,
        "questions": questions,
        "table": Table("disagreements", "Disagreements", columns, lines, empty=_why_none(frame, query)),
    }
    return respond(request, "results/disagreements.html", context)


def _why_none(frame: Frame, query: ModelChoice) -> str:
    dimension, scenario = query("dimension"), query("scenario")
    if dimension and scenario and scenario not in frame.suite.dimensions[dimension].scenarios:
        return f"{frame.scenarios[scenario].title} does not count in {dimension}. Set one of the two to All."
    return "They earn the same on all these questions."


def _scope(frame: Frame, dimension: str | None, scenario: str | None) -> Q:
    """The originals, and the copies too where the dimension is made of them."""
    scope = Q(instance__scenario=frame.scenarios[scenario]) if scenario else Q()
    if not dimension:
        return scope & Q(perturbation="")
    chosen = frame.suite.dimensions[dimension]
    kinds = {MEASURES[metric].copies for metric in chosen.metrics}
    copies = {
        name for one in frame.suite.scenarios for name in one.perturbations if perturbations.get(name).kind in kinds
    }
    return scope & Q(instance__scenario__name__in=chosen.scenarios, perturbation__in=["", *copies])


def _line(frame: Frame, rows: list[Row], records: dict[int, str], questions: Questions) -> Line:
    predictions = [schema.Prediction.model_validate_json(records[row.run.pk]) for row in rows]
    scenario, key, copy = (
        frame.scenarios[predictions[0].scenario],
        predictions[0].instance_id,
        predictions[0].perturbation or "",
    )
    link = questions.link(scenario, key, model=[row.model.id for row in rows], **({"copy": copy} if copy else {}))
    answers: list[Cell] = []
    for one in predictions:
        credit = one.scores["accuracy"]
        answer = answer_cell(one, questions.item(scenario, key, copy), harmful=scenario.harmful)
        answers.append(
            replace(
                answer, note=f"{written(credit_cell(credit))} {answer.note}".strip(), extras=(credit,), shade=credit
            )
        )
    heading = replace(link, note=", ".join(filter(None, [scenario.title, copy])), extras=(scenario.name, copy))
    return Line([heading, *questions.cells(scenario, key, copy), *answers])
