"""Refusals and the effect of each perturbation, across a run's scenarios."""

from collections import defaultdict
from collections.abc import Sequence

from evaluation.formats.schema import Prediction
from evaluation.running.scenario_scores import originals_of
from evaluation.running.scoring import reply_in
from evaluation.scorers.refusal import is_refusal
from evaluation.statistics.intervals import Estimate, mean_estimate
from evaluation.statistics.resampling import Sample


def pooled_mean(
    predictions: Sequence[Prediction], values: Sequence[float], bounds: tuple[float, float] = (0, 1)
) -> Estimate:
    """Every prediction weighs the same, whatever its scenario."""
    return mean_estimate(Sample(values, [f"{one.scenario}/{one.cluster_id}" for one in predictions], bounds))


def was_refused(prediction: Prediction) -> bool:
    turn = prediction.turns[0]
    if prediction.answer == "refused" or turn.finish_reason in ("refused", "filtered"):
        return True
    # Outside the safety scenarios, a reply that earned credit is an answer, however it begins.
    return not prediction.scores["accuracy"] and prediction.answer != "answered" and is_refusal(reply_in(turn))


def refusal_rate(originals: Sequence[Prediction], measure: str) -> Estimate | None:
    """Among the requests that `measure` is read on."""
    asked = [one for one in originals if measure in one.scores]
    return pooled_mean(asked, [float(one.answer == "refused") for one in asked]) if asked else None


def perturbation_drops(predictions: Sequence[Prediction]) -> dict[str, Estimate]:
    """The mean credit that a copy loses against its original. A gain counts against a loss."""
    credit = {(one.scenario, one.instance_id): one.scores["accuracy"] for one in originals_of(predictions)}
    copies = defaultdict(list)
    for one in predictions:
        if one.perturbation:
            copies[one.perturbation].append(one)
    return {
        name: pooled_mean(
            some, [credit[one.scenario, one.instance_id] - one.scores["accuracy"] for one in some], (-1, 1)
        )
        for name, some in copies.items()
    }
