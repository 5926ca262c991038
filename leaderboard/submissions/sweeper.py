"""Finds work that is due, or that a lost message or a dead worker left behind. Any number may run at once."""

import logging
import threading
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.utils import timezone

from leaderboard.queue import fleet, jobs, leases, publishing, wakeups
from leaderboard.queue.failures import GAVE_UP, Failure
from leaderboard.queue.models import ACTIVE, Job, Status, Submission, Watch, WorkerReport, WorkRow
from leaderboard.submissions import backfill, mail, watches

logger = logging.getLogger(__name__)
SWEEPS_A_LEASE = 9
FORGET_WORKERS_AFTER = timedelta(hours=1)


def sweep(*, reclaim: bool = True) -> None:
    if reclaim:
        leases.reclaim_expired()
    if leases.claimable().exists():
        wakeups.wake_evaluation()
    now = timezone.now()
    _ask_for_publications()
    _look_after_waiting_jobs()
    due = Submission.objects.filter(retry_at__lte=now)
    for submission_id, created_at in list(due.filter(state=Status.VALIDATING).values_list("id", "created_at")):
        # The longer the Hub has been away, the less often it is asked.
        if due.filter(pk=submission_id).update(retry_at=max(wakeups.next_retry(), now + (now - created_at) / 10)):
            wakeups.wake_validation(submission_id)
    for submission_id in list(mail.owed().filter(retry_at__lte=now).values_list("id", flat=True)):
        if due.filter(pk=submission_id).update(retry_at=now + mail.RETRY):
            wakeups.wake_mail(submission_id)
    watched = Watch.objects.filter(check_at__lte=now)
    for watch_id in list(watched.values_list("id", flat=True)):
        if watched.filter(pk=watch_id).update(check_at=now + watches.CHECK_EVERY):
            wakeups.wake_watch(watch_id)
    backfill.top_up()
    WorkerReport.objects.filter(seen_at__lt=Now() - FORGET_WORKERS_AFTER).delete()


def _ask_for_publications() -> None:
    due = publishing.publishable().filter(not_before__lte=Now())
    if not due.exists():
        return
    with transaction.atomic():
        # A job is locked while its run is being stored.
        for job in due.select_for_update(skip_locked=True, no_key=True):
            # Its own worker is most likely at it, so this is asked ever less often.
            jobs.active(job.pk).update(not_before=Now() + fleet.lease_time() / 2 * 2**job.publications)
            wakeups.wake_publication(job.pk)


def _look_after_waiting_jobs() -> None:
    workers = list(fleet.live_workers())
    pending = WorkRow.objects.filter(job=OuterRef("pk"), state=WorkRow.State.PENDING)
    leased = WorkRow.objects.filter(job=OuterRef("pk"), state=WorkRow.State.LEASED)
    for job in Job.objects.filter(Exists(pending), ~Exists(leased), status__in=ACTIVE):
        # Its worker was lost between two rows.
        if job.status == Status.RUNNING and job.served_at and job.served_at < timezone.now() - fleet.lease_time():
            jobs.rest_if_unattended(job.pk)
        reason = fleet.blockage(workers, job)
        if bool(reason) != bool(job.blocked_at):
            jobs.active(job.pk).update(blocked_at=Now() if reason else None)
        elif job.blocked_at and job.blocked_at < timezone.now() - jobs.GIVE_UP_AFTER:
            jobs.end(job.pk, Failure.OUTAGE, f"{reason} {GAVE_UP}")


def sweep_until(stopping: threading.Event) -> None:
    good_rounds = 0
    while not stopping.is_set():
        try:
            # After an outage, workers get two heartbeats' time to renew the leases that ran out during it.
            sweep(reclaim=good_rounds >= 2)
            good_rounds += 1
        except Exception as error:
            logger.warning("The sweep failed: %s", error)
            good_rounds = 0
            connection.close()
        stopping.wait(settings.SEXTANT_LEASE_SECONDS / SWEEPS_A_LEASE)
    connection.close()
