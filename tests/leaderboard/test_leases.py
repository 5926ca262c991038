from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.results.models import Run
from leaderboard.submissions import jobs, leases, publishing
from leaderboard.submissions.failures import Failure
from leaderboard.submissions.fleet import obstacle
from leaderboard.submissions.models import Submission, WorkRow
from leaderboard.submissions.sweeper import sweep
from leaderboard.submissions.worker import Worker
from tests.support.queue import MODEL, complete, let_leases_run_out


def test_workers_that_claim_together_never_share_a_row(transactional_db, submit):
    submit()

    def claim(number):
        try:
            return leases.claim(f"worker-{number}")
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        claimed = [lease.row.pk for lease in pool.map(claim, range(12)) if lease]
    assert sorted(claimed) == list(WorkRow.objects.values_list("pk", flat=True))


def test_a_worker_that_wakes_after_its_lease_can_write_nothing(submit):
    report = submit()
    stale = leases.claim("frozen")
    let_leases_run_out()
    fresh = leases.claim("other")
    assert fresh.row == stale.row
    assert not stale.renew()
    assert not complete(stale)
    stale.fail(Failure.CRASH, "too late")
    stale.refuse(Failure.MODEL, "too late")
    stale.wait_out("too late")
    assert complete(fresh)
    assert report().status == "running"
    assert 0 < report().progress < 1


def test_a_renewed_lease_is_not_taken_back(submit):
    submit()
    lease = leases.claim("slow")
    WorkRow.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    assert lease.renew()
    leases.reclaim_expired()
    assert complete(lease)


def test_a_job_that_keeps_killing_its_workers_fails_and_blocks_nobody(submit):
    deadly, innocent = submit(), submit(dtype="float16")
    for _ in range(leases.MAX_FAILURES):
        assert deadly().status == "queued"
        leases.claim("doomed")
        let_leases_run_out()
    assert (deadly().status, deadly().failure, deadly().submission.is_charged) == ("failed", "worker", False)
    assert "The worker stopped responding. It failed 3 times." in deadly().reason
    assert leases.claim("next").job == innocent().submission.job


def test_the_first_worker_pins_the_device_class(submit):
    job = submit()().submission.job
    on_gpu = MODEL.setup.model_copy(update={"settings": MODEL.setup.settings.model_copy(update={"device": "cuda"})})
    assert jobs.pin_setup(job.pk, MODEL.setup)
    assert not jobs.pin_setup(job.pk, on_gpu)
    job.refresh_from_db()
    assert "began on cpu" in obstacle(Worker("cuda").report, job)
    assert (obstacle(Worker("cpu").report, job), job.dtype) == (None, "float32")


def test_a_run_is_published_once_and_only_when_every_row_is_done(submit):
    report = submit()
    job = report().submission.job
    while lease := leases.claim("worker"):
        publishing.publish(job.pk)
        assert not Run.objects.exists()
        complete(lease)
    publishing.publish(job.pk)
    publishing.publish(job.pk)
    assert (report().status, report().run) == ("finished", Run.objects.get())


def test_a_run_that_cannot_be_stored_fails_with_the_cause_instead_of_hanging(submit):
    report = submit()
    while lease := leases.claim("worker"):
        complete(lease)
    SuiteVersion.objects.update(content_hash="of another release")
    publishing.publish(report().submission.job_id)
    assert (report().status, "needs a new version number" in report().reason) == ("failed", True)


def test_the_sweeper_makes_up_for_every_kind_of_lost_message(transactional_db, submit, fake_hub, messages):
    done = submit()().submission.job
    while lease := leases.claim("died before publishing"):
        complete(lease)
    submit(dtype="float16")
    fake_hub.outage = 503
    unchecked = submit()().submission
    Submission.objects.update(retry_at=timezone.now())
    Worker("cpu").check_in()
    messages.clear()
    sweep()
    assert messages == [("sextant.evaluate",), ("sextant.publish", done.pk), ("sextant.validate", unchecked.pk)]
