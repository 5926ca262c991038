"""Whose job goes next. Users take turns, however much each has submitted, and backfills wait for them all."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from django.db.models import Max

from leaderboard.queue.models import Job

# After this long on one job, a worker gives way to another user's, so that a long run holds nobody up for hours.
TURN_SECONDS = 600
_NEVER = datetime.min.replace(tzinfo=UTC)


def in_turn(jobs: Iterable[Job]) -> list[Job]:
    """Each user's oldest job, starting with whoever was served longest ago; then each one's second; and so on."""
    oldest_first = sorted(jobs, key=lambda job: job.pk)
    histories = Job.objects.filter(user__in={job.user_id for job in oldest_first}).order_by().values_list("user")
    last_served = dict(histories.annotate(last=Max("served_at")))
    counts: Counter[int | None] = Counter()
    places = {}
    for job in oldest_first:
        counts[job.user_id] += 1
        places[job] = job.user_id is None, counts[job.user_id], last_served.get(job.user_id) or _NEVER
    return sorted(oldest_first, key=places.__getitem__)


def may_give_way(job: Job, seconds_held: float) -> bool:
    return job.user_id is None or seconds_held >= TURN_SECONDS
