"""The pages that make, list and follow submissions, and the queue's page."""

from typing import cast
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from evaluation.adapters import hub
from evaluation.errors import EvaluationError
from leaderboard.accounts.models import User
from leaderboard.benchmarks.services import active_suites
from leaderboard.queue.forecast import Forecast
from leaderboard.queue.models import Status
from leaderboard.runs.gate import active_suite
from leaderboard.submissions import repeats, services, tables, watches
from leaderboard.submissions.advice import suites_offered
from leaderboard.submissions.disclosure import Disclosure, readable
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.overview import Overview, of_model, submissions_for
from leaderboard.submissions.quotas import QuotaError, quota_of
from leaderboard.web.errors import Missing
from leaderboard.web.pages import QueryForm, button, paged, respond

# The fields that the form shows, and those that it folds away.
_FOR_THE_HUB = ("model", "suite", "watch"), ("revision", "protocol", "dtype", "chat", "reasoning", "reasoning_tokens")
_FOR_AN_API = (
    ("base_url", "model", "api_key", "suite"),
    ("protocol", "chat", "reasoning", "reasoning_tokens", *repeats.PRICES),
)
_SUBMITTED_BEFORE = "It is submitted. You had sent the same before, so it is not run twice."


class SubmissionFilters(QueryForm):
    model = forms.CharField(required=False, max_length=200)


@login_required
@sensitive_post_parameters("api_key")
@never_cache
def submit_page(request: HttpRequest, through_api: bool = False) -> HttpResponse:
    user, initial = cast(User, request.user), request.GET.dict()
    initial["watch"] = "on" if forms.BooleanField().to_python(initial.get("watch")) else ""
    form = SubmissionForm(user, request.POST if request.method == "POST" else None, initial=initial, label_suffix="")
    form.adapt_to_page(through_api=through_api)
    if not form.is_bound and "suite" in initial:
        try:
            active_suite(initial["suite"], user)
        except EvaluationError as error:
            messages.info(request, str(error))
    try:
        sent_at = timezone.now()
        if form.is_valid() and (submission := form.submit()):
            messages.success(request, "It is submitted." if submission.created_at >= sent_at else _SUBMITTED_BEFORE)
            return redirect(submission)
    except QuotaError as error:
        form.add_error(None, str(error))
    shown, folded = ([form[name] for name in names] for names in (_FOR_AN_API if through_api else _FOR_THE_HUB))
    context = {
        "form": form,
        "through_api": through_api,
        "shown": shown,
        "folded": folded,
        "unfolds": any(field.errors or field.value() not in (None, "") for field in folded),
        "carried": urlencode([(name, initial[name]) for name in ("model", "suite", "protocol") if name in initial]),
        "quota": quota_of(user),
    }
    return render(request, "submissions/submit.html", context)


@never_cache
def submission_page(request: HttpRequest, submission_id: int) -> HttpResponse:
    if not (submission := submissions_for(request.user).filter(pk=submission_id).first()):
        raise Missing(f"There is no submission {submission_id}.", [("Every submission", reverse("submissions"))])
    overview = Disclosure(submission, viewer=request.user)
    context = {
        "submission": submission,
        "overview": overview,
        "is_own": submission.user == request.user,
        "wait": overview.place and tables.roughly(overview.place.wait_seconds),
        "partial": tables.partial_table(overview),
        "form_url": repeats.form_url(submission, base_url=overview.address, **_name_for_link(overview)),
        "offers": {
            name: repeats.form_url(submission, suite=name, base_url=overview.address, **_name_for_link(overview))
            for name in suites_offered(overview.reason)
        },
        "core_url": _core_url(overview),
    }
    return respond(request, "submissions/status.html", context)


def _core_url(overview: Disclosure) -> str:
    """The form for the same model on `core`, once it has a run on `quick`."""
    submission = overview.submission
    if not (overview.overall and submission.suite.name == "quick" and active_suites().filter(name="core").exists()):
        return ""
    revision = "" if submission.endpoint else hub.split_revision(submission.revision)[0]
    return repeats.form_url(submission, suite="core", revision=revision or "", watch="", **_name_for_link(overview))


def _name_for_link(overview: Disclosure) -> dict[str, str]:
    """A link holds the name as it was typed, unless this viewer is shown only a part of it."""
    return {} if overview.model_name == overview.submission.model_name else {"model": ""}


@button("/submissions/{submission_id}/")
def cancel_or_retry(request: HttpRequest, submission_id: int, action: str) -> HttpResponse:
    user = cast(User, request.user)
    own = submissions_for(user).filter(user=user)
    if not (submission := own.filter(pk=submission_id).first()):
        raise Missing(f"You have no submission {submission_id}.", [("Your submissions", reverse("own-submissions"))])
    try:
        if action == "retry":
            submission = services.retry(Overview(submission), user)
        else:
            services.cancel(submission.pk)
    except (services.WrongStatusError, QuotaError, EvaluationError) as error:
        if action == "retry" or own.get(pk=submission_id).status != Status.CANCELLED:
            messages.error(request, str(error))
            return redirect(submission)
    messages.success(request, "It is submitted again." if action == "retry" else "It is cancelled.")
    return redirect(submission)


@never_cache
def submissions_page(request: HttpRequest) -> HttpResponse:
    query = SubmissionFilters(request.GET)
    listed = submissions_for(request.user)
    if query("model"):
        listed = listed.filter(of_model(query("model")))
    page = paged(request, "submissions", listed)
    table = tables.submission_table(
        page, request.user, f"Nobody has submitted {query('model') or 'a model'} to this site."
    )
    return respond(
        request, "submissions/list.html", {"query": query, "model": query("model"), "page": page, "table": table}
    )


@login_required
@never_cache
def own_submissions_page(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    page = paged(request, "submissions", submissions_for(request.user).filter(user=user))
    context = {
        "page": page,
        "table": tables.submission_table(page, user, "You have submitted nothing yet."),
        "quota": quota_of(user),
        "watches": [(watch, readable(user, watch.problem)) for watch in watches.kept_by(user)],
    }
    return respond(request, "submissions/mine.html", context)


@button("own-submissions")
def stop_watching(request: HttpRequest, watch_id: int) -> HttpResponse:
    watch = watches.kept_by(cast(User, request.user)).filter(pk=watch_id)
    messages.success(request, f"You no longer watch {watch.first() or 'that model'}.")
    watch.delete()
    return redirect("own-submissions")


@never_cache
def queue_page(request: HttpRequest) -> HttpResponse:
    forecast = Forecast()
    context = {
        "queue": tables.queue_table(forecast, request.user),
        "workers": tables.worker_table(forecast, request.user),
    }
    return respond(request, "submissions/queue.html", context)
