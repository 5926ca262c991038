"""Claim work rows, and put them to a model in an evaluator subprocess or behind an API."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar, cast

from django.conf import settings
from django.db import connection
from django.db.models.functions import Now

from evaluation import suites
from evaluation.adapters.base import Model
from evaluation.adapters.isolated.device_check import check_device
from evaluation.errors import (
    DataError,
    EvaluationError,
    EvaluatorCrashError,
    ModelError,
    OutOfMemoryError,
    TransientError,
)
from evaluation.instances import Protocol
from evaluation.running.contamination.probe import probe
from evaluation.running.execution import execute
from evaluation.running.scoring import require_scorers, score
from leaderboard.benchmarks.items import shards_of
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.queue import endpoints, fleet, jobs, keys, leases, publishing, scheduling
from leaderboard.queue.database import DATABASE_AWAY
from leaderboard.queue.failures import OWN_ERROR, Failure
from leaderboard.queue.heartbeat import Holding, beating
from leaderboard.queue.hosting import DISK_IS_FULL, OutageError, disk_is_full, opened, use_sandbox
from leaderboard.queue.models import Job, Status, WorkerReport
from leaderboard.queue.stages import Reusing, errors_withheld

logger = logging.getLogger(__name__)
Result = TypeVar("Result")
DEVICE_FAILS = "A worker's device fails its check."
_REPORTED = ("device", "device_name", "memory_bytes", "cache_bytes", "has_hub_token", "secret_id", "unable", "trouble")


class Worker:
    def __init__(self, device: str | None = None) -> None:
        self.name = f"{socket.gethostname()[:70]}:{os.getpid()}:{os.urandom(3).hex()}"
        self.device = device
        self.stopping = threading.Event()
        # When to look again at a device that failed, and at each job that met an outage here.
        self._device_due: float | None = None
        self._jobs_due: dict[int, float] = {}
        self.report = WorkerReport(
            name=self.name,
            device=(device or "cpu").partition(":")[0],
            memory_bytes=settings.SEXTANT_EVALUATOR_MEMORY,
            cache_bytes=settings.SEXTANT_MODEL_CACHE_BYTES,
            has_hub_token=bool(settings.SEXTANT_HUB_TOKEN),
            secret_id=keys.secret_id(),
        )

    def check_device(self) -> None:
        """Raises if the device is missing or computes wrongly. A worker that fails this must take no work."""
        found = check_device(self.device, sandbox=use_sandbox())
        found.require_agreement()
        self.report.device, self.report.device_name = found.device_class, found.name[:200]
        self.report.memory_bytes = found.memory_bytes or self.report.memory_bytes
        logger.info("The worker's device agrees with the plain path: %s (%s).", found.device_class, found.name)

    @contextmanager
    def present(self) -> Iterator[None]:
        """Be listed among the live workers, and so be woken when there is work."""
        self._patiently(self.check_in)
        try:
            with beating(self.check_in):
                yield
        finally:
            with suppress(*DATABASE_AWAY):
                WorkerReport.objects.filter(name=self.name).delete()

    def check_in(self) -> None:
        fields = {name: getattr(self.report, name) for name in _REPORTED} | {"seen_at": Now()}
        if not WorkerReport.objects.filter(name=self.name).update(**fields):
            self.report.pk = WorkerReport.objects.create(name=self.name, **fields).pk

    def drain(self) -> None:
        """Work until no row is left."""
        while not self.stopping.is_set() and (lease := self._claim()):
            holding = Holding(lease)
            with beating(holding.renew):
                try:
                    self._work(holding)
                except Exception as error:
                    if not self._should_abandon(holding):
                        trace = None if isinstance(error, EvaluationError) else error
                        logger.warning("%s: %s", lease.job, error, exc_info=trace, extra={"job": lease.job.pk})
                    self._patiently(partial(self._settle, holding, error))
            self._patiently(partial(publishing.publish, lease.job.pk))

    def _claim(self) -> leases.Lease | None:
        if self._device_due is not None and self._device_due <= time.monotonic():
            self._device_works()
        trouble = DISK_IS_FULL if disk_is_full() else DEVICE_FAILS if self._device_due is not None else ""
        if trouble != self.report.trouble:
            logger.warning("%s", trouble or "The worker takes work again.")
            self.report.trouble = trouble
            self._patiently(self.check_in)
        self._jobs_due = {job_id: due for job_id, due in self._jobs_due.items() if due > time.monotonic()}
        return self._patiently(lambda: leases.claim(self.name, self._can_take))

    def _device_works(self) -> bool:
        try:
            self.check_device()
        except EvaluationError as error:
            logger.error("%s %s", DEVICE_FAILS, error)
            self._device_due = time.monotonic() + settings.SEXTANT_LEASE_SECONDS
            return False
        self._device_due = None
        return True

    def _work(self, holding: Holding) -> None:
        job, started = holding.lease.job, time.monotonic()
        logger.info("Evaluating %s.", job, extra={"job": job.pk, "worker": self.name})
        stage = partial(self._set_stage, job)
        with opened(job, self.device, lambda: self._should_abandon(holding) or holding.is_overdue, stage) as model:
            if not self._patiently(lambda: jobs.pin_setup(job.pk, model.setup)):
                self._patiently(holding.lease.release)
                return
            self._patiently(lambda: jobs.log(job.pk, _arrival(self.report, model)))
            while True:
                self._run_row(model, holding.lease)
                if not (lease := self._patiently(lambda: self._next_row(job, time.monotonic() - started))):
                    return
                holding.take(lease)

    def _next_row(self, job: Job, seconds_held: float) -> leases.Lease | None:
        """Loading takes time, so a worker stays with its job unless someone else's turn has come."""
        waiting = leases.claimable().filter(status=Status.QUEUED, user__isnull=False).exclude(user=job.user_id or 0)
        if self.stopping.is_set() or (scheduling.may_give_way(job, seconds_held) and any(map(self._can_take, waiting))):
            jobs.rest_if_unattended(job.pk)
            return None
        return leases.claim_from(job.pk, self.name)

    def _run_row(self, model: Model, lease: leases.Lease) -> None:
        row, job = lease.row, lease.job
        # Its board may have been made private since the last shard.
        endpoints.require_sendable(job)
        # It belongs to one row, so that it is done once, and before the run can be published.
        if job.suite.spec.contamination and (row.scenario, row.shard) == (job.suite.spec.scenarios[-1].name, 0):
            self._set_stage(job, "Probing for contamination")
            if found := probe(model, job.suite.spec):
                self._patiently(partial(jobs.keep_contamination, job.pk, found))
        self._set_stage(job, f"Evaluating {row.scenario}")
        shard = shards_of(job.suite, row.scenario)[row.shard]
        if job.earlier_run_id:
            model = self._patiently(partial(Reusing, model, job, row.scenario))
        started = time.perf_counter()
        with errors_withheld(job.suite):
            unmarked = execute(job.suite.spec, model, shard, protocol := cast(Protocol, job.protocol))
            predictions = score(job.suite.spec, shard, unmarked, protocol, chat=model.setup.settings.chat)
        self._patiently(partial(lease.complete, predictions, time.perf_counter() - started))

    def _settle(self, holding: Holding, error: Exception) -> None:
        """Give back the row that is held, with what the error means for its job."""
        lease = holding.lease
        if self._should_abandon(holding):
            lease.release()
            return
        is_endpoints = bool(lease.job.endpoint) and isinstance(error, ModelError | TransientError)
        if disk_is_full():
            lease.wait_out(DISK_IS_FULL)
        elif is_endpoints and isinstance(error, TransientError):
            too_slow = f"The endpoint took more than {settings.SEXTANT_EVALUATOR_TIMEOUT:g} seconds over one shard."
            lease.fail(Failure.ENDPOINT, too_slow if holding.is_overdue else str(error), pause=fleet.lease_time())
        elif isinstance(error, TransientError | OutageError | DataError):
            self._jobs_due[lease.job.pk] = time.monotonic() + settings.SEXTANT_LEASE_SECONDS / 2
            lease.wait_out(str(error))
        elif isinstance(error, EvaluatorCrashError | OutOfMemoryError):
            # Before the model is blamed for good: a broken device would crash with every model in the queue.
            if lease.row.failures + 1 >= leases.MAX_FAILURES and not self._device_works():
                lease.release(forgive=True)
            else:
                lease.fail(Failure.CRASH, str(error))
        elif isinstance(error, ModelError):
            lease.refuse(Failure.ENDPOINT if is_endpoints else Failure.MODEL, str(error))
        else:
            lease.fail(Failure.INTERNAL, str(error) if isinstance(error, EvaluationError) else OWN_ERROR)

    def _can_take(self, job: Job) -> bool:
        if str(job.suite_id) not in self.report.unable:
            self.report.unable = self.report.unable | {str(job.suite_id): _inability(job.suite)}
        return job.pk not in self._jobs_due and fleet.obstacle(self.report, job) is None

    def _set_stage(self, job: Job, stage: str) -> None:
        self._patiently(lambda: jobs.set_stage(job.pk, stage))

    def _should_abandon(self, holding: Holding) -> bool:
        return self.stopping.is_set() or holding.is_lost

    def _patiently(self, step: Callable[[], Result]) -> Result:
        """Wait out a database that is down or full, keeping the model and the results in hand."""
        complained = False
        while True:
            try:
                return step()
            except DATABASE_AWAY as error:
                if not complained:
                    logger.warning("Waiting for the database: %s", error)
                complained = True
                connection.close()
                if self.stopping.wait(1):
                    raise


def _inability(suite: SuiteVersion) -> str:
    try:
        if suites.content_hash(suite.spec) != suite.content_hash:
            return f"The worker's release of Sextant has another {suite} than this site."
        require_scorers(suite.spec)
    except EvaluationError as error:
        return str(error)
    return ""


def _arrival(worker: WorkerReport, model: Model) -> str:
    used = model.setup.settings
    how = f"loaded the model on {used.device}, in {used.dtype}" if used.device else "connected to the endpoint"
    return f"{str(worker).capitalize()} {how}. {used.engine_note or ''}".strip()
