"""Keep an open round's questions out of logs and status pages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from evaluation.adapters.base import Keep, Model, Request
from evaluation.errors import EvaluationError, EvaluatorCrashError, ModelError, OutOfMemoryError
from evaluation.formats import schema
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.queue.models import Job
from leaderboard.runs.gate import OPERATOR, Part, may_see
from leaderboard.runs.models import Run

# What the worker does next depends on which of these it was.
_KEPT_APART = (OutOfMemoryError, ModelError, EvaluatorCrashError)


@contextmanager
def errors_withheld(suite: SuiteVersion) -> Iterator[None]:
    """An error can quote a prompt, and a submitter's chat template can raise one in order to."""
    try:
        yield
    except Exception as error:
        if may_see(OPERATOR, Part.TEXT, suite):
            raise
        kind = next((one for one in _KEPT_APART if isinstance(error, one)), EvaluationError)
        raise kind(
            f"The evaluation stopped with {type(error).__name__}. Its text could quote this round's questions, and is "
            "withheld. Submit the model to the round's public suite to read it."
        ) from None


class Reusing:
    """A model that is asked only what its earlier run was not."""

    def __init__(self, model: Model, job: Job, scenario: str) -> None:
        self._model, self.setup = model, model.setup
        earlier = Run.objects.filter(pk=job.earlier_run_id or 0, model=model.setup.model_id)
        records = earlier.filter(predictions__instance__scenario__name=scenario).values_list("predictions__record")
        turns = (turn for (record,) in records for turn in schema.Prediction.model_validate_json(record).turns)
        self._known = {turn.request_hash: turn for turn in turns}

    def respond(self, requests: Sequence[Request], keep: Keep | None = None) -> list[schema.Turn]:
        chat = self.setup.settings.chat
        known = [self._known.get(one.turn(chat=chat, finish_reason="stop").request_hash) for one in requests]
        new = [request for request, turn in zip(requests, known, strict=True) if turn is None]
        fresh = iter(self._model.respond(new, keep) if new else ())
        return [turn or next(fresh) for turn in known]
