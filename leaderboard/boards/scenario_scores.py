"""Read the scores of several runs on several scenarios."""

from collections.abc import Iterable, Mapping, Sequence

from evaluation.analysis.findings import Findings
from evaluation.formats.schema import ScenarioScores
from evaluation.statistics.intervals import Estimate
from evaluation.statistics.ranks import Contest
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.rows import Row
from leaderboard.runs.models import Run, ScenarioScore
from leaderboard.runs.summaries import unpack_floats

Summaries = Mapping[tuple[Row, Scenario], ScenarioScores]
Found = Mapping[Row, Findings]


def summaries_of(rows: Iterable[Row], scenarios: Iterable[Scenario]) -> Summaries:
    by_run, by_id = {row.run.pk: row for row in rows}, {one.pk: one for one in scenarios}
    stored = ScenarioScore.objects.filter(run__in=by_run, scenario__in=by_id)
    return {
        (by_run[run_id], by_id[scenario_id]): ScenarioScores.model_validate(summary)
        for run_id, scenario_id, summary in stored.values_list("run", "scenario", "summary")
    }


def findings_of(rows: Sequence[Row]) -> Found:
    stored = dict(Run.objects.filter(pk__in=[row.run.pk for row in rows]).values_list("pk", "findings"))
    return {row: Findings.model_validate(stored[row.run.pk]) for row in rows}


def scores_of(rows: Iterable[Row], scenarios: Iterable[Scenario], *, raw: bool) -> dict[tuple[int, int], Estimate]:
    """The scenarios' own scores alone, by the ids of run and scenario. It is much quicker than whole summaries."""
    stored = ScenarioScore.objects.filter(run__in=[row.run.pk for row in rows], scenario__in=scenarios)
    return {
        (run_id, scenario_id): corrected(Estimate(**score), 0 if raw else chance)
        for run_id, scenario_id, score, chance in stored.values_list(
            "run", "scenario", "summary__metrics__accuracy", "summary__chance"
        )
    }


def contests_of(rows: Sequence[Row], clusters: Mapping[Scenario, int]) -> dict[Scenario, Contest]:
    """One for each scenario, given its number of clusters, with the rows in their order."""
    stored = ScenarioScore.objects.filter(run__in=[row.run.pk for row in rows], scenario__in=clusters)
    found = {(run, scenario): one for run, scenario, one in stored.values_list("run", "scenario", "resamples")}
    return {
        scenario: Contest(
            [row.headline["scenarios"][scenario.name] for row in rows],
            [unpack_floats(found[row.run.pk, scenario.pk]) for row in rows],
            step=1 / count,
        )
        for scenario, count in clusters.items()
    }


def corrected(estimate: Estimate, chance: float) -> Estimate:
    """On the scale where 0 is chance. It is not clipped."""
    return Estimate(
        **{name: None if one is None else round((one - chance) / (1 - chance), 9) for name, one in estimate}
    )
