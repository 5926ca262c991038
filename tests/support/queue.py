"""Do a worker's part by hand, with a scripted model."""

from datetime import timedelta

from django.utils import timezone

from evaluation.running.execution import execute
from evaluation.running.scoring import score
from leaderboard.benchmarks.items import shards_of
from leaderboard.queue import jobs, leases, publishing
from leaderboard.queue.models import WorkRow
from tests.support.scripted import SMALL_SUITE, ScriptedModel

MODEL = ScriptedModel(SMALL_SUITE)


def complete(lease, model=MODEL, seconds=1):
    jobs.pin_setup(lease.job.pk, model.setup)
    shard = shards_of(lease.job.suite, lease.row.scenario)[lease.row.shard]
    unmarked = execute(suite := lease.job.suite.spec, model, shard, "likelihood")
    return lease.complete(score(suite, shard, unmarked, "likelihood", chat=False), seconds)


def finish(report, knows=lambda item: True):
    job = report().submission.job
    model = ScriptedModel(job.suite.spec, knows, name=job.model_name, revision=job.revision)
    while lease := leases.claim_from(job.pk, "worker"):
        complete(lease, model)
    publishing.publish(job.pk)


def let_leases_run_out():
    WorkRow.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    leases.reclaim_expired()
