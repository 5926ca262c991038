"""Check a submission against the Hub, and turn it into a job."""

import logging

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from pydantic import TypeAdapter

from evaluation.adapters import hub
from evaluation.errors import EvaluationError, ModelError, TransientError
from evaluation.hashing import digest
from leaderboard.benchmarks.items import shards_of
from leaderboard.results.models import Run
from leaderboard.submissions.jobs import GAVE_UP, GIVE_UP_AFTER, KEEPS_TRYING, OWN_ERROR
from leaderboard.submissions.models import ACTIVE, Job, Status, Submission, WorkRow
from leaderboard.submissions.wakeups import wake_evaluation

logger = logging.getLogger(__name__)
RETRY_SECONDS = 20
HUB_MODEL = TypeAdapter(hub.HubModel)
# Packed weights undercount parameters, so bytes are limited too: float32, and a margin for other files.
_BYTES_A_PARAMETER = 4.5


def validate(submission_id: int) -> None:
    waiting = Submission.objects.filter(pk=submission_id, state=Status.VALIDATING)
    if not (submission := waiting.select_related("suite").first()):
        return
    try:
        # As a visitor, so that this server's own login exposes no private model.
        found = hub.resolve(submission.model_name, submission.revision or None, token=False)
        _check_limits(found)
        _accept(submission, found)
    except TransientError as outage:
        _postpone(submission, str(outage))
    except EvaluationError as error:
        waiting.update(state=Status.REJECTED, reason=str(error))
    except Exception:
        logger.exception("Unexpected error in validating %s", submission)
        _postpone(submission, OWN_ERROR)


def _postpone(submission: Submission, cause: str) -> None:
    waiting = Submission.objects.filter(pk=submission.pk, state=Status.VALIDATING)
    if timezone.now() - submission.created_at < GIVE_UP_AFTER:
        waiting.update(reason=f"{cause} {KEEPS_TRYING}")
    else:
        waiting.update(state=Status.FAILED, reason=f"{cause} {GAVE_UP}")


def _check_limits(found: hub.HubModel) -> None:
    name, limit = found.info.name, settings.SEXTANT_MAX_PARAMETERS
    if found.gated:
        raise ModelError(f"{name} is gated, and this site takes only models that anyone can download.")
    if (found.info.parameters or 0) > limit or found.download_bytes > limit * _BYTES_A_PARAMETER:
        raise ModelError(
            f"{name} is larger than this site's limit of {limit / 10**9:g} billion parameters. "
            "Choose a smaller model, or ask the operator to raise the limit."
        )


def _accept(submission: Submission, found: hub.HubModel) -> None:
    suite = submission.suite
    shards = [shard for entry in suite.suite.scenarios for shard in shards_of(suite, entry.name)]
    request = {
        "model_name": found.info.name,
        "revision": found.info.revision,
        "suite_id": suite.pk,
        "protocol": submission.protocol,
        "dtype": submission.dtype,
        "chat": submission.chat,
    }
    this = Submission.objects.filter(pk=submission.pk)
    with transaction.atomic():
        # Of two workers that got the same message, only one changes this row.
        if not this.filter(state=Status.VALIDATING).update(state=Status.QUEUED, reason="", **request):
            return
        if run := _existing_run(submission, found):
            reason = "This revision is on the board already, so its run is reused."
            this.update(state=Status.FINISHED, run=run, reason=reason)
            return
        job, created = Job.objects.filter(status__in=ACTIVE).get_or_create(
            key=digest(request), defaults=request | {"hub_model": HUB_MODEL.dump_python(found, mode="json")}
        )
        if created:
            WorkRow.objects.bulk_create(
                WorkRow(job=job, scenario=shard.scenario_name, shard=shard.index, size=len(shard.items))
                for shard in shards
            )
        this.update(job=job)
        wake_evaluation()


def _existing_run(submission: Submission, found: hub.HubModel) -> Run | None:
    runs = Run.objects.filter(
        board__suite=submission.suite,
        board__protocol=submission.protocol,
        model__name=found.info.name,
        model__revision=found.info.revision,
        model__chat=F("model__has_chat_template") if submission.chat is None else submission.chat,
        unranked_reason="",
    )
    # Left to a worker, the dtype would be one of these two.
    return runs.filter(model__dtype__in=[submission.dtype] if submission.dtype else ["float32", "bfloat16"]).first()
