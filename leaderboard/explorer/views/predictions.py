from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from evaluation.prompts import ASK_FOR_CONFIDENCE
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.caching import cached
from leaderboard.boards.evidence_links import predictions_url
from leaderboard.explorer.access import run_with_pages, sealed_page
from leaderboard.explorer.answer_cells import verdict_cell
from leaderboard.explorer.evidence import Evidence
from leaderboard.explorer.figures.tables import counts_table, parts_table
from leaderboard.explorer.figures.working import NoSuchFigureError, Term, Working
from leaderboard.explorer.mistake_tables import kinds_table
from leaderboard.explorer.outcomes import ORIGINAL
from leaderboard.explorer.prediction_file import prediction_table
from leaderboard.explorer.selection import Selection
from leaderboard.web.pages import exports, paged, respond
from leaderboard.web.tables import Cell

INSTANCES_A_PAGE = 10
# With one of these, a scenario's figure is not its plain score on all of its questions.
_NARROWING = ("group", "outside", "scale")
_TEMPLATE = "explorer/predictions.html"


@dataclass(frozen=True)
class Family:
    """The selected predictions of one question, in one of its repeats."""

    scenario: Scenario
    key: str
    trial: int
    is_repeated: bool
    # That of the question as written, which is shown even where only its copies are selected.
    verdict: Cell
    original: Evidence | None
    copies: Sequence[Evidence]
    # What it adds to the page's figure.
    terms: Sequence[Term]
    every_model_url: str
    every_copy_url: str

    @property
    def group(self) -> str:
        return (self.original or self.copies[0]).prediction.group


@cached
def predictions_page(request: HttpRequest, run_id: str) -> HttpResponse:
    subject = run_with_pages(request, run_id)
    viewed, query = subject.viewed, Selection(subject, request.GET)
    context: dict[str, Any] = {"viewed": viewed, "run": subject.run, "query": query, "questions": subject.questions}
    if not viewed.shows_text:
        # An open round's scores are public, and so is their arithmetic.
        if not query.working:
            return sealed_page(request, viewed)
        return respond(request, _TEMPLATE, context | _figure(query, query.working))
    context["table"] = prediction_table(query)
    if exports(request, "predictions"):
        return respond(request, _TEMPLATE, context)
    context |= _listing(request, query)
    if working := query.working or _score_of_scenario(query):
        context |= _figure(query, working)
    if not query.working and not query.filters.keys() & {"group", "instance", "instance_id"}:
        scenarios = [query.scenario.name] if query.scenario else list(subject.run.header.scores.scenarios)
        context["kinds"] = kinds_table(subject, scenarios, is_brief=True)
    return respond(request, _TEMPLATE, context)


def _score_of_scenario(query: Selection) -> Working | None:
    """A list of one scenario's predictions is headed by its score, although that does not narrow the list."""
    with suppress(NoSuchFigureError):
        return query.work_out("metric")
    return None


def _figure(query: Selection, working: Working) -> dict[str, Any]:
    implied = {"scenario": query("scenario"), "metric": "accuracy", "group": query("group")}
    parameters = query.figure_address or implied

    def url_of(value: str) -> str:
        url = f"{predictions_url(query.subject.run.pk, **parameters, value=value)}#questions"
        return url if query.subject.viewed.shows_text else ""

    return {
        "working": working,
        "scenario": query.scenario,
        "is_scenario_score": parameters.get("metric") == "accuracy" and not any(map(parameters.get, _NARROWING)),
        "scenario_url": query.scenario and query.subject.run.board.url("scenario", query.scenario.name),
        "parts": parts_table(working) if working.parts else None,
        "counts": counts_table(working, url_of) if working.terms else None,
    }


def _listing(request: HttpRequest, query: Selection) -> dict[str, Any]:
    members = defaultdict(list)
    for prediction_id, instance, _, trial in query.matches:
        members[instance, trial].append(prediction_id)
    # The repeats of a question stand together.
    firsts = {instance: ids[0] for (instance, _), ids in reversed(members.items())}
    page = paged(request, "predictions", sorted(members, key=lambda asked: firsts[asked[0]]), INSTANCES_A_PAGE)
    shown = query.subject.evidence(sorted(prediction_id for asked in page for prediction_id in members[asked]))
    copy_count = sum(bool(copy) for _, _, copy, _ in query.matches)
    return {
        "unfiltered_url": f"{predictions_url(query.subject.run.pk, **query.figure_address)}#questions",
        "page": page,
        "families": _families(query, shown, [instance for instance, _ in page]),
        "prediction_count": len(query.matches),
        "original_count": len(query.matches) - copy_count,
        "copy_count": copy_count,
        "opens_copies": bool(query.filters.keys() - {"scenario", "group"}),
        "confidence_question": ASK_FOR_CONFIDENCE.question,
    }


def _families(query: Selection, shown: Iterable[Evidence], instances: Sequence[int]) -> list[Family]:
    run, members = query.subject.run, defaultdict(list)
    for evidence in shown:
        members[evidence.prediction.family].append(evidence)
    originals = [family[0].prediction for family in members.values()]
    if any(prediction.perturbation for prediction in originals):
        originals = query.subject.read(ORIGINAL & Q(instance__in=instances))
    verdicts = {original.family: verdict_cell(original) for original in originals}
    questions = [asked[:2] for asked in members]
    return [
        Family(
            query.subject.viewed.scenarios[name],
            key,
            trial,
            max(run.header.experiment.repeats, run.header.suite.entry(name).repeats) > 1,
            verdicts[name, key, trial],
            original=next((evidence for evidence in family if not evidence.prediction.perturbation), None),
            copies=[evidence for evidence in family if evidence.prediction.perturbation],
            terms=query.terms_of(family[0].prediction),
            every_model_url=run.board.url("instance", name, key),
            every_copy_url=predictions_url(run.pk, scenario=name, instance=key)
            if query.may_hide_wordings(name)
            else "",
        )
        for (name, key, trial), family in sorted(members.items(), key=lambda pair: questions.index(pair[0][:2]))
    ]
