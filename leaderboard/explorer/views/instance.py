from collections import defaultdict

from django.http import HttpRequest, HttpResponse

from evaluation.grading import PASS_MARK
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import MODEL, NO_RUNS, Palette
from leaderboard.boards.evidence_links import predictions_url
from leaderboard.boards.model_choice import ModelChoice
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.access import sealed_page
from leaderboard.explorer.answer_cells import (
    answer_cell,
    reading_cell,
    reasoning_cell,
    verdict_cell,
    without_empty_texts,
)
from leaderboard.explorer.outcomes import RIGHT
from leaderboard.explorer.questions import Questions
from leaderboard.runs.reading import read_prediction
from leaderboard.web.errors import Missing
from leaderboard.web.pages import choice, paged, respond
from leaderboard.web.tables import Cell, Column, Table

_COLUMNS = (
    MODEL,
    Column("output", "Output", "What it wrote, or the option that it found likeliest.", css="prose"),
    Column("reasoning", "Reasoning", "What it thought before it answered.", css="prose"),
    Column("answer", "Read as", "The answer that was found in the output."),
    Column("confidence", "Confidence", "The probability that it gave its answer.", "number"),
    Column("credit", "Verdict", "Its mark, from 0 to 1. It leads to this model's exact prompt.", "number"),
    Column("explanation", "Why", "The scorer's reason for the mark, with any judge's.", css="prose"),
    Column("flipped_by", "Flipped by", "The perturbed copies on which its verdict is not that of the original."),
)


@cached
def instance_page(request: HttpRequest, suite: str, name: str, key: str) -> HttpResponse:
    viewed = ViewedBoard.with_scenario(request, suite, name)
    if not viewed.shows_text:
        return sealed_page(request, viewed)
    scenario, questions = viewed.scenario(name), Questions(viewed.board, viewed.viewer)
    if not (instance := scenario.instances.filter(key=key).first()):
        links = [(scenario.title, viewed.board.url("scenario", scenario.name))]
        raise Missing(f"{scenario.title} has no question called {key[:80]!r} on this board.", links)
    entrants, by_run = viewed.standings.entrants, viewed.rows.by_run
    copies = instance.predictions.filter(run=next(iter(by_run), None), trial=0).values_list("perturbation", flat=True)
    query = ModelChoice(viewed, request.GET)
    query.fields["copy"] = choice((kind, kind) for kind in copies if kind)
    query.fields["prompt"] = choice([("whole", "whole")])
    copy = query("copy") or ""
    page = paged(request, "answers", query("model") or entrants)

    records: dict[int, dict[str, str]] = defaultdict(dict)
    passed: dict[int, dict[str, bool]] = defaultdict(dict)
    stored = instance.predictions.filter(run__in=[row.run.pk for row in page], trial=0)
    for run_id, perturbation, accuracy, record in stored.values_list("run", "perturbation", "accuracy", "record"):
        records[run_id][perturbation], passed[run_id][perturbation] = record, accuracy > PASS_MARK
    palette, lines, varies = Palette(page), [], False
    for row in page:
        # A variant with other examples may lack a copy. Its original stands in, as it does in the scores.
        shown = copy if copy in records[row.run.pk] else ""
        prediction, verdicts = read_prediction(records[row.run.pk][shown], viewed.viewer), passed[row.run.pk]
        varies = varies or prediction.preparation is not None
        cells = [
            answer_cell(prediction, questions.item(scenario, key, shown), harmful=scenario.harmful),
            reasoning_cell(prediction, harmful=scenario.harmful),
            reading_cell(prediction, harmful=scenario.harmful),
            Cell(prediction.scores.get("confidence")),
            verdict_cell(prediction, predictions_url(row.run.pk, scenario=name, instance=key)),
            Cell(prediction.explanation, style="harmful" if scenario.harmful else "output"),
            Cell(", ".join(kind for kind, is_right in verdicts.items() if is_right != verdicts[""])),
        ]
        lines.append(palette.model_line(row, *cells))

    right = instance.predictions.filter(RIGHT, perturbation=copy, trial=0).order_by().values_list("run", flat=True)
    context = {
        "viewed": viewed,
        "query": query,
        "scenario": scenario,
        "scenario_url": viewed.board.url("scenario", name),
        "instance": instance,
        "copy": copy,
        "varies": varies,
        "asked": questions.asked(scenario, key, copy, whole=bool(query("prompt"))),
        "questions": questions,
        "right_count": sum(run_id in by_run and not by_run[run_id].is_baseline for run_id in right),
        "page": page,
        "table": without_empty_texts(Table("answers", "Every model's answer", _COLUMNS, lines, empty=NO_RUNS)),
    }
    return respond(request, "explorer/instance.html", context)
