from typing import cast

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from leaderboard.accounts.models import User
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.reports import report, reportable

SUBMISSIONS_A_PAGE = 50
_SETTINGS = ("revision", "protocol", "dtype", "chat")


@login_required
def submit_page(request: HttpRequest) -> HttpResponse:
    form = SubmissionForm(
        request.POST if request.method == "POST" else None, initial=request.GET.dict(), label_suffix=""
    )
    if form.is_valid():
        return redirect(form.submit(cast(User, request.user)))
    form.offer_suites()
    settings = [form[name] for name in _SETTINGS]
    context = {
        "form": form,
        "settings": settings,
        "settings_open": any(one.errors or one.value() for one in settings),
    }
    return render(request, "submissions/submit.html", context)


@never_cache
def submission_page(request: HttpRequest, submission_id: int) -> HttpResponse:
    submission = get_object_or_404(reportable(), pk=submission_id)
    return render(request, "submissions/status.html", {"submission": submission, "report": report(submission)})


@never_cache
def submissions_page(request: HttpRequest) -> HttpResponse:
    page = Paginator(reportable(), SUBMISSIONS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "submissions/list.html", {"page": page, "reports": [report(one) for one in page]})
