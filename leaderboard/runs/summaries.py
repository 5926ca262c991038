"""What is derived from a record when it is stored, so that boards read no predictions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import ArrayLike

from evaluation.analysis.findings import examine
from evaluation.analysis.findings.outcomes import was_refused
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import RunHeader
from evaluation.formats.suite import Dimension
from evaluation.running.aggregation import Average, Tally
from evaluation.statistics.resampling import Floats
from leaderboard.benchmarks.models import Scenario
from leaderboard.benchmarks.services import register_instances
from leaderboard.runs.models import Prediction, Run, ScenarioScore

# Raise it with any change to what is derived. Stored runs are then summarised again at the next start.
SUMMARY_VERSION = 1
# bulk_create would compile each value of each row, and the first start waits for 100,000 rows.
_INSERT_PREDICTION = f"""
    INSERT INTO {Prediction._meta.db_table}
    (run_id, instance_id, perturbation, accuracy, confidence, unparsed, refused, record)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s)
"""


def unpack_floats(packed: bytes | memoryview) -> Floats:
    return np.frombuffer(packed, dtype="<f4")


def summarise(run: Run, record: RunRecord) -> None:
    """Save the run, with its scenario scores and its predictions."""
    if record.header.origin:
        _summarise_foreign(run, record)
        return
    header, tally = record.header, Tally(record.predictions)
    scenarios = {one.name: one for one in run.board.suite.scenarios.all() if one.name in tally.samples}
    averages = {name: tally.average(header.suite.dimensions[name]) for name in header.scores.dimensions}
    run.headline = _headline(header, tally, averages, scenarios.values())
    run.draws = _pack([averages[name].draws for name in run.board.suite.spec.dimensions if name in averages])
    run.findings = examine(header.suite, record.predictions).model_dump(mode="json")
    run.summary_version = SUMMARY_VERSION
    run.save()
    run.scenario_scores.all().delete()
    ScenarioScore.objects.bulk_create(
        ScenarioScore(
            run=run,
            scenario=scenario,
            summary=header.scores.scenarios[name].model_dump(mode="json"),
            resamples=_pack(tally.samples[name]["accuracy"].resampled_means()),
        )
        for name, scenario in scenarios.items()
    )
    _store_predictions(run, record)


def _summarise_foreign(run: Run, record: RunRecord) -> None:
    """No board shows another tool's run, so there is nothing to derive."""
    run.headline = {**record.header.scores.model_dump(mode="json", exclude={"scenarios"}), "efficiency": None}
    run.draws, run.summary_version = b"", SUMMARY_VERSION
    run.save()
    _store_predictions(run, record)


def _headline(
    header: RunHeader, tally: Tally, averages: Mapping[str, Average], scenarios: Iterable[Scenario]
) -> dict[str, Any]:
    members = defaultdict(list)
    for scenario in scenarios:
        members[scenario.category].append(scenario.name)
    categories = {name: Dimension(weight=0, metrics={"accuracy": tuple(some)}) for name, some in members.items()}
    dimensions = {name: header.suite.dimensions[name] for name in averages}

    def raw(parts: Mapping[str, Dimension]) -> dict[str, Any]:
        return {name: dict(tally.average(one, corrected=False).estimate(clipped=False)) for name, one in parts.items()}

    raw_drops = {name: tally.drop(one, corrected=False) for name, one in dimensions.items()}
    return {
        **header.scores.model_dump(mode="json", exclude={"scenarios"}),
        **header.model_dump(mode="json", include={"efficiency"}),
        "categories": {name: dict(tally.average(one).estimate()) for name, one in categories.items()},
        "raw_dimensions": raw(dimensions),
        "raw_categories": raw(categories),
        "raw_drops": {name: dict(drop.estimate(clipped=False)) for name, drop in raw_drops.items() if drop},
        "scenarios": {name: one.metrics["accuracy"].value for name, one in header.scores.scenarios.items()},
        "steps": {name: average.step for name, average in averages.items()},
    }


def _store_predictions(run: Run, record: RunRecord) -> None:
    run.predictions.all().delete()
    is_foreign = bool(record.header.origin)
    # Another tool may have run a perturbed copy without its original.
    originals = [one.model_copy(update={"perturbation": None}) for one in record.predictions] if is_foreign else None
    instance_ids = register_instances(run.board.suite, originals or record.predictions)
    rows = [
        (
            run.pk,
            instance_ids[one.scenario, one.instance_id],
            one.perturbation or "",
            next(iter(one.scores.values()), 0) if is_foreign else one.scores["accuracy"],
            one.scores.get("confidence"),
            bool(one.scores.get("unparsed")),
            not is_foreign and was_refused(one),
            one.model_dump_json(),
        )
        for one in record.predictions
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_INSERT_PREDICTION, rows)


def _pack(floats: ArrayLike) -> bytes:
    return np.asarray(floats, dtype="<f4").tobytes()
