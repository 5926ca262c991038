"""Make a run record of another tool's tasks. The same input always gives the same record."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from datetime import datetime

from evaluation.errors import RecordError
from evaluation.exchange.safe_values import UNKNOWN_TIME, facts, label, number, whole
from evaluation.exchange.tasks import DIRECTIONS, Task
from evaluation.formats.record import RunRecord, to_lines
from evaluation.formats.schema import ModelInfo, Origin, Prediction, RunHeader, ScenarioScores, Scores, Settings
from evaluation.formats.suite import Embedded, Suite, SuiteScenario
from evaluation.formats.usage import total_usage
from evaluation.hashing import digest
from evaluation.statistics.intervals import Estimate, wilson

HELM, LM_EVAL, EEE = "HELM", "lm-eval", "Every Eval Ever"
# Sextant's own record, of a suite that the importing site does not have.
OTHER_SUITE = "Sextant, another suite"
PREFIXES = {HELM: "helm/", LM_EVAL: "lm-eval/", EEE: "eee/", OTHER_SUITE: "sextant/"}
# Starts the name of each such record's suite, so that it can never be taken for one of a site's own.
SUITE_PREFIX = "imported:"
MODEL_SOURCE = "imported"
TASKS = 5000
FIGURES = 50_000


def foreign_record(
    origin: Origin,
    model: str,
    tasks: Sequence[Task],
    *,
    revision: str = "",
    parameters: int | None = None,
    finished_at: datetime | None = None,
    seconds: float | None = None,
) -> RunRecord:
    prefix = PREFIXES[origin.tool]

    def prefixed(metric: str) -> str:
        return label(prefix + metric.removeprefix(prefix), 200)

    named = {label(task.name, 100): task for task in tasks if task.metrics or task.predictions}
    if not any(task.metrics for task in tasks):
        raise RecordError("It holds no score.")
    require_few(len(named), sum(len(task.metrics) for task in tasks))
    predictions = [_storable(one, name, prefixed) for name, task in named.items() for one in task.predictions]
    entries = tuple(SuiteScenario(name=name, embedded=Embedded(title=name)) for name in named)
    suite_hash = digest(origin.tool, list(named))
    suite_name = f"{SUITE_PREFIX}{prefix[:-1]}:{suite_hash[:16]}"
    lower = {name: sorted(map(prefixed, task.lower_is_better)) for name, task in named.items() if task.lower_is_better}
    header = RunHeader(
        model=ModelInfo(
            name=label(model, 200),
            revision=revision and label(revision, 64),
            source=MODEL_SOURCE,
            parameters=whole(parameters),
        ),
        settings=Settings(),
        suite=Suite(name=suite_name, version=1, title=origin.tool, scenarios=entries, dimensions={}),
        suite_hash=suite_hash,
        protocol="likelihood" if any(one.turns[0].finish_reason == "scored" for one in predictions) else "generated",
        started_at=finished_at or UNKNOWN_TIME,
        finished_at=finished_at or UNKNOWN_TIME,
        seconds=number(seconds) or 0,
        usage=total_usage(predictions, None),
        # No release of Sextant's scoring.
        scoring_version=0,
        scores=Scores(
            overall=None,
            dimensions={},
            drops={},
            scenarios={name: _scores(one, prefixed) for name, one in named.items()},
        ),
        prediction_count=len(predictions),
        predictions_sha256=hashlib.sha256(to_lines(predictions)).hexdigest(),
        origin=Origin(
            tool=origin.tool,
            **facts({"release": origin.release, "credit": origin.credit}),
            url=origin.url if re.fullmatch(r"https?://[!-~]{1,300}", origin.url) else "",
            details=facts(origin.details) | {DIRECTIONS: json.dumps(lower)},
        ),
    )
    return RunRecord(header, predictions)


def require_few(tasks: int, figures: int = 0) -> None:
    for found, limit, what in (tasks, TASKS, "tasks"), (figures, FIGURES, "figures"):
        if found > limit:
            raise RecordError(f"It holds more than the limit of {limit:,} {what}.")


def add_intervals(task: Task) -> None:
    """Wilson's, for each score that is the mean of right-or-wrong marks on distinct instances."""
    originals = [one for one in task.predictions if not one.perturbation]
    if not originals or len({one.instance_id for one in originals}) < len(originals):
        return
    for metric in originals[0].scores.keys() & task.metrics.keys():
        marks, stated = [one.scores.get(metric) for one in originals], task.metrics[metric]
        if set(marks) <= {0, 1} and abs(marks.count(1) / len(marks) - stated.value) < 1e-9:
            task.metrics[metric] = wilson(marks.count(1), len(marks)).model_copy(update={"value": stated.value})


def _scores(task: Task, prefixed: Callable[[str], str]) -> ScenarioScores:
    instances = whole(task.instances) or len({one.instance_id for one in task.predictions})
    metrics = {prefixed(name): one for name, one in task.metrics.items() if _is_writable(one)}
    return ScenarioScores(instances=instances, clusters=instances, chance=0, perturbed={}, metrics=metrics)


def _is_writable(estimate: Estimate) -> bool:
    return all(number(part) is not None for _, part in estimate if part is not None)


def _storable(prediction: Prediction, scenario: str, prefixed: Callable[[str], str]) -> Prediction:
    return prediction.model_copy(
        update={
            "scenario": scenario,
            "instance_id": label(prediction.instance_id, 200),
            "cluster_id": label(prediction.cluster_id, 200),
            "group": prediction.group and label(prediction.group, 100),
            "perturbation": label(prediction.perturbation, 50) if prediction.perturbation else None,
            "scores": {prefixed(name): value for name, value in prediction.scores.items()},
        }
    )
