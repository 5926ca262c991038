"""Give a valid submission its job, or the run that answers it already."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from evaluation.adapters import hub
from evaluation.errors import ModelError
from evaluation.hashing import digest
from leaderboard.benchmarks.items import shards_of
from leaderboard.queue import jobs
from leaderboard.queue.fleet import HUB_MODEL, live_workers
from leaderboard.queue.models import ACTIVE, Job, Status, Submission, WorkRow
from leaderboard.queue.wakeups import wake_evaluation
from leaderboard.runs.models import Run
from leaderboard.submissions import watches

# Packed weights undercount parameters, so bytes are limited too: float32, and a margin for other files.
_BYTES_A_PARAMETER = 4.5
_REQUEST = ("model_name", "revision", "suite_id", "protocol", "dtype", "chat")


def accept(submission: Submission, runs: QuerySet[Run], found: hub.HubModel | None = None) -> None:
    """Lead it to the model's run among `runs`, or to the job that makes one, or to a new job."""
    suite = submission.suite
    shards = {entry.name: list(map(len, shards_of(suite, entry.name))) for entry in suite.spec.scenarios}
    request = {name: getattr(submission, name) for name in _REQUEST}
    # One user's key never pays for another's run.
    key = (
        digest(request)
        if found
        else digest(request, submission.endpoint, submission.reasoning_tokens, submission.user_id)
    )
    this = Submission.objects.filter(pk=submission.pk)
    with transaction.atomic():
        # Of two workers that got the same message, only one changes this row.
        if not this.filter(state=Status.VALIDATING).update(state=Status.QUEUED, reason="", sealed_key="", **request):
            return
        # The job before the run: one that finishes in between is then found as its run.
        open_jobs = Job.objects.filter(status__in=ACTIVE).select_for_update(no_key=True)
        job, created = open_jobs.filter(key=key).first(), False
        run = runs.filter(board__suite=suite, board__protocol=submission.protocol, unranked_reason="").first()
        if run:
            reason = "This model has a run on the board already, which is reused."
            this.update(state=Status.FINISHED, run=run, reason=reason, is_charged=False)
        elif not job:
            if found:
                _check_limits(submission, found)
            job, created = open_jobs.get_or_create(key=key, defaults=request | _job_fields(submission, found))
        if job and not run:
            this.update(job=job, is_charged=created and submission.is_charged)
            if created:
                _add_rows(job, shards)
            # A backfill that a user asks for takes that user's turn.
            Job.objects.filter(pk=job.pk, user=None).update(user=submission.user_id)
            wake_evaluation()
        if submission.wants_watch and found:
            watches.start(submission)


def _job_fields(submission: Submission, found: hub.HubModel | None) -> dict[str, Any]:
    copied = ("user_id", "endpoint", "sealed_key", "reasoning_tokens", "earlier_run_id")
    described = HUB_MODEL.dump_python(found, mode="json") if found else None
    return {name: getattr(submission, name) for name in copied} | {"hub_model": described}


def _add_rows(job: Job, shards: dict[str, list[int]]) -> None:
    """What the same request had done before it failed or was cancelled is not done again."""
    rows = {
        (scenario, index): WorkRow(scenario=scenario, shard=index, size=size)
        for scenario, sizes in shards.items()
        for index, size in enumerate(sizes)
    }
    last = Job.objects.filter(key=job.key).exclude(pk=job.pk).first()
    devices = set(live_workers().values_list("device", flat=True))
    # Its shards would tie this job to a kind of device that the site may no longer have.
    if last and last.device and devices and last.device not in devices:
        last = None
    kept = list(last.rows.filter(state=WorkRow.State.DONE, predictions__isnull=False)) if last else []
    rows |= {(row.scenario, row.shard): row for row in kept}
    for row in rows.values():
        row.pk, row.job = None, job
    WorkRow.objects.bulk_create(rows.values())
    jobs.log(job.pk, f"Queued at revision {job.revision}, in {len(rows)} shards.")
    if last and kept:
        Job.objects.filter(pk=job.pk).update(device=last.device, dtype=last.dtype, setup=last.setup)
        last.rows.update(predictions=None)
        jobs.log(job.pk, f"Kept {len(kept)} shards from the earlier attempt.")


def _check_limits(submission: Submission, found: hub.HubModel) -> None:
    name, limit = found.info.name, settings.SEXTANT_MAX_PARAMETERS
    if found.gated and submission.user and not submission.user.is_staff:
        raise ModelError(
            f"{name} is gated, and only this site's staff can submit a model that not everyone can download."
        )
    if (found.info.parameters or 0) > limit or found.download_bytes > limit * _BYTES_A_PARAMETER:
        raise ModelError(
            f"{name} is larger than this site's limit of {limit / 10**9:g} billion parameters, "
            "which only the operator can raise."
        )
