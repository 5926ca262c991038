"""Run the Hub models of older suite versions on the active one, whenever users have nothing waiting."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef

from evaluation.adapters.base import Keep, Model, Request
from evaluation.formats import schema
from leaderboard.benchmarks.services import active_suites
from leaderboard.runs.models import BULKY, Run
from leaderboard.submissions.models import Job, Submission
from leaderboard.submissions.reports import OPEN
from leaderboard.submissions.wakeups import next_retry, wake_validation

# So few that the public queue stays readable, however large the older board is.
OPEN_AT_ONCE = 4


def top_up() -> None:
    room = OPEN_AT_ONCE - Submission.objects.filter(OPEN, earlier_run__isnull=False, job__blocked_at=None).count()
    for suite in active_suites().filter(version__gt=1) if room > 0 else ():
        ranked = Run.objects.filter(unranked_reason="")
        done = ranked.filter(board__suite=suite, board__protocol=OuterRef("board__protocol"), model=OuterRef("model"))
        tried = Submission.objects.filter(suite=suite, earlier_run=OuterRef("pk"))
        older = ranked.filter(board__suite__name=suite.name, board__suite__version__lt=suite.version, is_hidden=False)
        waiting = older.filter(~Exists(done), ~Exists(tried), model__source="hub").select_related("model", "board")
        for run in waiting.defer("headline", *BULKY).order_by("-board__suite__version", "-finished_at")[:room]:
            model = run.model
            request = {"model_name": model.name, "revision": model.revision, "dtype": model.dtype, "chat": model.chat}
            submission, _ = Submission.objects.get_or_create(
                earlier_run=run,
                suite=suite,
                defaults=request | {"protocol": run.board.protocol, "retry_at": next_retry(), "is_charged": False},
            )
            wake_validation(submission.pk)
            room -= 1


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
