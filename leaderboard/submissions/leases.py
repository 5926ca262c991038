"""Who may work on a row.

Every change is one conditional UPDATE on the row's attempt number. Of two workers that claim a row
together only one matches, and a worker that wakes after losing its lease matches nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Expression, F, Q, QuerySet
from django.db.models.functions import Coalesce, Now

from evaluation.formats.record import pack
from evaluation.formats.schema import Prediction
from evaluation.scoring import SCORING_VERSION
from leaderboard.submissions import jobs
from leaderboard.submissions.models import ACTIVE, Job, Status, WorkRow

LEASE = timedelta(seconds=45)
MAX_FAILURES = 3
_CANDIDATES = 10


@dataclass(frozen=True)
class Lease:
    row: WorkRow
    attempt: int

    @property
    def job(self) -> Job:
        return self.row.job

    def renew(self) -> bool:
        """False if the row has gone to another worker, or its job has ended."""
        return bool(self._held().filter(job__status__in=ACTIVE).update(lease_expires_at=_expiry()))

    def complete(self, predictions: Sequence[Prediction], seconds: float) -> bool:
        result = {"predictions": pack(predictions), "seconds": seconds, "scoring_version": SCORING_VERSION}
        return bool(self._held().update(state=WorkRow.State.DONE, **result))

    @transaction.atomic
    def release(self, reason: str = "", pause: timedelta = timedelta()) -> None:
        """Give the row back through no fault of the model's."""
        if self._held().update(state=WorkRow.State.PENDING):
            jobs.requeue(self.row.job_id, reason, pause)

    @transaction.atomic
    def fail(self, cause: str, *, only_if_expired: bool = False) -> None:
        """Give the row back, and count it. The model may be what kills its workers, so the count is capped."""
        held = self._held().filter(lease_expires_at__lt=Now()) if only_if_expired else self._held()
        if not held.update(state=WorkRow.State.PENDING, failures=F("failures") + 1):
            return
        failures = WorkRow.objects.values_list("failures", flat=True).get(pk=self.row.pk)
        if failures < MAX_FAILURES:
            jobs.requeue(self.row.job_id, f"{cause} Trying again ({failures + 1} of {MAX_FAILURES}).")
        else:
            advice = "Submit it again with bfloat16 or choose a smaller model; if that fails too, tell the operator."
            jobs.end(self.row.job_id, Status.FAILED, f"{cause} It failed {failures} times. {advice}")

    @transaction.atomic
    def refuse(self, reason: str) -> None:
        """End the job, since trying again would not help."""
        if self._held().update(state=WorkRow.State.PENDING):
            jobs.end(self.row.job_id, Status.FAILED, reason)

    def _held(self) -> QuerySet[WorkRow]:
        return WorkRow.objects.filter(pk=self.row.pk, attempt=self.attempt, state=WorkRow.State.LEASED)


def claimable() -> QuerySet[WorkRow]:
    return WorkRow.objects.filter(state=WorkRow.State.PENDING, job__status__in=ACTIVE, job__not_before__lte=Now())


def claim(worker: str, *, device: str | None = None, job: Job | None = None) -> Lease | None:
    """Lease the oldest waiting row that this class of device may run, of `job` if one is given."""
    rows = claimable().select_related("job__suite")
    if device:
        rows = rows.filter(Q(job__device="") | Q(job__device=device))
    if job:
        rows = rows.filter(job=job)
    while candidates := list(rows[:_CANDIDATES]):
        for row in candidates:
            with transaction.atomic():
                unchanged = WorkRow.objects.filter(pk=row.pk, attempt=row.attempt, state=WorkRow.State.PENDING)
                if unchanged.update(
                    state=WorkRow.State.LEASED,
                    attempt=row.attempt + 1,
                    worker=worker,
                    lease_expires_at=_expiry(),
                ):
                    jobs.active(row.job_id).update(status=Status.RUNNING, started_at=Coalesce("started_at", Now()))
                    return Lease(row, row.attempt + 1)
    return None


def reclaim_expired() -> None:
    for row in WorkRow.objects.filter(state=WorkRow.State.LEASED, lease_expires_at__lt=Now()):
        Lease(row, row.attempt).fail("The worker stopped responding.", only_if_expired=True)


def _expiry() -> Expression:
    # By the database's clock, since the workers' clocks may disagree.
    return Now() + LEASE
