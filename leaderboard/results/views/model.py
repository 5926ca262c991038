import shlex
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evaluation.efficiency import EFFICIENCY_FIGURES
from evaluation.formats.schema import Efficiency, ScenarioScores
from evaluation.scoring.measures import in_order, measure_named
from leaderboard.benchmarks.models import Scenario
from leaderboard.catalog.models import LanguageModel
from leaderboard.results.columns import dimension_columns
from leaderboard.results.models import Run
from leaderboard.results.standings import Standings, standings_of

SPEED_PEERS = 10
# The measures that many scenarios share. The others are listed beside them.
_COLUMNS = (
    "accuracy",
    "brier_skill",
    "robust_accuracy",
    "robustness_drop",
    "fair_accuracy",
    "fairness_drop",
    "unparsed",
    "truncated",
)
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
    measured = in_order(name for one in scores.scenarios.values() for name in one.metrics)
    columns = [name for name in _COLUMNS if name in measured]
    listed = [one for one in run.board.suite.scenarios.all() if one.name in scores.scenarios]
    categories = [one.category for one in listed]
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
        "columns": [measure_named(name) for name in columns],
        "measures": [measure_named(name) for name in measured if name != "num_prompt_tokens"],
        "scenarios": [
            _matrix_row(one, scores.scenarios[one.name], columns)
            for one in sorted(listed, key=lambda one: categories.index(one.category))
        ],
        "command": _command(run),
        "speed": header.efficiency and _speed_table(run, header.efficiency, standings),
    }


def _matrix_row(scenario: Scenario, found: ScenarioScores, columns: list[str]) -> dict[str, Any]:
    others = [name for name in found.metrics if name not in (*columns, "num_prompt_tokens")]
    return {
        "scenario": scenario,
        "found": found,
        "cells": [(measure_named(name), found.metrics.get(name), _SHOWN_BY.get(name)) for name in columns],
        "others": [(measure_named(name), found.metrics[name]) for name in others],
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
