"""Store what the library derives from a record, so that boards read no predictions."""

from django.db import connection

from evaluation.analysis.findings import examine
from evaluation.analysis.findings.outcomes import was_refused
from evaluation.analysis.summary import SUMMARY_VERSION, Derived, derive
from evaluation.formats.record import RunRecord
from leaderboard.benchmarks.services import register_instances
from leaderboard.runs.models import Prediction, Run, ScenarioScore
from leaderboard.runs.usage import count_reasoning_tokens

# bulk_create would compile each value of each row, and the first start waits for 100,000 rows.
_INSERT_PREDICTION = f"""
    INSERT INTO {Prediction._meta.db_table}
    (run_id, instance_id, perturbation, accuracy, confidence, unparsed, refused, record)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s)
"""


def summarise(run: Run, record: RunRecord) -> None:
    """Save the run, with its scenario scores and its predictions."""
    header, suite = record.header, run.board.suite
    scenarios = {scenario.name: scenario for scenario in suite.scenarios.all()}
    if header.origin:
        # No board shows another tool's run, so there is nothing to derive.
        derived = Derived(header.scores.model_dump(mode="json", exclude={"scenarios"}) | {"efficiency": None}, b"", {})
    else:
        derived = derive(record, suite.spec, {name: scenario.category for name, scenario in scenarios.items()})
        run.findings = examine(header.suite, record.predictions).model_dump(mode="json")
    run.headline, run.draws, run.summary_version = derived.headline, derived.draws, SUMMARY_VERSION
    if reasoning_tokens := count_reasoning_tokens(record.predictions):
        run.headline = run.headline | {"reasoning_tokens": reasoning_tokens}
    run.save()
    run.scenario_scores.all().delete()
    ScenarioScore.objects.bulk_create(
        ScenarioScore(
            run=run,
            scenario=scenario,
            summary=header.scores.scenarios[name].model_dump(mode="json"),
            resamples=derived.resamples[name],
        )
        for name, scenario in scenarios.items()
        if name in derived.resamples
    )
    _store_predictions(run, record)


def _store_predictions(run: Run, record: RunRecord) -> None:
    run.predictions.all().delete()
    is_foreign = bool(record.header.origin)
    instance_ids = register_instances(run.board.suite, record.predictions)
    rows = [
        (
            run.pk,
            instance_ids[prediction.scenario, prediction.instance_id],
            prediction.perturbation or "",
            next(iter(prediction.scores.values()), 0) if is_foreign else prediction.scores["accuracy"],
            prediction.scores.get("confidence"),
            bool(prediction.scores.get("unparsed")),
            not is_foreign and was_refused(prediction),
            line,
        )
        for prediction, line in zip(record.predictions, record.lines.decode().split("\n"), strict=False)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_INSERT_PREDICTION, rows)
