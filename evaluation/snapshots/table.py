"""The table of scores: a row for each run, with its rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evaluation.adapters import baselines
from evaluation.formats.schema import RunHeader, Scores
from evaluation.formats.suite import Suite
from evaluation.statistics.ranks import Contest
from evaluation.statistics.resampling import Floats
from evaluation.statistics.weighting import adds_noise, weighted_step

Row = dict[str, Any]
RANKS = ("rank", "rank_best", "rank_worst")
_BOUNDS = {"": "value", "_low": "low", "_high": "high"}


@dataclass(frozen=True)
class Field:
    name: str
    # As Frictionless names it.
    type: Literal["string", "integer", "number"]
    description: str


@dataclass(frozen=True)
class Spread:
    """All that ranking needs of a run's predictions."""

    resamples: Floats
    step: float


def spread_of(suite: Suite, draws: Floats, steps: Sequence[float]) -> Spread:
    """From each dimension's value and resamples. In float32, as a board holds them, so that the two rank alike."""
    weights, draws = np.array([one.weight for one in suite.dimensions.values()]), np.asarray(draws, dtype=np.float32)
    total = (adds_noise(draws) * weights).astype(np.float32) @ draws
    return Spread(total[1:], weighted_step(np.array(steps), weights))


def fields_of(suite: Suite) -> list[Field]:
    fields = [
        Field("rank", "integer", "Equal scores share the better rank. A baseline has none."),
        Field("rank_best", "integer", "The best rank that the data cannot rule out."),
        Field("rank_worst", "integer", "The worst rank that the data cannot rule out."),
        Field("model", "string", "Its name."),
        Field("model_id", "string", "The same on every site. It names the run's folder."),
    ]
    for name in ("overall", *suite.dimensions):
        fields += [
            Field(name, "number", f"The {name} score: 0 is chance and 1 is perfect."),
            Field(f"{name}_low", "number", "The low end of its 95% interval."),
            Field(f"{name}_high", "number", "The high end of its 95% interval."),
        ]
    return [
        *fields,
        Field("revision", "string", "A Hub commit, the hash of a folder, or the day on which an API was asked."),
        Field("source", "string", "hub, folder, api or baseline."),
        Field("endpoint", "string", "The API that answered. The model's identity is then the submitter's claim."),
        Field("parameters", "integer", "The model's size."),
        Field("licence", "string", "As its model card states."),
        Field("notice", "string", "Why a moderator flagged the run."),
    ]


def row_of(header: RunHeader, scores: Scores, notice: str) -> Row:
    model = header.model
    facts = {"revision": model.revision, "source": model.source, "licence": model.licence, "notice": notice}
    facts |= {"model": model.name, "model_id": header.model_id, "endpoint": header.settings.endpoint}
    estimates = {**scores.dimensions, "overall": scores.overall}
    return {
        **dict.fromkeys(RANKS),
        **{name: text or None for name, text in facts.items()},
        **{name + end: getattr(one, part, None) for name, one in estimates.items() for end, part in _BOUNDS.items()},
        "parameters": model.parameters,
    }


def ranked(runs: Sequence[tuple[Row, Spread]]) -> list[Row]:
    """Best first, with their ranks filled in. The baselines come last and take none."""
    ordered = sorted(runs, key=lambda run: (-run[0]["overall"], run[0]["model"], run[0]["model_id"]))
    if rivals := [run for run in ordered if run[0]["source"] != baselines.SOURCE]:
        rows, spreads = zip(*rivals, strict=True)
        contest = Contest([row["overall"] for row in rows], [one.resamples for one in spreads], spreads[0].step)
        for row, rank in zip(rows, contest.ranks(range(len(rows))), strict=True):
            row.update(zip(RANKS, (rank.place, rank.best, rank.worst), strict=True))
    return sorted((row for row, _ in ordered), key=lambda row: row["rank"] is None)
