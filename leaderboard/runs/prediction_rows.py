"""Write a record's predictions to the database."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from django.db import connection

from evaluation.analysis.findings.outcomes import was_refused
from evaluation.exchange.safe_values import label
from evaluation.formats.record import RunRecord
from leaderboard.benchmarks.models import LONGEST_CLUSTER, Instance, SuiteVersion
from leaderboard.runs.models import Prediction, Run
from leaderboard.runs.short_writes import write_in_parts

# A scenario's name and an instance's id.
InstanceKey = tuple[str, str]

_COLUMNS = ("instance_id", "perturbation", "trial", "accuracy", "confidence", "unparsed", "refused", "record")
# bulk_create would compile each value of each row, and the first start waits for 100,000 rows.
_TABLE = Prediction._meta.db_table
_INSERT = f"INSERT INTO {_TABLE} ({', '.join(_COLUMNS)}, run_id) VALUES ({'%s, ' * len(_COLUMNS)}%s)"
_UPDATE = f"UPDATE {_TABLE} SET {', '.join(f'{name} = %s' for name in _COLUMNS)} WHERE id = %s"


@dataclass(frozen=True)
class PredictionRows:
    """They are made without the database, so each names its instance by a key."""

    rows: list[tuple[Any, ...]]
    # The cluster and the group of each instance.
    instances: dict[InstanceKey, tuple[str, str]]

    @classmethod
    def of(cls, record: RunRecord) -> Self:
        is_foreign = bool(record.header.origin)
        rows = [
            (
                (prediction.scenario, prediction.instance_id),
                prediction.perturbation or "",
                prediction.trial,
                next(iter(prediction.scores.values()), 0) if is_foreign else prediction.scores["accuracy"],
                prediction.scores.get("confidence"),
                bool(prediction.scores.get("unparsed")),
                not is_foreign and was_refused(prediction),
                line,
            )
            for prediction, line in zip(record.predictions, record.lines.decode().split("\n"), strict=False)
        ]
        instances = dict[InstanceKey, tuple[str, str]]()
        # A copy stands in for its original only where that is missing, as it may be in another tool's run.
        for prediction in sorted(record.predictions, key=lambda prediction: prediction.perturbation is not None):
            instances.setdefault(
                (prediction.scenario, prediction.instance_id), (prediction.cluster_id, prediction.group)
            )
        return cls(rows, instances)

    def add_to(self, run: Run) -> None:
        rows: list[tuple[Any, ...]] = [(*row, run.pk) for row in self._in(run.board.suite)]
        write_in_parts(rows, partial(_execute, _INSERT), lambda row: len(row[-2]))

    def changes_to(self, run: Run) -> list[tuple[Any, ...]]:
        """What `update_predictions` must write, so that the run has these marks on the same questions."""
        pairs = zip(self._in(run.board.suite), run.predictions.values_list(*_COLUMNS, "id"), strict=True)
        return [(*row, before[-1]) for row, before in pairs if row != before[:-1]]

    def _in(self, suite: SuiteVersion) -> list[tuple[Any, ...]]:
        """The rows with the ids of this suite's instances, which are added where they are new."""
        scenario_ids, known = dict(suite.scenarios.values_list("name", "id")), _instance_ids(suite)
        new = [
            # A plugin may name a cluster by its whole passage.
            Instance(scenario_id=scenario_ids[scenario], key=key, cluster=label(cluster, LONGEST_CLUSTER), group=group)
            for (scenario, key), (cluster, group) in self.instances.items()
            if (scenario, key) not in known
        ]
        write_in_parts(new, partial(Instance.objects.bulk_create, ignore_conflicts=True))
        ids = _instance_ids(suite) if new else known
        return [(ids[row[0]], *row[1:]) for row in self.rows]


def update_predictions(changes: Sequence[tuple[Any, ...]]) -> None:
    _execute(_UPDATE, changes)


def _execute(statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)


def _instance_ids(suite: SuiteVersion) -> dict[InstanceKey, int]:
    stored = Instance.objects.filter(scenario__suite=suite).values_list("scenario__name", "key", "id")
    return {(scenario, key): pk for scenario, key, pk in stored}
