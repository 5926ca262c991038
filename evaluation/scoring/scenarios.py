"""Sum up one scenario's predictions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from evaluation import metrics, perturbations
from evaluation.formats.schema import Prediction, ScenarioScores
from evaluation.scoring.measures import MEASURES
from evaluation.statistics.intervals import Estimate, mean_estimate
from evaluation.statistics.resampling import Sample


def measure_samples(predictions: Sequence[Prediction]) -> dict[str, Sample]:
    """Each measure's value on every instance. A measure that does not apply is left out."""
    originals = _originals(predictions)
    clusters = [f"{one.scenario}/{one.cluster_id}" for one in originals]
    samples = {
        name: Sample([one.scores[name] for one in originals], clusters, _bounds(name, originals))
        for name in MEASURES
        if all(name in one.scores for one in originals)
    }
    for name, measure in MEASURES.items():
        if not (measure.worst_case_of and measure.drop):
            continue
        copies = defaultdict(list)
        for one in predictions:
            if one.perturbation and perturbations.get(one.perturbation).kind == measure.worst_case_of:
                copies[one.instance_id].append(one.scores["accuracy"])
        if copies:
            worst = [min([one.scores["accuracy"], *copies[one.instance_id]]) for one in originals]
            drops = [one.scores["accuracy"] - value for one, value in zip(originals, worst, strict=True)]
            samples[name] = Sample(worst, clusters)
            samples[measure.drop] = Sample(drops, clusters)
    return samples


def summarise(predictions: Sequence[Prediction], samples: dict[str, Sample], chance: float) -> ScenarioScores:
    originals = _originals(predictions)
    estimates = {name: mean_estimate(sample) for name, sample in samples.items()}
    if stated := [one.scores for one in originals if "confidence" in one.scores]:
        error = metrics.get("ece_10_bin")([one["confidence"] for one in stated], [one["accuracy"] for one in stated])
        estimates["ece_10_bin"] = Estimate(value=round(error, 9))
    if lengths := [one.turns[0].prompt_tokens for one in originals if one.turns[0].prompt_tokens is not None]:
        estimates["num_prompt_tokens"] = Estimate(value=round(fmean(lengths), 9))
    copied = {(perturbations.get(one.perturbation).kind, one.instance_id) for one in predictions if one.perturbation}
    return ScenarioScores(
        instances=len(originals),
        clusters=samples["accuracy"].cluster_count,
        chance=chance,
        perturbed=Counter(kind for kind, _ in sorted(copied)),
        metrics={name: estimates[name] for name in MEASURES if name in estimates},
    )


def _originals(predictions: Sequence[Prediction]) -> list[Prediction]:
    return [one for one in predictions if one.perturbation is None]


def _bounds(name: str, predictions: Sequence[Prediction]) -> tuple[float, float]:
    if name != "brier_skill":
        return 0.0, 1.0
    # Certainty in a wrong option has a Brier score of 2.
    return 1 - 2 / (1 - 1 / min(one.option_count for one in predictions)), 1.0
