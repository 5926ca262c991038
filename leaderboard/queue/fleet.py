"""The workers that are alive, and what each can take."""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now
from pydantic import TypeAdapter

from evaluation.adapters.hub import HubModel
from leaderboard.queue.keys import OTHER_SECRET
from leaderboard.queue.models import Job, WorkerReport, WorkRow

HUB_MODEL = TypeAdapter(HubModel)
# Beside the weights: activations and the cache, and the runtime itself.
_WORKING_SHARE, _RUNTIME_BYTES = 1.2, 0.7 * 10**9


def lease_time() -> timedelta:
    return timedelta(seconds=settings.SEXTANT_LEASE_SECONDS)


def live_workers() -> QuerySet[WorkerReport]:
    return WorkerReport.objects.filter(seen_at__gt=Now() - lease_time())


def idle_workers() -> QuerySet[WorkerReport]:
    return live_workers().filter(~Exists(WorkRow.objects.filter(state=WorkRow.State.LEASED, worker=OuterRef("name"))))


def blockage(workers: Sequence[WorkerReport], job: Job) -> str:
    """Why none of these workers can take this job. Empty if one can, or if there are none."""
    obstacles = [obstacle(worker, job) for worker in workers]
    if not (obstacles and all(obstacles)):
        return ""
    return f"No worker that is running can take it. {' '.join(dict.fromkeys(filter(None, obstacles)))}"


def obstacle(worker: WorkerReport, job: Job) -> str | None:
    """Why this worker cannot take this job. Workers choose by it, and the queue's page explains by it."""
    if reason := worker.trouble or worker.unable.get(str(job.suite_id)):
        return reason
    if job.endpoint:
        return None if not job.sealed_key or job.sealed_key.startswith(worker.secret_id) else OTHER_SECRET
    model = HUB_MODEL.validate_python(job.hub_model)
    if job.device and job.device != worker.device:
        return f"The run began on {job.device}, and must end there."
    if model.gated and not worker.has_hub_token:
        return "The model is gated, and the worker has no HF_TOKEN."
    if model.download_bytes > worker.cache_bytes:
        return f"Its files take {model.download_bytes / 10**9:.1f} GB, and the model cache is smaller."
    dtype = job.dtype or ("bfloat16" if worker.device == "cuda" else "float32")
    # Where the Hub gives no count, suppose the commonest case: two bytes a parameter on disk.
    weights = (model.info.parameters or model.download_bytes / 2) * (4 if dtype == "float32" else 2)
    if (needed := weights * _WORKING_SHARE + _RUNTIME_BYTES) > worker.memory_bytes:
        return (
            f"It needs about {needed / 10**9:.1f} GB in {dtype}, "
            f"and the {worker.device} worker has {worker.memory_bytes / 10**9:.1f} GB."
        )
    return None
