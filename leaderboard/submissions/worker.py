"""Claim work rows and run them in an evaluator subprocess."""

import logging
import os
import socket
import threading
import time
from concurrent.futures import Future, wait
from datetime import timedelta
from pathlib import Path
from typing import cast

from django.conf import settings
from django.db import Error as DatabaseError
from django.utils import timezone

from evaluation import suites
from evaluation.adapters import hub
from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.isolated.checkup import check_device
from evaluation.adapters.isolated.confinement import sandbox_works
from evaluation.adapters.isolated.model import IsolatedModel
from evaluation.adapters.options import LoadOptions
from evaluation.errors import EvaluationError, EvaluatorCrashError, TransientError
from evaluation.formats.schema import Protocol
from evaluation.runner import require_graders, run_shard
from leaderboard.benchmarks.items import shards_of
from leaderboard.submissions import jobs, leases
from leaderboard.submissions.heartbeat import Heartbeat
from leaderboard.submissions.validation import HUB_MODEL

logger = logging.getLogger(__name__)
OUTAGE_PAUSE = timedelta(seconds=30)


def use_sandbox() -> bool:
    return settings.SEXTANT_SANDBOX and sandbox_works()


class Worker:
    def __init__(self, device: str | None = None) -> None:
        self.name = f"{socket.gethostname()[:80]}:{os.getpid()}"
        self.device = device
        self.stopping = threading.Event()
        self._device_class = device.partition(":")[0] if device else None

    def check_device(self) -> None:
        """Raises if the device is missing or computes wrongly. A worker that fails this must take no work."""
        report = check_device(self.device, sandbox=use_sandbox())
        report.require_agreement()
        self._device_class = report.device_class
        logger.info("The worker's device agrees with the plain path: %s (%s).", report.device_class, report.name)

    def drain(self) -> None:
        """Work until no row is left."""
        while not self.stopping.is_set() and (lease := leases.claim(self.name, device=self._device_class)):
            with Heartbeat(lease) as heartbeat:
                self._work_and_settle(heartbeat)
            jobs.publish(lease.job.pk)

    def _work_and_settle(self, heartbeat: Heartbeat) -> None:
        """Whatever goes wrong, the row that is held is given back, with what that means for its job."""
        try:
            self._work(heartbeat)
        except EvaluatorCrashError as crash:
            if self._should_abandon(heartbeat):
                heartbeat.lease.release()
            else:
                logger.warning("%s: %s", heartbeat.lease.job, crash)
                heartbeat.lease.fail(str(crash))
        except TransientError as outage:
            if timezone.now() - (heartbeat.lease.job.started_at or timezone.now()) < jobs.GIVE_UP_AFTER:
                heartbeat.lease.release(f"{outage} {jobs.KEEPS_TRYING}", OUTAGE_PAUSE)
            else:
                heartbeat.lease.refuse(f"{outage} {jobs.GAVE_UP}")
        except EvaluationError as error:
            heartbeat.lease.refuse(str(error))
        except DatabaseError:
            # Nothing can be written now. The lease runs out, and the sweeper takes the row back.
            raise
        except Exception:
            logger.exception("Unexpected error in %s", heartbeat.lease.job)
            heartbeat.lease.fail(jobs.OWN_ERROR)

    def _work(self, heartbeat: Heartbeat) -> None:
        job = heartbeat.lease.job
        logger.info("Evaluating %s.", job)
        if suites.content_hash(job.suite.suite) != job.suite.content_hash:
            raise TransientError(f"A worker's release of Sextant has another {job.suite} than this site.")
        jobs.set_stage(job.pk, "Downloading the model")
        if not (checkpoint := self._download(heartbeat)):
            heartbeat.lease.release()
            return
        jobs.set_stage(job.pk, "Loading the model and measuring its speed")
        with IsolatedModel(
            checkpoint,
            LoadOptions(device=self.device, dtype=job.dtype, chat=job.chat, efficiency=job.setup is None),
            timeout=settings.SEXTANT_EVALUATOR_TIMEOUT,
            sandbox=use_sandbox(),
            memory_bytes=settings.SEXTANT_EVALUATOR_MEMORY,
            abandoned=lambda: self._should_abandon(heartbeat),
        ) as model:
            self._device_class = model.setup.settings.device
            if not jobs.pin_setup(job.pk, model.setup):
                heartbeat.lease.release()
                return
            while True:
                self._run_row(model, heartbeat.lease)
                if self.stopping.is_set() or not (lease := leases.claim(self.name, job=job)):
                    return
                heartbeat.lease = lease

    def _download(self, heartbeat: Heartbeat) -> Checkpoint | None:
        """None if the worker was told to stop first. A download cannot be interrupted, so it runs in a thread."""
        found = HUB_MODEL.validate_python(heartbeat.lease.job.hub_model)
        folder: Future[Path] = Future()

        def download() -> None:
            try:
                require_graders(heartbeat.lease.job.suite.suite, with_classifier=True)
                folder.set_result(hub.download(found, token=False))
            except Exception as error:
                folder.set_exception(error)

        threading.Thread(target=download, daemon=True).start()
        while not wait([folder], timeout=0.2).done:
            if self._should_abandon(heartbeat):
                return None
        return Checkpoint(folder.result(), found.info)

    def _run_row(self, model: IsolatedModel, lease: leases.Lease) -> None:
        row = lease.row
        jobs.set_stage(row.job_id, f"Evaluating {row.scenario}")
        shard = shards_of(lease.job.suite, row.scenario)[row.shard]
        started = time.perf_counter()
        predictions = run_shard(model, shard, cast(Protocol, lease.job.protocol))
        lease.complete(predictions, time.perf_counter() - started)

    def _should_abandon(self, heartbeat: Heartbeat) -> bool:
        return self.stopping.is_set() or heartbeat.lost
