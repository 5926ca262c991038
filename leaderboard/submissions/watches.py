"""Submit each new revision of a Hub model that a user watches."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.adapters import hub
from evaluation.errors import EvaluationError
from leaderboard.benchmarks.services import active_suite
from leaderboard.submissions import quotas
from leaderboard.submissions.jobs import storable
from leaderboard.submissions.models import Submission, Watch

CHECK_EVERY = timedelta(hours=1)
MOST_A_USER = 10


def start(submission: Submission) -> None:
    user, name, suite_name = submission.user, submission.model_name, submission.suite.name
    named: dict[str, Any] = {"model_name": name, "suite_name": suite_name, "protocol": submission.protocol}
    if user and user.watches.exclude(**named).count() < MOST_A_USER:
        kept = {field: getattr(submission, field) for field in ("revision", "dtype", "chat")}
        user.watches.update_or_create(**named, defaults=kept | {"check_at": timezone.now() + CHECK_EVERY})


def check(watch_id: int) -> None:
    this = Watch.objects.filter(pk=watch_id)
    if not (watch := this.filter(user__is_active=True).select_related("user").first()):
        return
    try:
        head = hub.resolve(watch.model_name, token=False).info.revision
        with transaction.atomic():
            # Of two workers that got the same message, only one changes this row.
            if head != watch.revision and this.filter(revision=watch.revision).update(revision=head):
                request = {name: getattr(watch, name) for name in ("model_name", "protocol", "dtype", "chat")}
                quotas.submit(watch.user, revision=head, suite=active_suite(watch.suite_name, watch.user), **request)
        this.update(problem="")
    except (EvaluationError, quotas.QuotaError) as error:
        this.update(problem=storable(f"{error} It is checked again within the hour."))
