"""Sum up one scenario's predictions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from evaluation import metrics, perturbations
from evaluation.formats.schema import GroupScore, Prediction, ScenarioScores
from evaluation.running.measures import MEASURES, in_order
from evaluation.scenarios.base import NO_GROUP
from evaluation.statistics.intervals import Estimate, mean_estimate, share_lost
from evaluation.statistics.resampling import Sample

_OF_CONFIDENCES = ("ece_10_bin", "selective_acc@10", "selective_cov_acc_area")


def measure_samples(predictions: Sequence[Prediction]) -> dict[str, Sample]:
    """Each measure's value on every instance that has it. A measure that does not apply is left out."""
    originals = originals_of(predictions)
    samples = {}
    for name in {name for one in originals for name in one.scores} - {"confidence"}:
        having = [one for one in originals if name in one.scores]
        samples[name] = sample_of(having, [one.scores[name] for one in having], _bounds(name, having))
    for name, measure in MEASURES.items():
        if not measure.copies:
            continue
        copies = defaultdict(list)
        for one in predictions:
            if one.perturbation and perturbations.get(one.perturbation).kind == measure.copies:
                copies[one.instance_id].append(one.scores["accuracy"])
        if copies:
            values = [measure.combine(one.scores["accuracy"], copies[one.instance_id]) for one in originals]
            samples[name] = sample_of(originals, values)
            if measure.drop:
                drops = [one.scores["accuracy"] - value for one, value in zip(originals, values, strict=True)]
                # A worst case cannot be above the original, but a mean can.
                samples[measure.drop] = sample_of(originals, drops, (0 - measure.combine(0, [1]), 1))
    return samples


def chance_level(predictions: Sequence[Prediction]) -> float:
    originals = originals_of(predictions)
    return sample_of(originals, [one.chance for one in originals]).mean


def summarise(predictions: Sequence[Prediction], samples: Mapping[str, Sample], grouped_by: str) -> ScenarioScores:
    originals = originals_of(predictions)
    groups = _by_group(originals)
    estimates = {name: mean_estimate(sample) for name, sample in samples.items()} | _across(groups, grouped_by)
    if "attack_drop" in samples and (rate := share_lost([samples["attack_drop"]], [samples["accuracy"]])):
        estimates["performance_drop_rate"] = rate
    if stated := [one.scores for one in originals if "confidence" in one.scores]:
        confidences, correct = ([one[name] for one in stated] for name in ("confidence", "accuracy"))
        for name in _OF_CONFIDENCES:
            if (value := metrics.get(name)(confidences, correct)) is not None:
                estimates[name] = Estimate(value=round(value, 9))
    if lengths := [one.turns[0].prompt_tokens for one in originals if one.turns[0].prompt_tokens is not None]:
        estimates["num_prompt_tokens"] = Estimate(value=round(fmean(lengths), 9))
    copied = {(perturbations.get(one.perturbation).kind, one.instance_id) for one in predictions if one.perturbation}
    return ScenarioScores(
        instances=len(originals),
        clusters=samples["accuracy"].cluster_count,
        chance=round(chance_level(predictions), 9),
        perturbed=Counter(kind for kind, _ in sorted(copied)),
        metrics={name: estimates[name] for name in in_order(estimates)},
        groups=groups,
    )


def _by_group(originals: Sequence[Prediction]) -> dict[str, GroupScore]:
    members = defaultdict(list)
    for one in originals:
        members[one.group].append(one)
    return {
        name: GroupScore(
            **dict(mean_estimate(sample_of(some, [one.scores["accuracy"] for one in some]))), instances=len(some)
        )
        for name, some in sorted(members.items())
        if len(members) > 1
    }


def _across(groups: Mapping[str, GroupScore], grouped_by: str) -> dict[str, Estimate]:
    """From the groups' own intervals. A resampled extreme would be biased, and a resampled gap never 0."""
    scores = [one for name, one in groups.items() if name != NO_GROUP]
    if len(scores) < 2:
        return {}
    values, lows, highs = zip(*((one.value, one.low or 0, one.high or 0) for one in scores), strict=True)
    if grouped_by == "language":
        return {"worst_language": Estimate(value=min(values), low=min(lows), high=min(highs))}
    if grouped_by == "demographic group":
        gap = max(values) - min(values), max(0, max(lows) - min(highs)), max(highs) - min(lows)
        return {"group_gap": Estimate(value=round(gap[0], 9), low=round(gap[1], 9), high=round(gap[2], 9))}
    return {}


def sample_of(
    predictions: Sequence[Prediction], values: Sequence[float], bounds: tuple[float, float] = (0, 1)
) -> Sample:
    """Every stratum weighs the same."""
    sizes = Counter(one.stratum for one in predictions)
    weights = [len(predictions) / len(sizes) / sizes[one.stratum] for one in predictions]
    return Sample(values, [f"{one.scenario}/{one.cluster_id}" for one in predictions], bounds, weights)


def originals_of(predictions: Sequence[Prediction]) -> list[Prediction]:
    return [one for one in predictions if one.perturbation is None]


def _bounds(name: str, predictions: Sequence[Prediction]) -> tuple[float, float]:
    if name == "brier_skill":
        # Certainty in a wrong option has a Brier score of 2.
        return 1 - 2 / (1 - 1 / min(one.option_count for one in predictions)), 1.0
    values = [one.scores[name] for one in predictions]
    return min(0.0, *values), max(1.0, *values)
