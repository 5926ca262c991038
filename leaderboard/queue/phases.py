"""The two things that are done to a work row: its items are put to the model, and the replies are marked."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from evaluation.adapters.base import Model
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
from evaluation.formats.schema import Prediction, Setup
from evaluation.instances import Protocol
from evaluation.running.execution import execute
from evaluation.running.scoring import score
from leaderboard.benchmarks.items import shards_of
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.queue.models import WorkRow
from leaderboard.runs.gate import OPERATOR, Part, may_see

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
