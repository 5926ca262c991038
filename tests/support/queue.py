"""Do a worker's part by hand, with a scripted model."""

from datetime import timedelta

from django.utils import timezone

from leaderboard.queue import jobs, leases, phases, publishing
from leaderboard.queue.models import Job, WorkRow
from leaderboard.queue.worker import Worker
from tests.support.scripted import SMALL_SUITE, ScriptedModel

MODEL = ScriptedModel(SMALL_SUITE)


def answer(lease, model=MODEL, seconds=1):
    jobs.pin_setup(lease.job.pk, model.setup)
    return lease.store_replies(phases.ask(model, lease.row), seconds)


def mark(lease):
    return lease.store_marks(phases.mark(lease.row), 0)


def complete(lease, model=MODEL, seconds=1):
    return answer(lease, model, seconds) and mark(leases.claim_marking_of(lease.row, "worker"))


def finish(overview, knows=lambda item: True):
    job = overview().submission.job
    model = ScriptedModel(job.suite.spec, knows, name=job.model_name, revision=job.revision)
    while lease := leases.claim_from(job.pk, "worker"):
        complete(lease, model)
    publishing.publish(job.pk)


def let_leases_run_out():
    WorkRow.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    leases.reclaim_expired()


def drain_without_pauses():
    """Let real workers go on, as if each pause between two tries had passed."""
    for _ in range(leases.MAX_FAILURES):
        Job.objects.update(not_before=timezone.now() - timedelta(seconds=1))
        Worker("cpu").drain()
