"""Check a submission against the Hub, or against its endpoint."""

import logging
import time
from contextlib import closing, suppress
from datetime import timedelta

from django.db.models import Exists, F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from evaluation.adapters import hub
from evaluation.errors import DataError, EvaluationError, ModelError, NoSuchModelError, TransientError
from evaluation.running.runner import choose_protocol
from leaderboard.catalog.models import LanguageModel
from leaderboard.queue import endpoints, jobs
from leaderboard.queue.database import DATABASE_AWAY
from leaderboard.queue.failures import GAVE_UP, KEEPS_TRYING, OWN_ERROR, Failure
from leaderboard.queue.keys import unseal
from leaderboard.queue.models import Status, Submission
from leaderboard.runs.gate import PUBLIC, Part, runs_for
from leaderboard.runs.models import Run
from leaderboard.submissions.acceptance import accept

logger = logging.getLogger(__name__)
GREETING_SECONDS = 30


def validate(submission_id: int) -> None:
    if not (submission := _waiting(submission_id).select_related("suite", "user").first()):
        return
    if submission.endpoint and not _claim_greeting(submission):
        return
    try:
        if submission.endpoint:
            accept(submission, _greet(submission))
        else:
            found = _find(submission.model_name, submission.revision or None)
            submission.model_name, submission.revision = found.info.name, found.info.revision
            accept(submission, _runs_of(submission), found)
    except TransientError as outage:
        _postpone(submission, Failure.OUTAGE, str(outage))
    except DataError as error:
        reason = f"This site cannot get the data of the suite {submission.suite.name}. {error}"
        _end(submission, Status.REJECTED, Failure.INTERNAL, reason)
    except EvaluationError as error:
        _end(
            submission,
            Status.REJECTED,
            Failure.UNSUITABLE if isinstance(error, ModelError) else Failure.INTERNAL,
            str(error),
        )
    except DATABASE_AWAY:
        # The sweeper asks again once the database is back.
        raise
    except Exception:
        logger.exception("Unexpected error in validating %s", submission)
        _postpone(submission, Failure.INTERNAL, OWN_ERROR)


def _find(name: str, revision: str | None) -> hub.HubModel:
    """As a visitor, so that this server's own login exposes no private model."""
    try:
        return hub.resolve(name, revision, token=False)
    except NoSuchModelError:
        # The Hub ignores letter case, but a mirror of it may not.
        known = LanguageModel.objects.filter(name__iexact=name, source="hub").values_list("name", flat=True)
        for spelling in sorted({*known, name.lower()} - {name}):
            with suppress(NoSuchModelError):
                return hub.resolve(spelling, revision, token=False)
        raise


def _waiting(submission_id: int) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=submission_id, state=Status.VALIDATING)


def _claim_greeting(submission: Submission) -> bool:
    """One at a time for a user, whose silent endpoints would otherwise hold up everyone's checks."""
    greeted = Submission.objects.filter(user=submission.user, state=Status.VALIDATING, greeted_until__gt=Now())
    until = Now() + timedelta(seconds=GREETING_SECONDS + 5)
    return bool(_waiting(submission.pk).filter(~Exists(greeted)).update(greeted_until=until))


def _postpone(submission: Submission, failure: Failure, cause: str) -> None:
    if timezone.now() - submission.created_at < jobs.GIVE_UP_AFTER:
        _waiting(submission.pk).update(reason=jobs.storable(f"{cause} {KEEPS_TRYING}"))
    else:
        _end(submission, Status.FAILED, failure, f"{cause} {GAVE_UP}")


def _end(submission: Submission, status: Status, failure: Failure, reason: str) -> None:
    _waiting(submission.pk).update(
        state=status, failure=failure, reason=jobs.storable(reason), is_charged=False, sealed_key=""
    )


def _greet(submission: Submission) -> QuerySet[Run]:
    """One small request, so that a wrong address or key is found now. Returns the runs of the model that answers."""
    key, deadline = unseal(submission.sealed_key), time.monotonic() + GREETING_SECONDS
    try:
        model = endpoints.connect(
            submission, key, timeout=GREETING_SECONDS, abandoned=lambda: time.monotonic() > deadline
        )
    except TransientError as error:
        raise ModelError(f"The endpoint does not answer. {error}") from error
    with closing(model):
        setup = model.setup
    choose_protocol(submission.protocol, setup)
    submission.revision, submission.chat = setup.model.revision, setup.settings.chat
    # Every worker must reach the same provider behind a router.
    if setup.settings.upstream and "@" not in submission.model_name:
        submission.model_name = f"{submission.model_name}@{setup.settings.upstream}"[:200]
        pinned = setup.model.model_copy(update={"name": f"{setup.model.name}@{setup.settings.upstream}"})
        setup = setup.model_copy(update={"model": pinned})
    # Its revision is the date, so without this a hidden model would be back the next day.
    public = runs_for(PUBLIC, Part.LISTING)
    hidden = public.filter(model__name=setup.model.name, model__endpoint=submission.endpoint, is_hidden=True)
    if notice := hidden.values_list("notice", flat=True).first():
        raise ModelError(f"A moderator hid a run of this model at this endpoint: {notice}")
    return Run.objects.filter(model=setup.model_id)


def _runs_of(submission: Submission) -> QuerySet[Run]:
    return Run.objects.filter(
        model__name=submission.model_name,
        model__revision=submission.revision,
        model__chat=F("model__has_chat_template") if submission.chat is None else submission.chat,
        # Left to a worker, the dtype would be one of these two.
        model__dtype__in=[submission.dtype] if submission.dtype else ["float32", "bfloat16"],
    )
