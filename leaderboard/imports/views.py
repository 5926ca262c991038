from collections.abc import Iterator

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from evaluation.exchange.local_paths import shown_name
from evaluation.exchange.safe_values import UNKNOWN_TIME
from evaluation.exchange.tasks import DIRECTIONS, tasks_of
from evaluation.formats import schema
from evaluation.instances import Item
from leaderboard.boards.caching import cached
from leaderboard.explorer.questions import Questions
from leaderboard.imports import tables
from leaderboard.imports.exporting import export_of
from leaderboard.imports.forms import IF_TOO_LARGE, UPLOAD_BYTES, ImportForm
from leaderboard.imports.series import checkpoint_chart
from leaderboard.runs.gate import Part, may_see, runs_for, visible
from leaderboard.runs.models import BULKY, Run
from leaderboard.runs.reading import read_prediction
from leaderboard.web.errors import Missing, no_such_run
from leaderboard.web.pages import ROWS_A_PAGE, QueryForm, choice, exports, only_if, paged, respond
from leaderboard.web.request_size import takes_uploads
from leaderboard.web.tables.exports import zip_response


class _RunFilters(QueryForm):
    q = forms.CharField(label="Model", required=False, max_length=200)


@cached
def runs_page(request: HttpRequest) -> HttpResponse:
    runs = runs_for(request.user, Part.SCORES).exclude(imported_from="")
    sources = sorted(runs.order_by().values_list("imported_from", flat=True).distinct())
    query = _RunFilters(request.GET)
    query.fields["source"] = choice(((source, source) for source in sources), "Source", blank="Any")
    if query("source"):
        runs = runs.filter(imported_from=query("source"))
    runs = runs.filter(model__name__icontains=query("q") or "")
    page = paged(request, "runs", runs.defer("headline", *BULKY).order_by("-id"))
    return respond(request, "imports/list.html", {"query": query, "page": page, "table": tables.run_table(page)})


@cached
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run = _run(request, run_id)
    if not (origin := run.header.origin):
        return redirect(run)
    if not may_see(request.user, Part.SCORES, run):
        return respond(request, "imports/hidden.html", {"run": run})
    tasks, query = tasks_of(run.header), QueryForm(request.GET)
    query.fields["task"] = choice(((task.name, task.name) for task in tasks), "Task", blank="All")
    shown = [(task, metric) for task in tasks if query("task") in (None, "", task.name) for metric in task.metrics]
    page = paged(request, "figures", shown)
    context = {
        "run": run,
        "header": run.header,
        "is_dated": run.finished_at != UNKNOWN_TIME,
        "details": [(name.replace("_", " "), text) for name, text in origin.details.items() if name != DIRECTIONS],
        "query": query,
        "page": page,
        "table": tables.figure_table(page),
        "checkpoints": checkpoint_chart(run, request.user, shown[0][0]) if shown else None,
    }
    return respond(request, "imports/run.html", context)


@cached
def predictions_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run, query = _shown_run(request, run_id), QueryForm(request.GET)
    if not run.is_foreign:
        return redirect("predictions", run.pk)
    query.fields["task"] = choice(((name, name) for name in run.header.scores.scenarios), "Task", blank="All")
    stored = visible(request.user, Part.TEXT, run.predictions.all())
    if query("task"):
        tasks = [task for task in run.board.suite.scenarios.all() if shown_name(task.name) == query("task")]
        stored = stored.filter(instance__scenario__in=tasks)
    lines = stored.values_list("record", flat=True)
    # A file's lines are read as it is sent, so no page holds them all.
    page = Paginator(lines, ROWS_A_PAGE).get_page(request.GET.get("page"))
    is_file = exports(request, "predictions")

    def predictions() -> Iterator[schema.Prediction]:
        return (read_prediction(line, request.user) for line in (lines.iterator(100) if is_file else page))

    table = tables.prediction_table(predictions, is_file=is_file)
    return respond(request, "imports/predictions.html", {"run": run, "query": query, "page": page, "table": table})


@require_safe
def export(request: HttpRequest, run_id: int) -> HttpResponseBase:
    """`format` is required, because the throttle recognises an export by it."""
    if (file_format := request.GET.get("format")) not in ("zip", "json"):
        raise BadRequest("format: Choose from: zip, json.")
    run = _shown_run(request, run_id)
    exported = export_of(run, request.user, request.build_absolute_uri("/"))
    if file_format == "json":
        return JsonResponse(exported.aggregate(), json_dumps_params={"indent": 1})
    questions = Questions(run.board, request.user)
    scenarios = {scenario.name: scenario for scenario in run.board.suite.scenarios.all()}

    def item_of(prediction: schema.Prediction) -> Item | None:
        return questions.item(scenarios[prediction.scenario], prediction.instance_id, prediction.perturbation or "")

    return zip_response(exported.files(item_of), f"sextant-run-{run.pk}-every-eval-ever")


@takes_uploads(UPLOAD_BYTES, lambda user: user.is_staff, IF_TOO_LARGE)
@only_if(lambda user: user.is_staff, "imports/forbidden.html")
def upload_page(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid() and (outcome := form.save()):
        messages.success(request, str(outcome))
        return redirect(outcome.runs[0][0] if len(outcome.runs) == 1 else "imported-runs")
    return render(request, "imports/upload.html", {"form": form})


def _run(request: HttpRequest, run_id: int) -> Run:
    if not (run := runs_for(request.user, Part.LISTING).defer("draws", "findings").filter(pk=run_id).first()):
        raise no_such_run(run_id)
    return run


def _shown_run(request: HttpRequest, run_id: int) -> Run:
    if not may_see(request.user, Part.SCORES, run := _run(request, run_id)):
        raise Missing(f"This run is not shown. {run.why_unranked}", [("The moderators' log", reverse("moderation"))])
    return run
