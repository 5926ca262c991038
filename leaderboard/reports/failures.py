"""The questions that a run got wrong, the most telling first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.cells import credit_cell
from leaderboard.boards.rows import Row
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.evidence import Evidence, Questions
from leaderboard.runs.models import PASS_MARK, Prediction
from leaderboard.web.tables import Cell


@dataclass(frozen=True)
class Failures:
    scenario: Scenario
    wrong: int
    asked: int
    # Each with how the other models did on it, by their labels.
    examples: Sequence[tuple[Evidence, Sequence[tuple[str, Cell]]]]


def failures_of(
    viewed: ViewedBoard, rows: Sequence[Row], questions: Questions, count: int
) -> dict[Row, list[Failures]]:
    """Up to `count` for each scenario: first those that most of the other rows got right, then the most confident."""
    originals = Prediction.objects.filter(run__in=[row.run.pk for row in rows], perturbation="")
    credits: dict[int, dict[Row, float]] = defaultdict(dict)
    made: dict[tuple[Row, int], list[Prediction]] = defaultdict(list)
    for one in originals.select_related("instance"):
        row = viewed.standings.by_run[one.run_id]
        credits[one.instance_id][row] = one.accuracy
        made[row, one.instance.scenario_id].append(one)

    def telling(one: Prediction) -> tuple[int, float]:
        return sum(credit > PASS_MARK for credit in credits[one.instance_id].values()), one.confidence or 0

    def of(row: Row, scenario: Scenario) -> Failures:
        wrong = [one for one in made[row, scenario.pk] if one.accuracy <= PASS_MARK]
        examples = [
            (
                questions.evidence(scenario, one.record, chat=row.model.chat),
                [(other.label, credit_cell(mark)) for other, mark in credits[one.instance_id].items() if other != row],
            )
            for one in sorted(wrong, key=telling, reverse=True)[:count]
        ]
        return Failures(scenario, len(wrong), len(made[row, scenario.pk]), examples)

    return {row: [found for one in viewed.scenarios.values() if (found := of(row, one)).wrong] for row in rows}
