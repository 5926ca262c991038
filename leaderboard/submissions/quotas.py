"""How much a user may submit, and the one way in which a user's submission is made."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.services import verified_email
from leaderboard.queue.models import Submission
from leaderboard.queue.wakeups import next_retry, wake_validation

WINDOW = timedelta(hours=24)
# Rejections and duplicates are free, but each is a request to someone else's server.
FREE_SUBMISSIONS_A_DAY = 100


@dataclass(frozen=True)
class Quota:
    used: int
    limit: int
    # When the next submission is allowed. None if that is now.
    opens_at: datetime | None
    refusal: str = ""


class QuotaError(Exception):
    def __init__(self, quota: Quota) -> None:
        super().__init__(quota.refusal)
        self.seconds = ((quota.opens_at or timezone.now()) - timezone.now()).total_seconds()


def quota_of(user: User) -> Quota | None:
    """Staff have no quota."""
    if user.is_staff:
        return None
    now, limit = timezone.now(), settings.SEXTANT_DAILY_QUOTA
    recent = list(user.submissions.filter(created_at__gt=now - WINDOW).values_list("created_at", "is_charged"))
    charged, free = (sorted(at for at, is_charged in recent if is_charged == wanted) for wanted in (True, False))
    if not limit:
        return Quota(len(charged), limit, now + WINDOW, "This site takes submissions only from its staff.")
    for times, most, what in (
        (charged, limit, "submissions"),
        (free, FREE_SUBMISSIONS_A_DAY, "rejected or repeated submissions"),
    ):
        if len(times) >= most:
            opens_at = times[-most] + WINDOW
            refusal = f"You have reached the limit of {most} {what} in 24 hours. Try again at {opens_at:%H:%M} UTC."
            return Quota(len(charged), limit, opens_at, refusal)
    return Quota(len(charged), limit, None)


@transaction.atomic
def submit(user: User, **request: Any) -> Submission:
    # A write that changes nothing locks the user's row, so that simultaneous submissions are counted in turn.
    User.objects.filter(pk=user.pk).update(is_active=F("is_active"))
    if (quota := quota_of(user)) and quota.opens_at:
        raise QuotaError(quota)
    wants_mail = bool(settings.SEXTANT_SENDS_MAIL and verified_email(user))
    submission = Submission.objects.create(user=user, retry_at=next_retry(), is_owed_mail=wants_mail, **request)
    wake_validation(submission.pk)
    return submission
