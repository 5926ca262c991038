"""The queue as it stands: each job's place, how long it may wait, and why if no worker can take it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from django.db.models import QuerySet, Sum
from django.utils import timezone

from leaderboard.queue import fleet, scheduling
from leaderboard.queue.models import ACTIVE, Job, Phase, Status, answered

NO_WORKER = "No worker is running. It starts as soon as one is."
_RECENT_JOBS = 30


@dataclass(frozen=True)
class Place:
    job: Job
    progress: float
    # Its place among the jobs that wait. It is None for one that is running, paused, or that no worker can take.
    position: int | None = None
    # The time until it starts. It is None if nothing like the work ahead of it has been timed.
    wait_seconds: float | None = None
    obstacle: str = ""


class Forecast:
    def __init__(self) -> None:
        self.workers = list(fleet.live_workers())
        listed = scheduling.in_turn(_measured(Job.objects.filter(status__in=ACTIVE)).select_related("suite", "user"))
        ahead = [job for job in listed if job.status == Status.RUNNING]
        self.places = [Place(job, _progress(job)) for job in ahead]
        running, blocked = len(ahead), []
        for job in listed:
            if job.status == Status.RUNNING:
                continue
            planned, done, _ = _totals(job)
            phase = Phase.ASKING if done < planned else Phase.MARKING
            if reason := fleet.blockage(self.workers, job, phase):
                blocked.append(Place(job, _progress(job), obstacle=reason))
                continue
            if until := job.paused_until:
                blocked.append(Place(job, _progress(job), None, (until - timezone.now()).total_seconds()))
                continue
            wait = self._wait(job, ahead, sum(not fleet.obstacle(worker, job, phase) for worker in self.workers))
            position = len(ahead) - running + 1
            self.places.append(Place(job, _progress(job), position, wait, "" if self.workers else NO_WORKER))
            ahead.append(job)
        self.places += blocked

    def place_of(self, job_id: int | None) -> Place | None:
        return next((place for place in self.places if place.job.pk == job_id), None)

    def _wait(self, job: Job, ahead: list[Job], workers: int) -> float | None:
        if not workers:
            return None
        total = 0.0
        for earlier in ahead:
            # A backfill gives way at once, and another user's job when its turn is over.
            if earlier.user_id is None and job.user_id is not None:
                continue
            if (left := self._seconds_left(earlier)) is None:
                return None
            total += left if job.user_id in (earlier.user_id, None) else min(left, scheduling.TURN_SECONDS)
        return total / workers

    def _seconds_left(self, job: Job) -> float | None:
        """This goes by its own pace. Before it has one, it goes by that of recent jobs, scaled by its size."""
        planned, done, seconds = _totals(job)
        if done:
            return (planned - done) * seconds / done
        paces = self._paces.get((job.suite_id, job.protocol, job.needs().is_remote))
        return planned * median(paces) * _size(job) if paces else None

    @cached_property
    def _paces(self) -> dict[tuple[int, str, bool], list[float]]:
        recent = list(Job.objects.filter(started_at__isnull=False).values_list("pk", flat=True)[:_RECENT_JOBS])
        paces = defaultdict(list)
        for job in _measured(Job.objects.filter(pk__in=recent, earlier_run=None)):
            _, done, seconds = _totals(job)
            if done:
                paces[job.suite_id, job.protocol, job.needs().is_remote].append(seconds / done / _size(job))
        return paces


def _measured(jobs: QuerySet[Job]) -> QuerySet[Job]:
    done = answered("rows__")
    return jobs.annotate(
        planned=Sum("rows__size", default=0),
        done=Sum("rows__size", filter=done, default=0),
        seconds=Sum("rows__seconds", filter=done, default=0),
    )


def _totals(job: Job) -> tuple[int, int, float]:
    planned, done, seconds = (getattr(job, name) for name in ("planned", "done", "seconds"))
    return planned, done, seconds


def _progress(job: Job) -> float:
    planned, done, _ = _totals(job)
    return round(done / (planned or 1), 4)


def _size(job: Job) -> float:
    return max(1, job.needs().download_bytes)
