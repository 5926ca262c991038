"""The pages on which staff read and correct the questions of an uploaded board."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header

from evaluation.snapshots.suite_toml import to_toml
from evaluation.suites import own
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.runs.gate import Part, visible
from leaderboard.uploads import services, tables
from leaderboard.uploads.corrections import CorrectionForm
from leaderboard.uploads.views import for_staff
from leaderboard.web.errors import Missing
from leaderboard.web.pages import QueryForm, paged, respond


class _Search(QueryForm):
    q = forms.CharField(label="Find", required=False, max_length=200)


@for_staff
def questions_page(request: HttpRequest, suite: str) -> HttpResponse:
    version, query = _latest(request, suite), _Search(request.GET)
    wanted = (query("q") or "").casefold()
    matching = [
        question
        for question in own.questions_of(version.spec)
        if wanted in "\n".join([question.id, question.text, *question.options, *question.references]).casefold()
    ]
    page = paged(request, "questions", matching)
    context = {"version": version, "query": query, "page": page, "table": tables.correction_table(suite, page)}
    return respond(request, "uploads/questions.html", context)


@for_staff
def correction_page(request: HttpRequest, suite: str, key: str) -> HttpResponse:
    version, listing = _latest(request, suite), reverse("questions", args=[suite])
    if not (question := next((asked for asked in own.questions_of(version.spec) if asked.id == key), None)):
        raise Missing(f"{version} has no such question. It may have been withdrawn.", [("Its questions", listing)])
    form = CorrectionForm(version, question, request.POST if request.method == "POST" else None)
    if form.is_valid() and (opened := form.save(withdraws="withdraw" in request.POST)):
        # The list says where a version stands that waits for its runs.
        if not opened.is_waiting:
            messages.success(request, opened.news)
        return redirect(listing)
    excluded = version.spec.entry(own.SCENARIO).excluded.get(key)
    context = {"version": version, "question": question, "form": form, "excluded": excluded}
    return render(request, "uploads/correction.html", context)


@for_staff
def suite_file(request: HttpRequest, suite: str) -> HttpResponse:
    version = _latest(request, suite)
    headers = {"Content-Disposition": content_disposition_header(True, f"{version.name}-v{version.version}.toml")}
    content = to_toml(version.spec, states_settings=True)
    return HttpResponse(content, "application/toml; charset=utf-8", headers=headers)


def _latest(request: HttpRequest, suite: str) -> SuiteVersion:
    if not (version := visible(request.user, Part.TEXT, services.own_versions()).filter(name=suite).first()):
        raise Missing("No uploaded board has that name.", [("Your benchmarks", reverse("uploads"))])
    return version
