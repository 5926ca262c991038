"""Where a submission stands, as its page and the API tell it."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet, Sum

from leaderboard.results.models import BULKY, Run
from leaderboard.submissions.models import ACTIVE, Status, Submission, WorkRow

_STAGES = {
    Status.VALIDATING: "Checking the model on the Hugging Face Hub",
    Status.QUEUED: "Waiting for a worker",
}


@dataclass(frozen=True)
class Report:
    submission: Submission
    status: str
    progress: float
    stage: str
    reason: str
    run: Run | None

    @property
    def is_open(self) -> bool:
        return self.status in (Status.VALIDATING, *ACTIVE)


def reportable() -> QuerySet[Submission]:
    """Submissions with all that `report` reads, in one query."""
    return (
        Submission.objects.select_related("suite", "user", "run", "job__run")
        .defer(*(f"{path}__{field}" for path in ("run", "job__run") for field in BULKY))
        .annotate(
            planned=Sum("job__rows__size"),
            done=Sum("job__rows__size", filter=Q(job__rows__state=WorkRow.State.DONE), default=0),
        )
        .order_by("-id")
    )


def report(submission: Submission) -> Report:
    """`submission` must come from `reportable()`."""
    job = submission.job
    status = Status(job.status if job else submission.state)
    planned, done = (getattr(submission, name) for name in ("planned", "done"))
    return Report(
        submission=submission,
        status=status,
        progress=1.0 if status == Status.FINISHED else round(done / (planned or 1), 4),
        stage=job.stage if job and status == Status.RUNNING else _STAGES.get(status, ""),
        reason=(job or submission).reason,
        run=(job or submission).run,
    )
