"""The API's list of submissions: its filters, and reports that share one look at the queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import django_filters
from django.db.models import Q, QuerySet
from rest_framework import exceptions

from leaderboard.queue.forecast import Outlook, Place
from leaderboard.queue.models import Status, Submission
from leaderboard.runs.models import Protocol
from leaderboard.submissions.status import Report
from leaderboard.web.filters import ChoiceFilter, IntegerFilter


class SubmissionFilters(django_filters.FilterSet):
    model = django_filters.CharFilter("model_name", "iexact", max_length=200, help_text="A model's whole name.")
    suite = django_filters.CharFilter("suite__name")
    version = IntegerFilter("suite__version")
    protocol = ChoiceFilter("protocol", Protocol.values)
    status = ChoiceFilter("state", Status.values, method="with_status")
    mine = ChoiceFilter("user", ["true"], method="of_caller", help_text="Only your own. It needs a token.")

    def with_status(self, submissions: QuerySet[Submission], _: str, status: str) -> QuerySet[Submission]:
        follows_job = Q(state=Status.QUEUED, job__isnull=False)
        return submissions.filter(follows_job & Q(job__status=status) | ~follows_job & Q(state=status))

    def of_caller(self, submissions: QuerySet[Submission], *_: str) -> QuerySet[Submission]:
        if not self.request.user.is_authenticated:
            raise exceptions.NotAuthenticated("mine: Send your token, so that the site knows whose to list.")
        return submissions.filter(user=self.request.user)


@dataclass(frozen=True)
class _ListedReport(Report):
    outlook: Outlook | None

    @cached_property
    def place(self) -> Place | None:
        return self.outlook.place_of(self.submission.job_id) if self.outlook and self.status == Status.QUEUED else None


def reports_of(submissions: Sequence[Submission]) -> list[Report]:
    outlook = Outlook() if any(Report(one).status == Status.QUEUED for one in submissions) else None
    return [_ListedReport(one, outlook) for one in submissions]
