"""A worker with real evaluator subprocesses."""

import errno
import signal
import threading
import time
from contextlib import suppress
from datetime import timedelta

import huggingface_hub
import psutil
import pytest
from django.utils import timezone

import evaluation
from evaluation.adapters import hub, local_backend
from evaluation.errors import DataError, EvaluatorCrashError, TransientError
from evaluation.formats.schema import Prediction
from leaderboard.queue import leases, phases, readiness, worker
from leaderboard.queue.failures import Failure
from leaderboard.queue.models import Job, WorkRow
from leaderboard.submissions import services
from tests.support.programs import wait_for
from tests.support.scripted import SMALL_SUITE
from tests.support.trickle import Trickles

pytestmark = pytest.mark.django_db(transaction=True)


def evaluators():
    running = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "evaluation.adapters.isolated.evaluator" in child.cmdline() and "python" in child.cmdline()[0]:
                running.append(child)
    return running


@pytest.fixture
def before_shards(monkeypatch):
    """Does something just before the numbered shards are sent to the evaluator."""

    def install(numbers, action):
        honest, sent = phases.ask, []

        def ask(model, row, searches):
            sent.append(row)
            if len(sent) in numbers:
                action()
            return honest(model, row, searches)

        monkeypatch.setattr(phases, "ask", ask)

    return install


def signal_evaluator(number):
    [evaluator] = evaluators()
    evaluator.send_signal(number)


@pytest.mark.slow
def test_a_crash_costs_one_shard_and_the_run_equals_an_undisturbed_one(submit, before_shards, tiny_llama):
    overview = submit()
    before_shards({3}, lambda: signal_evaluator(signal.SIGKILL))
    worker.Worker("cpu").drain()
    assert (overview().status, overview().progress, overview().reason) == ("finished", 1, "")
    # Each row is claimed once to be asked, and once to be marked.
    assert list(WorkRow.objects.values_list("attempt", flat=True)) == [2, 2, 3, 2, 2, 2]
    undisturbed = evaluation.evaluate(evaluation.load_model(tiny_llama, device="cpu"), SMALL_SUITE)
    assert [
        Prediction.model_validate_json(stored.record) for stored in overview().run.predictions.all()
    ] == undisturbed.predictions
    assert not evaluators()


@pytest.mark.slow
def test_an_evaluator_that_always_crashes_fails_the_submission_with_advice(submit, before_shards):
    overview = submit()
    before_shards({1, 2, 3}, lambda: signal_evaluator(signal.SIGKILL))
    worker.Worker("cpu").drain()
    assert overview().status == "failed"
    assert "running out of memory. It failed 3 times." in overview().reason
    assert (overview().failure, overview().submission.is_charged) == ("crash", True)
    assert "bfloat16" in overview().next_step
    assert sum("running out of memory" in line.text for line in overview().log) == 3


@pytest.mark.slow
def test_a_model_that_cannot_load_fails_at_once_with_the_cause(submit, fake_hub, tiny_llama):
    fake_hub.add("org/custom", tiny_llama, {"config.json": b'{"model_type": "home_made"}'})
    overview = submit("org/custom")
    worker.Worker("cpu").drain()
    assert (overview().status, WorkRow.objects.first().attempt) == ("failed", 1)
    assert "of type 'home_made'" in overview().reason


