"""The two things that are done to a work row: its items are put to the model, and the replies are marked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from evaluation.adapters.base import Keep, Model, Request
from evaluation.errors import (
    DataError,
    EvaluationError,
    EvaluatorCrashError,
    GradingError,
    ModelError,
    OutOfMemoryError,
    TransientError,
)
from evaluation.formats.record import unpack
from evaluation.formats.schema import Prediction, Setup, Turn
from evaluation.instances import Protocol
from evaluation.running.execution import execute
from evaluation.running.scoring import score
from leaderboard.benchmarks.items import shards_of
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.queue.models import Job, WorkRow
from leaderboard.runs.gate import OPERATOR, Part, may_see
from leaderboard.runs.models import Run

# What the worker does next depends on which of these an error is, so a withheld error keeps its class.
_KEPT_APART = (OutOfMemoryError, ModelError, EvaluatorCrashError, TransientError, DataError)


def ask(model: Model, row: WorkRow) -> list[Prediction]:
    job = row.job
    items = shards_of(job.suite, row.scenario)[row.shard]
    with _errors_withheld(job.suite):
        return execute(job.suite.spec, model, items, cast(Protocol, job.protocol))


def mark(row: WorkRow, device: str | None = None) -> list[Prediction]:
    """Mark the replies that the row holds. It needs neither the model nor its key."""
    job = row.job
    items, unmarked = shards_of(job.suite, row.scenario)[row.shard], unpack(bytes(row.predictions or b""))
    chat = Setup.model_validate(job.setup).settings.chat
    with _errors_withheld(job.suite):
        try:
            return score(job.suite.spec, items, unmarked, cast(Protocol, job.protocol), chat=chat, device=device)
        except GradingError as error:
            # An outage is waited out, where any other failure is counted.
            if isinstance(error.__cause__, TransientError):
                raise TransientError(str(error)) from error
            raise


class ReusingModel:
    """The model of a backfill. It is asked only what its earlier run was not."""

    def __init__(self, model: Model, job: Job, scenario: str) -> None:
        self._model, self.setup = model, model.setup
        earlier = Run.objects.filter(pk=job.earlier_run_id or 0, model=model.setup.model_id)
        records = earlier.filter(predictions__instance__scenario__name=scenario).values_list("predictions__record")
        turns = (turn for (record,) in records for turn in Prediction.model_validate_json(record).turns)
        self._known = {turn.request_hash: turn for turn in turns}

    def respond(self, requests: Sequence[Request], keep: Keep | None = None) -> list[Turn]:
        chat = self.setup.settings.chat
        known = [self._known.get(request.turn(chat=chat, finish_reason="stop").request_hash) for request in requests]
        new = [request for request, turn in zip(requests, known, strict=True) if turn is None]
        fresh = iter(self._model.respond(new, keep) if new else ())
        return [turn or next(fresh) for turn in known]


@contextmanager
def _errors_withheld(suite: SuiteVersion) -> Iterator[None]:
    """Keep a sealed round's questions out of logs and status pages.

    An error can quote a prompt, and a submitter's chat template can raise one in order to.
    """
    try:
        yield
    except Exception as error:
        if may_see(OPERATOR, Part.TEXT, suite):
            raise
        error_class = next((kind for kind in _KEPT_APART if isinstance(error, kind)), EvaluationError)
        raise error_class(
            f"The evaluation stopped with {type(error).__name__}. Its text could quote this round's questions, and is "
            "withheld. Submit the model to the round's public suite to read it."
        ) from None
