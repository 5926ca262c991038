from collections import defaultdict

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evaluation.errors import EvaluationError
from evaluation.items import ASK_FOR_CONFIDENCE
from leaderboard.benchmarks.items import items_of
from leaderboard.results.evidence import evidence_for
from leaderboard.results.models import Prediction, Run

INSTANCES_A_PAGE = 20
FILTERS = {"": "All", "wrong": "Less than full marks", "right": "Full marks", "flipped": "Worse in a copy"}


def predictions_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("model", "board__suite"), pk=run_id)
    scenarios = {scenario.name: scenario for scenario in run.board.suite.scenarios.all()}
    scenario = scenarios.get(request.GET.get("scenario", "")) or next(iter(scenarios.values()))
    show = request.GET.get("show", "") if request.GET.get("show") in FILTERS else ""
    originals = _filtered(run.predictions.filter(instance__scenario=scenario, perturbation=""), show)
    page = Paginator(originals.values_list("instance_id", flat=True), INSTANCES_A_PAGE).get_page(
        request.GET.get("page")
    )
    try:
        items, data_problem = items_of(run.board.suite, scenario.name), False
    except EvaluationError:
        items, data_problem = {}, True
    families = defaultdict(list)
    for prediction in run.predictions.filter(instance__in=list(page)):
        families[prediction.instance_id].append(evidence_for(prediction, items, run.header))
    context = {
        "run": run,
        "scenario": scenario,
        "scenarios": scenarios.values(),
        "found": run.header.scores.scenarios.get(scenario.name),
        "filters": FILTERS,
        "show": show,
        "page": page,
        "families": [(original, copies) for original, *copies in families.values()],
        "data_problem": data_problem,
        "confidence_question": ASK_FOR_CONFIDENCE.question,
    }
    return render(request, "results/predictions.html", context)


def _filtered(originals: QuerySet[Prediction], show: str) -> QuerySet[Prediction]:
    if show == "flipped":
        copies = Prediction.objects.filter(run=OuterRef("run"), instance=OuterRef("instance"))
        return originals.filter(Exists(copies.filter(accuracy__lt=OuterRef("accuracy"))))
    if show:
        return originals.filter(accuracy=1) if show == "right" else originals.filter(accuracy__lt=1)
    return originals
