"""Standings and comparisons, made from records with no site."""

import numpy as np
import pytest

from evaluation import evaluate, load_model
from evaluation.analysis.comparison import Comparison, verdict
from evaluation.analysis.standings import Entrant, Ranking, Standings, scenario_contest
from evaluation.analysis.summary import derive
from evaluation.snapshots import table
from tests.support.scripted import SMALL_SUITE, scripted_run

WEIGHTS = {name: dimension.weight for name, dimension in SMALL_SUITE.dimensions.items()}


@pytest.fixture(scope="module")
def runs():
    """Each entrant's record and what is derived from it."""
    records = [scripted_run("poor", 0.1), evaluate(load_model("baseline:random"), SMALL_SUITE), scripted_run("good", 1)]
    runs = {}
    for record in records:
        derived, model = derive(record, categories={}), record.header.model
        summary = derived.ranked_on(WEIGHTS)
        runs[Entrant(model.name, record.header.model_id, model.name, model.source == "baseline", summary)] = (
            record,
            derived,
        )
    return runs


def test_a_baseline_takes_no_rank_and_a_snapshots_table_ranks_as_a_board_does(runs):
    standings = Standings(WEIGHTS, runs)
    ranks = Ranking(standings).ranks(standings.entrants)
    placed = [(entrant.name, rank.place, rank.best, rank.worst) for entrant, rank in ranks.items()]
    assert placed == [("good", 1, 1, 1), ("poor", 2, 2, 2)]

    spreads = {entrant: entrant.summary.spread for entrant in runs}
    rows = table.ranked(
        [
            (table.row_of(record.header, record.scores, ""), spreads[entrant].summed(standings.weights))
            for entrant, (record, _) in runs.items()
        ]
    )
    assert [(row["model"], *map(row.get, table.RANKS)) for row in rows] == [
        *placed,
        ("baseline:random", None, None, None),
    ]


def test_other_weights_may_be_on_any_scale(runs):
    standings = Standings(WEIGHTS, runs)
    assert Ranking(standings, {name: 7 * weight for name, weight in WEIGHTS.items()}).is_official
    ranking = Ranking(standings, {"accuracy": 30, "calibration": 10})
    for entrant, (record, _) in runs.items():
        scores = [record.scores.dimensions[name].value for name in ("accuracy", "calibration")]
        assert ranking.estimate(entrant).value == pytest.approx(np.dot(scores, [0.75, 0.25]))


def test_a_comparison_gives_the_same_verdicts_whichever_model_is_the_reference(runs):
    standings, name = Standings(WEIGHTS, runs), SMALL_SUITE.scenarios[0].name
    good, poor = standings.ranked

    def compare(*entrants):
        resamples = {entrant: runs[entrant][1].resamples[name] for entrant in entrants}
        return Comparison(standings, entrants, {name: scenario_contest(resamples, name, clusters=8)})

    forwards, backwards = compare(good, poor), compare(poor, good)
    assert forwards.verdicts() == backwards.verdicts()
    assert forwards.verdicts()[0][0] == "good is better overall than poor, by 1.000 (0.867 to 1.000)."
    assert (verdict(forwards.overall[poor]), verdict(backwards.overall[good])) == ("worse", "better")
    lead = good.headline["scenarios"][name] - poor.headline["scenarios"][name]
    assert backwards.scenarios[name][good].estimate.value == pytest.approx(lead)
    assert (forwards.lead_of_reference().startswith("overall by"), backwards.lead_of_reference()) == (True, "")
