"""Who may work on a row.

Every change is one conditional UPDATE on the row's attempt number. Of two workers that claim a row
together only one matches, and a worker that wakes after losing its lease matches nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Expression, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce, Now

from evaluation.formats.record import pack, unpack
from evaluation.formats.schema import Prediction
from evaluation.running import SCORING_VERSION
from evaluation.running.scenario_scores import metric_samples
from evaluation.statistics.intervals import mean_estimate
from leaderboard.queue import jobs
from leaderboard.queue.failures import GAVE_UP, KEEPS_TRYING, Failure
from leaderboard.queue.fleet import lease_time
from leaderboard.queue.models import ACTIVE, Job, Status, WorkRow
from leaderboard.queue.scheduling import in_turn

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
        row = self.row
        earlier = WorkRow.objects.filter(job=row.job_id, scenario=row.scenario).exclude(pk=row.pk)
        packed = filter(None, earlier.values_list("predictions", flat=True))
        sample = metric_samples([*(one for some in packed for one in unpack(bytes(some))), *predictions])["accuracy"]
        result = {
            "predictions": pack(predictions),
            "score_so_far": dict(mean_estimate(sample), instances=len(sample.values)),
            "seconds": seconds,
            "scoring_version": SCORING_VERSION,
        }
        with transaction.atomic():
            if not self._held().update(state=WorkRow.State.DONE, **result):
                return False
            jobs.active(row.job_id).update(reason="", stalled_at=None)
            jobs.log(row.job_id, f"Done: {row}, {len(predictions)} predictions in {seconds:.1f} s.")
        return True

    @transaction.atomic
    def release(self, *, forgive: bool = False) -> None:
        """Give the row back through no fault of the model's. `forgive` forgets its earlier failures too."""
        if self._held().update(state=WorkRow.State.PENDING, failures=0 if forgive else F("failures")):
            jobs.rest_if_unattended(self.row.job_id)

    @transaction.atomic
    def wait_out(self, outage: str) -> None:
        """Give the row back because of an outage. That may be this worker's alone, so others can take it at once."""
        if not self._give_back():
            return
        job = jobs.active(self.row.job_id)
        job.update(stalled_at=Coalesce("stalled_at", Now()))
        if job.filter(stalled_at__lt=Now() - jobs.GIVE_UP_AFTER).exists():
            jobs.end(self.row.job_id, Failure.OUTAGE, f"{outage} {GAVE_UP}")
        else:
            jobs.requeue(self.row.job_id, f"{outage} {KEEPS_TRYING}")

    @transaction.atomic
    def fail(
        self, failure: Failure, cause: str, *, pause: timedelta = timedelta(), only_if_expired: bool = False
    ) -> None:
        """Give the row back, and count it. The model may be what kills its workers, so the count is capped."""
        held = self._held().filter(lease_expires_at__lt=Now()) if only_if_expired else self._held()
        if not held.update(state=WorkRow.State.PENDING, failures=F("failures") + 1):
            return
        failures = WorkRow.objects.values_list("failures", flat=True).get(pk=self.row.pk)
        if failures < MAX_FAILURES:
            jobs.requeue(self.row.job_id, f"{cause} Trying {self.row} again ({failures + 1} of {MAX_FAILURES}).", pause)
        else:
            jobs.end(self.row.job_id, failure, f"{cause} It failed {failures} times.")

    @transaction.atomic
    def refuse(self, failure: Failure, reason: str) -> None:
        """End the job, since trying again would not help."""
        if self._give_back():
            jobs.end(self.row.job_id, failure, reason)

    def _give_back(self) -> bool:
        return bool(self._held().update(state=WorkRow.State.PENDING))

    def _held(self) -> QuerySet[WorkRow]:
        return WorkRow.objects.filter(pk=self.row.pk, attempt=self.attempt, state=WorkRow.State.LEASED)


def claimable() -> QuerySet[Job]:
    pending = WorkRow.objects.filter(job=OuterRef("pk"), state=WorkRow.State.PENDING)
    leased = WorkRow.objects.filter(job=OuterRef("pk"), state=WorkRow.State.LEASED)
    # An endpoint gets one worker, so that a slow one cannot hold them all.
    has_room = Q(endpoint="") | ~Exists(leased)
    due = Job.objects.filter(Exists(pending), has_room, status__in=ACTIVE, not_before__lte=Now())
    return due.select_related("suite")


def claim(worker: str, can_take: Callable[[Job], bool] = lambda job: True) -> Lease | None:
    """Lease a row of the first job in turn that this worker can take."""
    offered = filter(can_take, in_turn(claimable()))
    return next(filter(None, (claim_from(job.pk, worker) for job in offered)), None)


def claim_from(job_id: int, worker: str) -> Lease | None:
    rows = WorkRow.objects.filter(job__in=claimable().filter(pk=job_id), state=WorkRow.State.PENDING)
    while candidates := list(rows.select_related("job__suite")[:_CANDIDATES]):
        for row in candidates:
            with transaction.atomic():
                unchanged = WorkRow.objects.filter(pk=row.pk, attempt=row.attempt, state=WorkRow.State.PENDING)
                if not unchanged.update(
                    state=WorkRow.State.LEASED, attempt=row.attempt + 1, worker=worker, lease_expires_at=_expiry()
                ):
                    continue
                jobs.active(job_id).update(
                    status=Status.RUNNING, started_at=Coalesce("started_at", Now()), served_at=Now(), blocked_at=None
                )
                return Lease(row, row.attempt + 1)
    return None


def reclaim_expired() -> None:
    for row in WorkRow.objects.filter(state=WorkRow.State.LEASED, lease_expires_at__lt=Now()):
        Lease(row, row.attempt).fail(Failure.WORKER, "The worker stopped responding.", only_if_expired=True)


def _expiry() -> Expression:
    # By the database's clock, since the workers' clocks may disagree.
    return Now() + lease_time()
