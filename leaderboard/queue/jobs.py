"""A job's changes of state. Each is conditional, so an ended job stays as it ended."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, QuerySet
from django.db.models.functions import Now

from evaluation.formats.contamination import Contamination
from evaluation.formats.schema import Setup
from leaderboard.queue.failures import NOT_THE_SUBMITTERS, Failure
from leaderboard.queue.models import ACTIVE, Job, LogLine, Status, Submission, WorkRow

logger = logging.getLogger(__name__)
GIVE_UP_AFTER = timedelta(hours=24)
_LONGEST_TEXT = 2000


def active(job_id: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, status__in=ACTIVE)


def storable(text: str) -> str:
    """A model's or an endpoint's error can hold what PostgreSQL cannot."""
    return text[:_LONGEST_TEXT].replace("\x00", "").encode(errors="replace").decode()


def log(job_id: int, text: str) -> None:
    LogLine.objects.create(job_id=job_id, text=storable(text))


def set_stage(job_id: int, stage: str) -> None:
    active(job_id).update(stage=stage[:100])


def pin_setup(job_id: int, setup: Setup) -> bool:
    """Let the first worker fix the device class and dtype. False if this one's differ from those."""
    pinned = {"device": setup.settings.device or "", "dtype": setup.settings.dtype or ""}
    active(job_id).filter(setup__isnull=True).update(setup=setup.model_dump(mode="json"), **pinned)
    return Job.objects.filter(pk=job_id, **pinned).exists()


def keep_contamination(job_id: int, found: Contamination) -> None:
    if pinned := active(job_id).values_list("setup", flat=True).first():
        active(job_id).update(setup=pinned | {"contamination": found.model_dump(mode="json")})


def requeue(job_id: int, reason: str, pause: timedelta = timedelta()) -> None:
    # An outage is logged once, not at every try.
    if active(job_id).exclude(reason=storable(reason)).update(reason=storable(reason)) and reason:
        log(job_id, reason)
    active(job_id).update(not_before=Now() + pause)
    rest_if_unattended(job_id)


def rest_if_unattended(job_id: int) -> None:
    rows = WorkRow.objects.filter(job=job_id)
    leased, pending = (rows.filter(state=state) for state in (WorkRow.State.LEASED, WorkRow.State.PENDING))
    active(job_id).filter(~Exists(leased), Exists(pending)).update(status=Status.QUEUED)


@transaction.atomic
def end(job_id: int, failure: Failure, reason: str) -> None:
    status = Status.CANCELLED if failure in (Failure.CANCELLED, Failure.OPERATOR) else Status.FAILED
    if not active(job_id).update(status=status, failure=failure, reason=storable(reason), sealed_key=""):
        return
    log(job_id, reason)
    if failure in NOT_THE_SUBMITTERS:
        Submission.objects.filter(job=job_id).update(is_charged=False)
    logger.info("Job %s is %s: %s", job_id, status, reason, extra={"job": job_id})
