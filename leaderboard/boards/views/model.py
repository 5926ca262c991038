from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from evaluation.statistics.ranks import Rank
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.boards import elsewhere, provenance, run_tables
from leaderboard.boards.board_choice import board_title
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import rank_range
from leaderboard.boards.profile import profile
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.catalog.models import LanguageModel
from leaderboard.runs.gate import Part, boards_for, may_see, runs_for
from leaderboard.runs.models import BULKY, Run
from leaderboard.web.errors import Missing
from leaderboard.web.figures import bounds, score
from leaderboard.web.pages import respond

NAMESAKES_SHOWN = 30
# This is a rough width in the badge's font. The text is then stretched to fit.
_PIXELS_A_CHARACTER = 6.4


@cached
def model_page(request: HttpRequest, model_id: str) -> HttpResponse:
    runs, run = _runs(request, model_id)
    model = run.model
    viewed, url = ViewedBoard.of(request, run.board), request.build_absolute_uri(run.get_absolute_url())
    tabs = [(_title(own), viewed.carried.onto(own.get_absolute_url()), own == run) for own in runs]
    heading = {"viewed": viewed, "model": model, "run": run, "run_tabs": tabs}
    if not may_see(request.user, Part.SCORES, run):
        return respond(request, "boards/hidden.html", heading)
    listed = LanguageModel.objects.filter(runs__board__in=boards_for(request.user), runs__staged_by="").exclude(
        pk=model.pk
    )
    rivals = [row.model.id for row in viewed.best_first[:2] if row.model.id != model.id]
    badge = reverse("badge", args=[model.id], query={"run": run.pk})
    probed = next((own for own in (run, *runs) if _was_probed(own, run)), None)
    context = {
        **heading,
        "header": run.header,
        "rank": _rank(viewed, run),
        "profile": profile(viewed, run),
        "matrix": run_tables.matrix(viewed, run),
        "figures": run_tables.other_figures(viewed, run),
        "standouts": run_tables.standout_groups(viewed, run),
        "studies": run_tables.prompt_studies(viewed, run),
        "probed_run": probed,
        "contamination": probed and run_tables.contamination_table(probed.header),
        "history": run_tables.history(viewed, run),
        "efficiency": run_tables.efficiency_table(viewed, run),
        "other_boards": elsewhere.other_boards([own for own in runs if own != run]),
        "published": elsewhere.published_figures(model),
        "imported": _imported(request, model),
        "offer": elsewhere.offer_of_front_suite(model, runs, viewed.boards),
        "namesakes": listed.filter(name=model.name, endpoint=model.endpoint).distinct()[:NAMESAKES_SHOWN],
        "compare_url": viewed.board.url("compare", model=[model.id, *rivals[:1]]),
        "command": provenance.command(run.header),
        "is_shipped": provenance.is_shipped(run.header),
        "citation": provenance.citation(run, url),
        "badge_url": badge,
        "badge_markdown": f"[![Sextant]({request.build_absolute_uri(badge)})]({url})",
    }
    return respond(request, "boards/model.html", context)


@cached
def badge(request: HttpRequest, model_id: str) -> HttpResponse:
    _, run = _runs(request, model_id)
    viewed, overall = ViewedBoard(run.board, request.user), run.header.scores.overall
    label, result = f"Sextant {run.board.suite}", "not ranked"
    if overall and (rank := _rank(viewed, run)):
        place = f"rank {rank_range(rank)} of {len(viewed.standings.ranked)}"
        result = f"{score(overall.value)} ({bounds(overall)}), {place}"
    if run.notice and may_see(request.user, Part.SCORES, run):
        result += ", flagged"
    left, right = (round(len(text) * _PIXELS_A_CHARACTER) for text in (label, result))
    context = {"label": label, "result": result, "left": left, "right": right, "width": left + right + 24}
    return render(None, "boards/badge.svg", context, content_type="image/svg+xml")


def _runs(request: HttpRequest, model_id: str) -> tuple[list[Run], Run]:
    """The model's runs, ranked ones on large suites first, and the run that the `run` parameter names."""

    def prominence(run: Run) -> tuple[int, ...]:
        suite, is_generated = run.board.suite, run.board.protocol != "likelihood"
        age = (-number for number in suite.place_in_line)
        return bool(run.unranked_reason), run.is_hidden, -len(suite.spec.scenarios), *age, is_generated

    listed = runs_for(request.user, Part.LISTING).filter(model=model_id, board__in=boards_for(request.user))
    runs = sorted(listed.select_related("board__suite").defer("headline", *BULKY), key=prominence)
    wanted = request.GET.get("run")
    if not (chosen := next((run for run in runs if not wanted or str(run.pk) == wanted), None)):
        links = [(_title(run), run.get_absolute_url()) for run in runs] or [("All models", reverse("models"))]
        raise Missing("This model has no such run." if runs else f"There is no model {model_id}.", links)
    return runs, Run.objects.select_related("model", "board__suite").defer("draws").get(pk=chosen.pk)


def _imported(request: HttpRequest, model: LanguageModel) -> list[Run]:
    """The results that other tools gave for a model of this name."""
    foreign = runs_for(request.user, Part.SCORES).filter(board__suite__status=SuiteVersion.Status.FOREIGN)
    return list(foreign.filter(model__name__iexact=model.name).defer("headline", *BULKY)[:NAMESAKES_SHOWN])


def _was_probed(run: Run, shown: Run) -> bool:
    """Another run's evidence is borrowed only if it is ranked: anyone could have written an imported one."""
    speaks_for_model = run == shown or not run.why_unranked
    return bool(run.board.suite.spec.contamination) and speaks_for_model and not shown.model.is_baseline


def _rank(viewed: ViewedBoard, run: Run) -> Rank | None:
    row = viewed.rows.by_run.get(run.pk)
    return viewed.ranking.ranks([row]).get(row) if row else None


def _title(run: Run) -> str:
    return board_title(run.board) + " (not ranked)" * bool(run.why_unranked)
