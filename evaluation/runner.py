"""Run a model on a suite."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from evaluation import suites
from evaluation.adapters.base import Adapter
from evaluation.errors import SuiteError
from evaluation.formats.record import RunRecord, to_lines
from evaluation.formats.schema import Prediction, RunHeader, Setup
from evaluation.planning import Shard, plan
from evaluation.scoring import SCORING_VERSION
from evaluation.scoring.predictions import score_item
from evaluation.scoring.run import score_run
from evaluation.suites import Suite

# Called with the predictions made so far and their total.
Progress = Callable[[int, int], None]


def evaluate(
    model: Adapter,
    suite: str | os.PathLike[str] | Suite | None = None,
    *,
    scenario: str | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
) -> RunRecord:
    """Evaluate `model` on a suite (a name or a TOML file), or on one scenario (`NAME[:SUBSET]`).

    `limit` caps the instances of each scenario. With neither suite nor scenario, `quick` runs.
    """
    chosen = choose_suite(suite, scenario)
    if limit is not None and limit < 1:
        raise SuiteError(f"The limit must be at least 1, not {limit}.")
    shards = plan(chosen, limit)
    total = sum(len(shard.items) for shard in shards)
    started_at, clock = datetime.now(UTC), time.perf_counter()
    predictions: list[Prediction] = []
    for shard in shards:
        if progress:
            progress(len(predictions), total)
        predictions += run_shard(model, shard)
    if progress:
        progress(total, total)
    seconds = time.perf_counter() - clock
    return make_record(model.setup, chosen, predictions, started_at=started_at, seconds=seconds, limit=limit)


def choose_suite(suite: str | os.PathLike[str] | Suite | None, scenario: str | None) -> Suite:
    if scenario is not None:
        if suite is not None:
            raise SuiteError("Give a suite or a scenario, not both.")
        return suites.for_scenario(scenario)
    if isinstance(suite, Suite):
        return suite
    name = "quick" if suite is None else os.fspath(suite)
    return suites.load(Path(name)) if name.endswith(".toml") else suites.get(name)


def run_shard(model: Adapter, shard: Shard) -> list[Prediction]:
    requests = [item.request() for item in shard.items]
    distinct = list(dict.fromkeys(requests))
    turns = dict(zip(distinct, model.respond(distinct), strict=True))
    return [score_item(item, turns[request]) for item, request in zip(shard.items, requests, strict=True)]


def make_record(
    setup: Setup,
    suite: Suite,
    predictions: Sequence[Prediction],
    *,
    started_at: datetime,
    seconds: float,
    limit: int | None = None,
) -> RunRecord:
    header = RunHeader(
        **dict(setup),
        suite=suite,
        suite_hash=suites.content_hash(suite),
        protocol="likelihood",
        limit=limit,
        started_at=started_at,
        finished_at=datetime.now(UTC),
        seconds=round(seconds, 3),
        scoring_version=SCORING_VERSION,
        scores=score_run(suite, predictions).scores,
        prediction_count=len(predictions),
        predictions_sha256=hashlib.sha256(to_lines(predictions)).hexdigest(),
    )
    return RunRecord(header, predictions)
