"""The pages that make, list and follow submissions, and the queue's page."""

from typing import cast

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from evaluation.errors import EvaluationError
from leaderboard.accounts.models import User
from leaderboard.queue.forecast import Forecast
from leaderboard.submissions import services, tables, watches
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.overview import Overview, submissions_for
from leaderboard.submissions.quotas import QuotaError, quota_of
from leaderboard.web.pages import QueryForm, paged, respond

# The fields that the form shows, and those that it folds away.
_FOR_THE_HUB = ("model", "suite", "watch"), ("revision", "protocol", "dtype", "chat", "reasoning", "reasoning_tokens")
_FOR_AN_API = ("base_url", "model", "api_key", "suite"), ("protocol", "reasoning", "reasoning_tokens")


class SubmissionFilters(QueryForm):
    model = forms.CharField(required=False, max_length=200)


@login_required
@sensitive_post_parameters("api_key")
@never_cache
def submit_page(request: HttpRequest, through_api: bool = False) -> HttpResponse:
    user, initial = cast(User, request.user), request.GET.dict()
    form = SubmissionForm(user, request.POST if request.method == "POST" else None, initial=initial, label_suffix="")
    form.adapt_to_page(through_api=through_api)
    try:
        if form.is_valid() and (submission := form.submit()):
            return redirect(submission)
    except QuotaError as error:
        form.add_error(None, str(error))
    shown, folded = ([form[name] for name in names] for names in (_FOR_AN_API if through_api else _FOR_THE_HUB))
    context = {
        "form": form,
        "through_api": through_api,
        "shown": shown,
        "folded": folded,
        "unfolds": any(field.errors or field.name in initial for field in folded),
        "quota": quota_of(user),
    }
    return render(request, "submissions/submit.html", context)


@never_cache
def submission_page(request: HttpRequest, submission_id: int) -> HttpResponse:
    submission = get_object_or_404(submissions_for(request.user), pk=submission_id)
    overview = Overview(submission)
    again = {
        "model": submission.model_name,
        "suite": submission.suite.name,
        "base_url": submission.endpoint,
        "protocol": not submission.is_protocol_automatic and submission.protocol,
        "reasoning": submission.reasoning != "auto" and submission.reasoning,
        "reasoning_tokens": submission.reasoning_tokens,
    }
    form_page = "submit-api" if submission.needs().is_remote else "submit"
    context = {
        "submission": submission,
        "overview": overview,
        "is_own": submission.user == request.user,
        "wait": overview.place and tables.roughly(overview.place.wait_seconds),
        "partial": tables.partial_table(overview),
        "form_url": reverse(form_page, query={name: str(value) for name, value in again.items() if value}),
    }
    return respond(request, "submissions/status.html", context)


@login_required
@require_POST
def cancel_or_retry(request: HttpRequest, submission_id: int, action: str) -> HttpResponse:
    user = cast(User, request.user)
    submission = get_object_or_404(submissions_for(request.user), pk=submission_id, user=user)
    try:
        if action == "retry":
            return redirect(services.retry(Overview(submission), user))
        services.cancel(submission.pk)
    except (services.WrongStatusError, QuotaError, EvaluationError) as error:
        messages.error(request, str(error))
    return redirect(submission)


@never_cache
def submissions_page(request: HttpRequest) -> HttpResponse:
    query = SubmissionFilters(request.GET)
    listed = submissions_for(request.user)
    if query("model"):
        listed = listed.filter(model_name__iexact=query("model"))
    page = paged(request, "submissions", listed)
    table = tables.submission_table(page, f"Nobody has submitted {query('model') or 'a model'} to this site.")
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
        "table": tables.submission_table(page, "You have submitted nothing yet."),
        "quota": quota_of(user),
        "watches": watches.kept_by(user),
    }
    return respond(request, "submissions/mine.html", context)


@login_required
@require_POST
def stop_watching(request: HttpRequest, watch_id: int) -> HttpResponse:
    watch = get_object_or_404(watches.kept_by(cast(User, request.user)), pk=watch_id)
    watch.delete()
    messages.success(request, f"You no longer watch {watch}.")
    return redirect("own-submissions")


@never_cache
def queue_page(request: HttpRequest) -> HttpResponse:
    forecast = Forecast()
    context = {
        "queue": tables.queue_table(forecast, request.user),
        "workers": tables.worker_table(forecast, request.user),
    }
    return respond(request, "submissions/queue.html", context)
