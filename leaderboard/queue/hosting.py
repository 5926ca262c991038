"""Get a job's model ready to answer: download and confine it, or connect to it."""

import math
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from typing import TypeVar

from django.conf import settings

from evaluation.adapters import hub, model_cache
from evaluation.adapters.base import Model
from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.isolated.confinement import sandbox_works
from evaluation.adapters.isolated.model import IsolatedModel
from evaluation.adapters.options import ModelSpec
from evaluation.errors import EvaluationError, TransientError
from evaluation.running.scoring import require_scorers
from leaderboard.queue import endpoints
from leaderboard.queue.fleet import HUB_MODEL
from leaderboard.queue.keys import unseal
from leaderboard.queue.models import Job

Result = TypeVar("Result")
ENDPOINT_SECONDS = 300
_SCRATCH_BYTES = 10 * 10**6
_SLOWEST_BYTES_A_SECOND = 10**6
DISK_IS_FULL = "A worker's disk is full."


class OutageError(EvaluationError):
    """Something of the site's own is not ready, whatever the model."""


def use_sandbox() -> bool:
    return settings.SEXTANT_SANDBOX and sandbox_works()


def disk_is_full() -> bool:
    try:
        return shutil.disk_usage(tempfile.gettempdir()).free < _SCRATCH_BYTES
    except OSError:
        return True


@contextmanager
def opened(
    job: Job, device: str | None, abandoned: Callable[[], bool], stage: Callable[[str], None]
) -> Iterator[Model]:
    suite = job.suite.spec
    if suite.toxicity:
        stage("Getting the toxicity classifier")
        try:
            _unless_abandoned(lambda: require_scorers(suite, with_classifier=True), abandoned)
        except EvaluationError as error:
            raise OutageError(f"The site's toxicity classifier is not ready. {error}") from error
    with ExitStack() as stack:
        if job.endpoint:
            stage("Connecting to the endpoint and measuring its speed")
            model = endpoints.connect(
                job, unseal(job.sealed_key), timeout=ENDPOINT_SECONDS, abandoned=abandoned, efficiency=job.setup is None
            )
            yield stack.enter_context(closing(model))
            return
        stage("Downloading the model")
        found = HUB_MODEL.validate_python(job.hub_model)
        stack.enter_context(model_cache.reserved(found, settings.SEXTANT_MODEL_CACHE_BYTES))
        # The operator's token is for this call alone, and only for what staff submitted.
        token = settings.SEXTANT_HUB_TOKEN if found.gated else False
        seconds = settings.SEXTANT_EVALUATOR_TIMEOUT + found.download_bytes / _SLOWEST_BYTES_A_SECOND
        folder = _unless_abandoned(lambda: hub.download(found, token=token), abandoned, seconds)
        stage("Loading the model and measuring its speed")
        yield stack.enter_context(
            IsolatedModel(
                Checkpoint(folder, found.info),
                ModelSpec(job.model_name, device=device, dtype=job.dtype, chat=job.chat, efficiency=job.setup is None),
                timeout=settings.SEXTANT_EVALUATOR_TIMEOUT,
                sandbox=use_sandbox(),
                memory_bytes=settings.SEXTANT_EVALUATOR_MEMORY,
                abandoned=abandoned,
            )
        )


def _unless_abandoned(work: Callable[[], Result], abandoned: Callable[[], bool], seconds: float = math.inf) -> Result:
    """A download cannot be interrupted, so it runs in a thread that can be left behind."""
    result: Future[Result] = Future()
    deadline = time.monotonic() + seconds

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([result], timeout=0.2).done:
        if abandoned():
            raise TransientError("The worker was told to stop.")
        if time.monotonic() > deadline:
            raise TransientError("The download took too long.")
    return result.result()
