"""Claim work rows and run them in an evaluator subprocess."""

import logging
import os
import socket
import threading
import time
from datetime import timedelta

from django.conf import settings
from django.db import Error as DatabaseError

from evaluation.adapters import hub
from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.isolated.confinement import sandbox_works
from evaluation.adapters.isolated.model import IsolatedModel
from evaluation.adapters.options import LoadOptions
from evaluation.errors import EvaluationError, EvaluatorCrashError, TransientError
from evaluation.runner import run_shard
from leaderboard.benchmarks.items import shards_of
from leaderboard.submissions import jobs, leases
from leaderboard.submissions.heartbeat import Heartbeat
from leaderboard.submissions.validation import HUB_MODEL

logger = logging.getLogger(__name__)
OUTAGE_PAUSE = timedelta(seconds=30)


class Worker:
    def __init__(self, device: str | None = None) -> None:
        self.name = f"{socket.gethostname()[:80]}:{os.getpid()}"
        self.device = device
        self.stopping = threading.Event()
        # This process has no torch, so with no device given it learns its class from the first model.
        self._device_class = device.partition(":")[0] if device else None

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
            heartbeat.lease.release(f"{outage} Sextant keeps trying.", OUTAGE_PAUSE)
        except EvaluationError as error:
            heartbeat.lease.refuse(str(error))
        except DatabaseError:
            # Nothing can be written now. The lease runs out, and the sweeper takes the row back.
            raise
        except Exception:
            logger.exception("Unexpected error in %s", heartbeat.lease.job)
            heartbeat.lease.fail("Sextant met an error of its own, which is in the worker's log.")

    def _work(self, heartbeat: Heartbeat) -> None:
        job = heartbeat.lease.job
        logger.info("Evaluating %s.", job)
        jobs.set_stage(job.pk, "Downloading the model")
        found = HUB_MODEL.validate_python(job.hub_model)
        checkpoint = Checkpoint(hub.download(found, token=False), found.info)
        jobs.set_stage(job.pk, "Loading the model")
        with IsolatedModel(
            checkpoint,
            LoadOptions(device=self.device, dtype=job.dtype, chat=job.chat),
            timeout=settings.SEXTANT_EVALUATOR_TIMEOUT,
            sandbox=settings.SEXTANT_SANDBOX and sandbox_works(),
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

    def _run_row(self, model: IsolatedModel, lease: leases.Lease) -> None:
        row = lease.row
        jobs.set_stage(row.job_id, f"Evaluating {row.scenario}")
        shard = shards_of(lease.job.suite, row.scenario)[row.shard]
        started = time.perf_counter()
        predictions = run_shard(model, shard)
        lease.complete(predictions, time.perf_counter() - started)

    def _should_abandon(self, heartbeat: Heartbeat) -> bool:
        return self.stopping.is_set() or heartbeat.lost
