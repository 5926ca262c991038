"""Check a submission against the Hub, or against its endpoint."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from django.db.models import Exists, F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from evaluation.adapters import LOCAL, ModelSpec, hub
from evaluation.adapters.api_backend import GREETING_SECONDS
from evaluation.adapters.backend import Pinned
from evaluation.adapters.inputs import require_inputs
from evaluation.errors import (
    DataError,
    EvaluationError,
    ModelError,
    NoSuchModelError,
    RateLimitedError,
    TransientError,
    UnfitModelError,
)
from evaluation.formats.privacy import cleaned_text
from evaluation.formats.schema import Setup
from evaluation.suites import fitting
from leaderboard.benchmarks.services import active_suites
from leaderboard.catalog.models import LanguageModel
from leaderboard.judges import site_judge
from leaderboard.queue import hosting, jobs, keys, protocols
from leaderboard.queue.database import DATABASE_AWAY
from leaderboard.queue.failures import GAVE_UP, KEEPS_TRYING, OWN_ERROR, Failure
from leaderboard.queue.models import Job, Status, Submission
from leaderboard.runs.gate import PUBLIC, Part, runs_for, visible
from leaderboard.runs.models import Protocol, Run
from leaderboard.submissions.acceptance import accept

logger = logging.getLogger(__name__)
# Slow endpoints must leave a thread of the intake free for its other work.
MOST_GREETINGS = 3


def validate(submission_id: int) -> None:
    if not (submission := _waiting(submission_id).select_related("suite", "user").first()):
        return
    if submission.needs().is_remote and not _claim_greeting(submission):
        return
    try:
        site_judge.require_for(submission.suite)
        # A watch or a second try may have been made for a version that had both protocols.
        submission.suite.spec.require_protocol(submission.protocol)
        pinned = _pin(submission)
        spec = pinned.spec
        if pinned.setup:
            require_inputs(str(spec.name), pinned.setup.settings.inputs, fitting.inputs_of(submission.suite.spec))
        submission.model_name, submission.revision = str(spec.name), spec.revision or ""
        _settle_protocol(submission, pinned)
        # An endpoint that is told to chat does not fall back on running text for its log-probabilities.
        if submission.protocol == Protocol.GENERATED:
            submission.chat = spec.chat
        accept(submission, pinned, _runs_of_setup(submission, pinned.setup) if pinned.setup else _runs_of(spec))
    except TransientError as outage:
        if isinstance(outage, RateLimitedError):
            _waiting(submission_id).update(retry_at=Now() + timedelta(seconds=outage.retry_after))
        _postpone(submission, Failure.OUTAGE, str(outage))
    except DataError as error:
        reason = f"This site cannot get the data of the suite {submission.suite.name}. {error}"
        _end(submission, Status.REJECTED, Failure.INTERNAL, reason)
    except UnfitModelError as error:
        # Anyone may read the reason, so it names no private suite.
        public = sorted(visible(PUBLIC, Part.LISTING, active_suites()), key=lambda suite: suite.place_in_menus)
        offer = fitting.offer(error.taken, (suite.spec for suite in public))
        _end(submission, Status.REJECTED, Failure.UNSUITABLE, f"{error} {offer}")
    except EvaluationError as error:
        failure = Failure.UNSUITABLE if isinstance(error, ModelError) else Failure.INTERNAL
        _end(submission, Status.REJECTED, failure, str(error))
    except DATABASE_AWAY:
        # The sweeper asks again once the database is back.
        raise
    except Exception:
        logger.exception("Unexpected error in validating %s", submission)
        _postpone(submission, Failure.INTERNAL, OWN_ERROR)


@sensitive_variables()
def _pin(submission: Submission) -> Pinned:
    if submission.needs().key and submission.revision:
        return _pinned_before(submission)
    hosting.require_sendable(submission)
    spec, rules = hosting.spec_with_key(submission), hosting.site_rules()
    try:
        return submission.backend.pin(spec, rules)
    except NoSuchModelError:
        # The Hub ignores letter case, but a mirror of it may not.
        name = submission.model_name
        known = LanguageModel.objects.filter(name__iexact=name, source="hub").values_list("name", flat=True)
        for spelling in sorted({*known, name.lower()} - {name}):
            with suppress(NoSuchModelError):
                return submission.backend.pin(replace(spec, name=spelling), rules)
        raise


def _pinned_before(submission: Submission) -> Pinned:
    """Only a retry gives an endpoint's model a revision. It has no key, and goes on from the replies that were kept."""
    earlier = Job.objects.filter(request_hash=submission.request_hash).first()
    if not (earlier and earlier.holds_every_reply()):
        raise ModelError("The replies that were kept have been used, or answer an older version of the suite.")
    return Pinned(submission.model_spec, Setup.model_validate(earlier.setup))


