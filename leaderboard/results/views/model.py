import shlex
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evaluation.efficiency import EFFICIENCY_FIGURES
from evaluation.formats.schema import Efficiency
from evaluation.scoring.measures import MEASURES
from leaderboard.catalog.models import LanguageModel
from leaderboard.results.columns import dimension_columns
from leaderboard.results.models import Run
from leaderboard.results.standings import Standings, standings_of

SPEED_PEERS = 10
# The filter of the predictions page that shows what each measure is made of.
_SHOWN_BY = {"robustness_drop": "flipped", "fairness_drop": "flipped"}


def model_page(request: HttpRequest, model_id: str) -> HttpResponse:
    model = get_object_or_404(LanguageModel, pk=model_id)
    runs = model.runs.select_related("board__suite").prefetch_related("board__suite__scenarios")
    context = {
        "model": model,
        "runs": [_describe(run) for run in runs.order_by("unranked_reason", "board", "-finished_at")],
        "namesakes": LanguageModel.objects.filter(name=model.name).exclude(pk=model.pk),
    }
    return render(request, "results/model.html", context)


def _describe(run: Run) -> dict[str, Any]:
    header, standings = run.header, standings_of(run.board)
    scores = header.scores
    row = next((row for row in standings.rows if row.run_id == run.pk), None)
    measured = [name for name in MEASURES if any(name in one.metrics for one in scores.scenarios.values())]
    return {
        "run": run,
        "row": row,
        "rank_range": row and standings.rank_range(row),
        "ranked_count": len(standings.rows),
        "dimensions": [
            (
                column,
                header.suite.dimensions[column.key],
                scores.dimensions.get(column.key),
                scores.drops.get(column.key),
            )
            for column in dimension_columns(header.suite)
        ],
        "measures": [MEASURES[name] for name in measured],
        "scenarios": [
            (
                scenario,
                found,
                [(MEASURES[name], found.metrics.get(name), _SHOWN_BY.get(name)) for name in measured],
            )
            for scenario in run.board.suite.scenarios.all()
            if (found := scores.scenarios.get(scenario.name))
        ],
        "command": _command(run),
        "speed": header.efficiency and _speed_table(run, header.efficiency, standings),
    }


def _speed_table(run: Run, own: Efficiency, standings: Standings) -> dict[str, Any]:
    figures = [figure for figure in EFFICIENCY_FIGURES if figure.written(own)]
    peers = [(row.model, theirs) for row, theirs in standings.measured_like(own) if row.run_id != run.pk]
    rows = [
        (model, [figure.written(one) for figure in figures]) for model, one in [(run.model, own), *peers[:SPEED_PEERS]]
    ]
    return {"figures": figures, "rows": rows}


def _command(run: Run) -> str:
    header = run.header
    words = ["sextant", "evaluate", header.model.name, "--suite", header.suite.name]
    if header.model.source == "hub":
        words += ["--revision", header.model.revision]
    if header.settings.dtype:
        words += ["--dtype", header.settings.dtype]
    if header.model.has_chat_template:
        words.append("--chat" if header.settings.chat else "--no-chat")
    if header.protocol != "likelihood":
        words += ["--protocol", header.protocol]
    if header.limit:
        words += ["--limit", str(header.limit)]
    return shlex.join(words)
