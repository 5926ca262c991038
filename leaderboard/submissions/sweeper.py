"""Finds work that a lost message or a dead worker left behind. Any number may run at once."""

import logging
import threading
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from leaderboard.submissions import jobs, leases, wakeups
from leaderboard.submissions.models import Status, Submission
from leaderboard.submissions.validation import RETRY_SECONDS

logger = logging.getLogger(__name__)
SWEEP_SECONDS = 10


def sweep() -> None:
    leases.reclaim_expired()
    now = timezone.now()
    due = Submission.objects.filter(state=Status.VALIDATING, retry_at__lte=now)
    for submission_id, created_at in list(due.values_list("id", "created_at")):
        # The longer the Hub has been away, the less often it is asked.
        pause = max(timedelta(seconds=RETRY_SECONDS), (now - created_at) / 10)
        if due.filter(pk=submission_id).update(retry_at=now + pause):
            wakeups.wake_validation(submission_id)
    if leases.claimable().exists():
        wakeups.wake_evaluation()
    for job_id in list(jobs.publishable().values_list("id", flat=True)):
        wakeups.wake_publication(job_id)


def sweep_until(stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            sweep()
        # The database may be back by the next round.
        except Exception as error:
            logger.warning("The sweep failed: %s", error)
        finally:
            connection.close()
        stopping.wait(SWEEP_SECONDS)
