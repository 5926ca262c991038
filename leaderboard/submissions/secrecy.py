"""Keep an open round's questions out of logs and status pages."""

from collections.abc import Iterator
from contextlib import contextmanager

from evaluation.errors import EvaluationError, EvaluatorCrashError, ModelError, OutOfMemoryError
from leaderboard.benchmarks.models import SuiteVersion

# What the worker does next depends on which of these it was.
_KEPT_APART = (OutOfMemoryError, ModelError, EvaluatorCrashError)


@contextmanager
def errors_withheld(suite: SuiteVersion) -> Iterator[None]:
    """An error can quote a prompt, and a submitter's chat template can raise one in order to."""
    try:
        yield
    except Exception as error:
        if not suite.is_sealed:
            raise
        kind = next((one for one in _KEPT_APART if isinstance(error, one)), EvaluationError)
        raise kind(
            f"The evaluation stopped with {type(error).__name__}. Its text could quote this round's questions, and is "
            "withheld. Submit the model to the round's public suite to read it."
        ) from None
