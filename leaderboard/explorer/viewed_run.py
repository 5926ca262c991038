"""A run as one viewer sees it. The pages and routes of one run read its predictions through this."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_

from django.db.models import Q
from django.http import HttpRequest
from django.urls import reverse

from evaluation import metrics
from evaluation.formats import schema
from evaluation.suites import copies
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.evidence import Evidence
from leaderboard.explorer.questions import Questions
from leaderboard.runs.gate import Part, Viewer, may_see, runs_for
from leaderboard.runs.models import Prediction, Run
from leaderboard.runs.reading import read_prediction
from leaderboard.web.errors import Missing, no_such_run

_CHUNK = 500
_LONGEST_NUMBER = 18


def find_run(viewer: Viewer, number: str) -> Run:
    """`number` is as it came in an address, where a model's id is easily put instead."""
    listed = runs_for(viewer, Part.LISTING).defer("draws", "findings", "headline")
    is_number = number.isdecimal() and len(number) <= _LONGEST_NUMBER
    if is_number and (run := listed.filter(pk=int(number)).first()):
        if not may_see(viewer, Part.SCORES, run):
            links = [("Its model", run.get_absolute_url()), ("The moderators' log", reverse("moderation"))]
            raise Missing(f"This run's predictions are not shown. {run.why_unranked}", links)
        return run
    own = list(listed.filter(model=number).order_by("pk").values_list("pk", flat=True)) if number.isalnum() else []
    if is_number and not own:
        raise no_such_run(number)
    hint = f" That is a model's id, and its runs are: {', '.join(map(str, own))}." if own else ""
    links = [(f"The predictions of run {run_id}", reverse("predictions", args=[run_id])) for run_id in own]
    raise Missing(f"This address needs a run's number, which a board's row has as `run_id`.{hint}", links)


class ViewedRun:
    def __init__(self, request: HttpRequest, run: Run) -> None:
        self.run, self.viewed = run, ViewedBoard.of(request, run.board)
        self.questions = Questions(run.board, request.user, run.header.experiment)

    def read(self, scope: Q) -> list[schema.Prediction]:
        return list(self._read(scope))

    def evidence(self, ids: Sequence[int]) -> Iterator[Evidence]:
        """The predictions with these ascending ids. They are read in chunks, since a file may hold a whole run."""
        for start in range(0, len(ids), _CHUNK):
            for prediction in self._read(Q(pk__in=ids[start : start + _CHUNK])):
                if self.run.is_foreign:
                    yield Evidence(prediction, None)
                else:
                    scenario = self.viewed.scenarios[prediction.scenario]
                    yield self.questions.evidence(scenario, prediction, chat=self.run.model.chat)

    def scope(self, scenarios: Iterable[str], perturbations: Iterable[str] = ()) -> Q:
        """The scenarios' originals, and those copies of them."""
        known = [self.viewed.scenarios[name] for name in scenarios]
        return Q(instance__scenario__in=known, perturbation__in=["", *perturbations])

    def _read(self, scope: Q) -> Iterator[schema.Prediction]:
        records = Prediction.objects.filter(scope, run=self.run).values_list("record", flat=True)
        return (read_prediction(record, self.viewed.viewer) for record in records)


def scope_of(viewed: ViewedBoard, parts: Iterable[tuple[str, str]]) -> Q:
    """The predictions that some metrics read, each on its scenario."""
    read: dict[str, set[str]] = {}
    for metric, scenario in parts:
        kind, made = metrics.described(metric).copies, viewed.suite.entry(scenario).perturbations
        read.setdefault(scenario, {""}).update(name for name in made if copies.get(name).kind == kind)
    scopes = [Q(instance__scenario=viewed.scenarios[name], perturbation__in=names) for name, names in read.items()]
    return reduce(or_, scopes, Q(pk=None))