def _settle_protocol(submission: Submission, pinned: Pinned) -> None:
    """Move a model that cannot have the likelihood protocol to the other one. If that was asked for, refuse it."""
    if pinned.setup:
        thinks, has_logprobs = pinned.setup.settings.thinks, pinned.setup.settings.logprobs
    else:
        thinks = submission.backend.needs(pinned.spec).thinks or bool(submission.reasoning_tokens)
        # Only a recogniser gets this far on a suite of sounds, and it has no options to weigh.
        has_logprobs = not thinks and "audio" not in fitting.inputs_of(submission.suite.spec)
    if has_logprobs:
        return
    if submission.is_protocol_automatic:
        submission.protocol = Protocol.GENERATED
        submission.protocol_note = protocols.THINKS if thinks else protocols.NO_LOGPROBS
    elif submission.protocol == Protocol.LIKELIHOOD:
        no_logprobs = f"{submission.model_name} gives no log-probabilities here. Use the generated protocol."
        raise ModelError(protocols.refusal_of_likelihood(submission.model_name) if thinks else no_logprobs)


def _waiting(submission_id: int) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=submission_id, state=Status.VALIDATING)


def _claim_greeting(submission: Submission) -> bool:
    """A user's endpoints are greeted one at a time, since silent ones would otherwise hold up everyone's checks."""
    greeted = Submission.objects.filter(state=Status.VALIDATING, greeted_until__gt=Now())
    until = Now() + timedelta(seconds=GREETING_SECONDS + 5)
    is_free = ~Exists(greeted.filter(user=submission.user))
    return greeted.count() < MOST_GREETINGS and bool(
        _waiting(submission.pk).filter(is_free).update(greeted_until=until)
    )


def _postpone(submission: Submission, failure: Failure, cause: str) -> None:
    if timezone.now() - submission.created_at < jobs.GIVE_UP_AFTER:
        _waiting(submission.pk).update(reason=jobs.storable(f"{cause} {KEEPS_TRYING}"), greeted_until=None)
    else:
        _end(submission, Status.FAILED, failure, f"{cause} {GAVE_UP}")


def _end(submission: Submission, status: Status, failure: Failure, reason: str) -> None:
    ending = {"state": status, "failure": failure, "reason": jobs.storable(reason), "is_charged": False}
    if _waiting(submission.pk).update(encrypted_key="", **ending):
        keys.erase(submission.encrypted_key)


def _runs_of_setup(submission: Submission, setup: Setup) -> QuerySet[Run]:
    """The runs of a model that has answered. It is refused if a moderator hid it."""
    # Its revision is the date, so without this a hidden model would be back the next day.
    public = runs_for(PUBLIC, Part.LISTING)
    name = cleaned_text(setup.model.name)
    hidden = public.filter(model__name=name, model__endpoint=submission.endpoint, is_hidden=True)
    if notice := hidden.values_list("notice", flat=True).first():
        raise ModelError(f"A moderator hid a run of this model at this endpoint: {notice}")
    return Run.objects.filter(model=setup.model_id)


def _runs_of(pinned: ModelSpec) -> QuerySet[Run]:
    revision, base_revision = hub.split_revision(pinned.revision)
    runs = Run.objects.filter(
        model__name=pinned.name,
        model__revision=revision,
        # A variant that was published, such as one with a system prompt, is another model.
        model__experiment="",
        model__loaded_as="",
        model__chat=F("model__has_chat_template") if pinned.chat is None else pinned.chat,
        model__reasoning=pinned.reasoning,
        model__reasoning_tokens=pinned.reasoning_tokens,
        # Unless the submission names a dtype, these are the ones that a worker could choose.
        model__dtype__in={LOCAL.needs(pinned, device).dtype for device in ("cpu", "cuda")},
    )
    return runs.filter(record__contains=base_revision) if base_revision else runs
