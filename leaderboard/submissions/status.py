"""Where a submission stands, as its page and the API tell it."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from evaluation.formats.schema import GroupScore
from evaluation.statistics.intervals import Estimate
from leaderboard.queue.failures import NEXT_STEPS, Failure
from leaderboard.queue.forecast import Outlook, Place
from leaderboard.queue.models import ACTIVE, Job, LogLine, Status, Submission, WorkRow
from leaderboard.runs.gate import OPERATOR, Part, Viewer, may_see, visible
from leaderboard.runs.models import BULKY, Run

LOG_LINES = 200
OPEN = Q(state=Status.VALIDATING) | Q(state=Status.QUEUED, job__status__in=ACTIVE)


@dataclass(frozen=True)
class Report:
    """`submission` must come from `reportable()`. Only the cached properties ask the database for more."""

    submission: Submission

    @property
    def _source(self) -> Job | Submission:
        own = self.submission
        return own.job if own.job and own.state == Status.QUEUED else own

    @property
    def status(self) -> str:
        return self._source.status if isinstance(self._source, Job) else self.submission.state

    @property
    def is_open(self) -> bool:
        return self.status in (Status.VALIDATING, *ACTIVE)

    @property
    def progress(self) -> float:
        planned, done = (getattr(self.submission, name) for name in ("planned", "done"))
        return 1.0 if self.status == Status.FINISHED else round(done / (planned or 1), 4)

    @property
    def stage(self) -> str:
        if self.status == Status.VALIDATING:
            return "Trying the endpoint" if self.submission.endpoint else "Checking the model on the Hugging Face Hub"
        if not (self.is_open and self.submission.job):
            return ""
        return self.submission.job.stage if self.status == Status.RUNNING else "Waiting for a worker"

    @property
    def reason(self) -> str:
        return f"{self._source.reason} {self.place.obstacle if self.place else ''}".strip()

    @property
    def failure(self) -> Failure | None:
        return Failure(self._source.failure) if self._source.failure else None

    @property
    def next_step(self) -> str:
        return NEXT_STEPS.get(self._source.failure, "")

    @property
    def warning(self) -> str:
        return self._source.warning if isinstance(self._source, Job) and not self._is_hidden else ""

    @property
    def run(self) -> Run | None:
        return self._source.run

    @property
    def overall(self) -> Estimate | None:
        found = self.run.headline["overall"] if self.run and not self._is_hidden else None
        return Estimate(**found) if found else None

    @property
    def _is_hidden(self) -> bool:
        return bool(self.run and not may_see(OPERATOR, Part.SCORES, self.run))

    @cached_property
    def place(self) -> Place | None:
        return Outlook().place_of(self.submission.job_id) if self.status == Status.QUEUED else None

    @cached_property
    def partial_scores(self) -> dict[str, GroupScore]:
        """By scenario. They stay after a cancellation, so that a poor start cannot be made to vanish."""
        job = self.submission.job
        if not job or job.run:
            return {}
        same_request = Run.objects.filter(pk__in=Job.objects.filter(key=job.key).values("run")).defer(*BULKY)
        if not all(may_see(OPERATOR, Part.SCORES, run) for run in same_request):
            return {}
        found: dict[str, GroupScore] = {}
        for scenario, score in job.rows.values_list("scenario", "score_so_far"):
            if score and (scenario not in found or score["instances"] > found[scenario].instances):
                found[scenario] = GroupScore(**score)
        return found

    @cached_property
    def log(self) -> list[LogLine]:
        return list(LogLine.objects.filter(job=self.submission.job_id or 0).order_by("-id")[:LOG_LINES])[::-1]


def reportable(viewer: Viewer = OPERATOR) -> QuerySet[Submission]:
    """Submissions with all that a list of reports reads, in one query. Without a viewer, the private ones too."""
    return (
        visible(viewer, Part.LISTING, Submission.objects.all())
        .select_related("suite", "user", "run", "job__run")
        .defer(*(f"{path}__{field}" for path in ("run", "job__run") for field in BULKY))
        .annotate(planned=_predictions(), done=_predictions(state=WorkRow.State.DONE))
        .order_by("-id")
    )


def _predictions(**conditions: str) -> Coalesce:
    """As a subquery, so that a page of submissions sums only its own rows."""
    rows = WorkRow.objects.filter(job=OuterRef("job"), **conditions).order_by().values("job")
    return Coalesce(Subquery(rows.annotate(total=Sum("size")).values("total")), 0)