def test_an_outage_during_the_download_is_waited_out_at_no_charge(submit, fake_hub, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    overview = submit()
    fake_hub.outage = 503
    worker.Worker("cpu").drain()
    assert (overview().status, "keeps trying" in overview().reason) == ("queued", True)
    assert not WorkRow.objects.exclude(state="pending", failures=0).exists()


def test_an_outage_of_a_day_ends_the_job(submit, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    overview = submit()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", full_disk)
    Job.objects.update(stalled_at=timezone.now() - timedelta(hours=25))
    worker.Worker("cpu").drain()
    assert (overview().status, "to the model cache (No space left" in overview().reason) == ("failed", True)


def trickling_weights(fake_hub):
    return Trickles().replace(fake_hub, lambda request: request.command == "GET" and "safetensors" in request.path)


def test_a_worker_can_stop_in_the_middle_of_a_download(submit, fake_hub):
    overview, stopping, trickles = submit(), worker.Worker("cpu"), trickling_weights(fake_hub)
    threading.Thread(target=lambda: (wait_for(lambda: trickles.begun), stopping.stopping.set())).start()
    stopping.drain()
    assert (overview().status, WorkRow.objects.first().failures) == ("queued", 0)
    wait_for(lambda: trickles.ended, 10)


def test_a_stalled_download_frees_the_worker_names_its_cause_and_is_begun_afresh(submit, fake_hub, settings):
    overview, trickles = submit(), trickling_weights(fake_hub)
    settings.SEXTANT_EVALUATOR_TIMEOUT = 1
    for tries in 1, 2:
        worker.Worker("cpu").drain()
        wait_for(lambda tries=tries: len(trickles.ended) == tries, 10)
    assert (overview().status, WorkRow.objects.first().failures) == ("queued", 0)
    assert "Cannot fetch org/tiny from the Hugging Face Hub (the download stalled" in overview().reason


@pytest.mark.parametrize(("dtype", "is_advised"), [("", True), ("float32", True), ("bfloat16", False)])
def test_bfloat16_is_advised_after_crashes_only_to_a_model_that_may_not_have_had_it(submit, dtype, is_advised):
    overview = submit(dtype=dtype)
    for _ in range(leases.MAX_FAILURES):
        leases.claim("worker").fail(Failure.CRASH, "The evaluator was killed.")
    assert ("bfloat16" in overview().next_step, "smaller model" in overview().next_step) == (is_advised, True)


@pytest.mark.slow
def test_a_gated_models_generated_run_goes_to_a_board_of_its_own_with_its_efficiency(
    submit, client, fake_hub, tiny_llama, admin_user, settings
):
    fake_hub.add("org/gated", tiny_llama, gated="manual")
    overview = submit("org/gated", by=admin_user, protocol="generated")
    worker.Worker("cpu").drain()
    assert overview().status == "queued"
    settings.SEXTANT_HUB_TOKEN = fake_hub.token = "hf_operator"
    worker.Worker("cpu").drain()
    assert overview().status == "finished"
    assert all("/resolve/" in request.path for request in fake_hub.requests if request.headers["Authorization"])
    [row] = client.get("/api/v1/boards/small/", {"protocol": "generated"}).json()["results"]
    assert row["efficiency"]["tokens_per_second"] > 0
    assert client.get("/api/v1/boards/small/").json()["results"] == []


@pytest.mark.slow
def test_a_worker_that_is_told_to_stop_gives_its_row_back_at_no_charge(submit, before_shards):
    overview, stopping = submit(), worker.Worker("cpu")
    before_shards({2}, lambda: (signal_evaluator(signal.SIGSTOP), stopping.stopping.set()))
    stopping.drain()
    assert overview().status == "queued"
    assert list(WorkRow.objects.values_list("state", "failures"))[:2] == [("done", 0), ("pending", 0)]


@pytest.mark.slow
def test_cancelling_a_job_ends_its_evaluator(submit, before_shards, settings):
    settings.SEXTANT_LEASE_SECONDS = 1
    overview = submit()
    before_shards({1}, lambda: (signal_evaluator(signal.SIGSTOP), services.cancel(overview().submission.pk)))
    worker.Worker("cpu").drain()
    assert (overview().status, Job.objects.get().status) == ("cancelled", "cancelled")
    assert not evaluators()


@pytest.mark.slow
def test_a_broken_device_pauses_its_worker_and_fails_nobody(submit, monkeypatch, settings, client):
    def crash(*_, **__):
        raise EvaluatorCrashError("The evaluator died.")

    overview, broken = submit(), worker.Worker("cpu")
    with monkeypatch.context() as patch:
        patch.setattr(local_backend, "IsolatedModel", crash)
        patch.setattr(readiness, "check_device", crash)
        settings.SEXTANT_LEASE_SECONDS = 3
        broken.drain()
    assert (overview().status, WorkRow.objects.first().failures) == ("queued", 0)
    assert "device fails its check" in overview().reason
    assert "paused" in client.get("/queue/").text
    time.sleep(3)
    broken.drain()
    assert overview().status == "finished"


@pytest.mark.parametrize("outage", [TransientError("The Hub is away."), DataError("The data is missing.")])
def test_one_workers_outage_holds_no_other_worker_up(submit, monkeypatch, outage):
    def fail(*_, **__):
        raise outage

    overview = submit()
    monkeypatch.setattr(hub, "download", fail)
    worker.Worker("cpu").drain()
    assert ("keeps trying" in overview().reason, WorkRow.objects.first().attempt) == (True, 1)
    assert leases.claim("healthy")
