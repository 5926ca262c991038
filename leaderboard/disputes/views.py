from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from evaluation.errors import EvaluationError
from evaluation.prompts import ASK_FOR_CONFIDENCE
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.boards.evidence_links import predictions_url
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.disputes import revisions, services, tables
from leaderboard.disputes.forms import DecisionForm, DisputeForm, VersionForm
from leaderboard.disputes.models import Dispute
from leaderboard.explorer.access import run_with_pages, sealed_page
from leaderboard.explorer.viewed_run import ViewedRun
from leaderboard.moderation.views import for_moderators
from leaderboard.runs.gate import Part, may_see, visible
from leaderboard.runs.models import Prediction
from leaderboard.uploads.models import Opening
from leaderboard.web.errors import Missing
from leaderboard.web.pages import QueryForm, button, paged, respond

_OPENINGS_SHOWN = 3


class _Wording(QueryForm):
    copy = forms.CharField(required=False, max_length=50)
    trial = forms.IntegerField(required=False, min_value=0, max_value=10**6)


@login_required
def filing_page(request: HttpRequest, run_id: str, name: str, key: str) -> HttpResponse:
    subject, query = run_with_pages(request, run_id), _Wording(request.GET)
    if not subject.viewed.shows_text:
        return sealed_page(request, subject.viewed)
    if query.problems:
        raise BadRequest(" ".join(query.problems))
    run, scenario = subject.run, subject.viewed.scenario(name)
    wordings = run.predictions.filter(instance__scenario=scenario, instance__key=key, trial=query("trial") or 0)
    if not (prediction := wordings.filter(perturbation=query("copy")).first()):
        raise Missing("This run has no such prediction.", [("Its predictions", predictions_url(run.pk))])
    form = DisputeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            services.file_dispute(cast(User, request.user), prediction, **form.cleaned_data)
        except ValidationError as refusal:
            form.add_error(None, refusal)
        else:
            messages.success(request, "Your dispute is with the moderators. What they decide goes in the public log.")
            return redirect(predictions_url(run.pk, scenario=name, instance=key))
    context = {
        "form": form,
        "copies": wordings.exclude(perturbation="").values_list("perturbation", flat=True),
        "most": services.DISPUTES_A_DAY,
    }
    return render(request, "disputes/filing.html", context | _shown(subject, prediction))


def _shown(subject: ViewedRun, prediction: Prediction) -> dict[str, Any]:
    return {
        "run": subject.run,
        "instance": prediction.instance,
        "scenario": prediction.instance.scenario,
        "evidence": next(subject.evidence([prediction.pk])),
        "confidence_question": ASK_FOR_CONFIDENCE.question,
    }


@require_safe
def accepted_page(request: HttpRequest, suite: str) -> HttpResponse:
    viewed = ViewedBoard.named(request, suite)
    if not viewed.shows_text:
        return sealed_page(request, viewed)
    page = paged(request, "disputes", services.accepted_on(suite, request.user).order_by("-decided_at"))
    table = tables.accepted_table(page, viewed.boards.active_version(suite), request.user)
    return respond(request, "disputes/accepted.html", {"viewed": viewed, "page": page, "table": table})


@for_moderators
def queue_page(request: HttpRequest) -> HttpResponse:
    waiting = services.disputes_for(request.user, Part.TEXT).filter(state=Dispute.State.OPEN)
    visitors_first = waiting.alias(is_automatic=Q(claim=Dispute.Claim.FAILED)).order_by("is_automatic", "id")
    page = paged(request, "disputes", visitors_first)
    current = Opening.objects.exclude(suite__status=SuiteVersion.Status.FROZEN).select_related("suite")
    openings = visible(request.user, Part.TEXT, current)
    context = {
        "page": page,
        "table": tables.queue_table(page),
        "revisions": revisions.waiting_revisions(request.user),
        "openings": openings.order_by("-id")[:_OPENINGS_SHOWN],
    }
    return respond(request, "disputes/queue.html", context)


@for_moderators
def decision_page(request: HttpRequest, number: int) -> HttpResponse:
    if not (dispute := services.disputes_for(request.user, Part.LISTING).filter(pk=number).first()):
        raise Missing(f"There is no dispute {number}.", [("Open disputes", reverse("disputes"))])
    form = DecisionForm(dispute, request.POST if request.method == "POST" else None)
    if form.is_valid():
        given, moderator = form.cleaned_data, cast(User, request.user)
        try:
            shows_reason = given.get("shows_reason", False)
            action = services.decide(moderator, dispute, given["action"], given["reason"], shows_reason=shows_reason)
        except ValidationError as refusal:
            form.add_error(None, refusal)
        else:
            messages.success(request, f"{action.get_kind_display()}: {', '.join(dispute.question)}.")
            return redirect("disputes")
    others = services.disputes_for(request.user, Part.TEXT).filter(question_hash=dispute.question_hash)
    context = {"dispute": dispute, "form": form, "others": others.exclude(pk=dispute.pk)}
    if may_see(request.user, Part.TEXT, dispute):
        wording = {field: getattr(dispute, field) for field in ("instance", "perturbation", "trial")}
        context |= _shown(ViewedRun(request, dispute.run), dispute.run.predictions.get(**wording))
    return render(request, "disputes/decision.html", context)


@for_moderators
@button("disputes")
def open_next_version(request: HttpRequest) -> HttpResponse:
    form = VersionForm(request.POST)
    if not form.is_valid():
        raise BadRequest("It needs a suite and the number of its next version.")
    try:
        revisions.open_revision(cast(User, request.user), form.cleaned_data["suite"], form.cleaned_data["version"])
    except EvaluationError as refusal:
        messages.warning(request, str(refusal))
    return redirect("disputes")
