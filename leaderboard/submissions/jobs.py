"""A job's changes of state. Each is conditional, so an ended job stays as it ended."""

import logging
from datetime import timedelta
from typing import cast

from django.db import OperationalError, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from evaluation.errors import EvaluationError
from evaluation.formats.record import unpack
from evaluation.formats.schema import Protocol, Setup
from evaluation.rescoring import rescore
from evaluation.runner import make_record
from evaluation.scoring import SCORING_VERSION
from leaderboard.results.services import store_record
from leaderboard.submissions.models import ACTIVE, Job, Status, WorkRow

logger = logging.getLogger(__name__)
GIVE_UP_AFTER = timedelta(hours=24)
KEEPS_TRYING = "Sextant keeps trying; there is nothing you need to do."
GAVE_UP = "Sextant gave up after a day. Submit it again later, or tell the operator."
OWN_ERROR = "Sextant met an error of its own, which is in the worker's log."


def active(job_id: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, status__in=ACTIVE)


def set_stage(job_id: int, stage: str) -> None:
    active(job_id).update(stage=stage)


def pin_setup(job_id: int, setup: Setup) -> bool:
    """Let the first worker fix the device class and dtype. False if this one's differ from those."""
    settings = setup.settings
    active(job_id).filter(device="").update(
        device=settings.device, dtype=settings.dtype, setup=setup.model_dump(mode="json")
    )
    return Job.objects.filter(pk=job_id, device=settings.device, dtype=settings.dtype).exists()


def requeue(job_id: int, reason: str, pause: timedelta = timedelta()) -> None:
    active(job_id).update(reason=reason, not_before=Now() + pause)
    leased = WorkRow.objects.filter(job=job_id, state=WorkRow.State.LEASED)
    active(job_id).filter(~Exists(leased)).update(status=Status.QUEUED)


def end(job_id: int, status: Status, reason: str) -> None:
    if active(job_id).update(status=status, reason=reason):
        logger.info("Job %s is %s: %s", job_id, status, reason)


def publishable() -> QuerySet[Job]:
    unfinished = WorkRow.objects.filter(job=OuterRef("pk")).exclude(state=WorkRow.State.DONE)
    return Job.objects.filter(~Exists(unfinished), status__in=ACTIVE)


def publish(job_id: int) -> None:
    """Store the job's run if every row is done. However often this is called, that happens once."""
    if not (job := publishable().filter(pk=job_id).select_related("suite").first()):
        return
    try:
        _store(job)
    except OperationalError:
        # The database is away or busy, and the sweeper will ask again.
        raise
    except Exception as error:
        logger.exception("Could not store %s", job)
        cause = str(error) if isinstance(error, EvaluationError) else OWN_ERROR
        end(job_id, Status.FAILED, f"The run could not be stored. {cause} Tell the operator.")


def _store(job: Job) -> None:
    rows = list(job.rows.all())
    if any(row.predictions is None for row in rows):
        # Another worker has published it in the meantime.
        return
    record = make_record(
        Setup.model_validate(job.setup),
        job.suite.suite,
        cast(Protocol, job.protocol),
        [prediction for row in rows for prediction in unpack(bytes(row.predictions or b""))],
        started_at=job.started_at or job.created_at,
        seconds=sum(row.seconds for row in rows),
    )
    if any(row.scoring_version != SCORING_VERSION for row in rows):
        record = rescore(record)
    with transaction.atomic():
        if active(job.pk).update(status=Status.FINISHED, reason=""):
            run = store_record(record)
            # Two requests can turn out to be the same model, and only the first run is ranked.
            ranked = run.board.runs.filter(model=run.model_id, unranked_reason="").first()
            Job.objects.filter(pk=job.pk).update(run=ranked or run)
            job.rows.update(predictions=None)
            logger.info("Finished %s.", job)
