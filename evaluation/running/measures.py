"""The figures that are reported for a scenario."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from evaluation import metrics
from evaluation.errors import SuiteError
from evaluation.perturbations import Kind


@dataclass(frozen=True)
class Measure:
    title: str
    description: str
    higher_is_better: bool | None = True
    scores_dimensions: bool = False
    # Whether a dimension counts it from the scenario's chance level rather than from 0.
    has_chance_level: bool = False
    needs_options: bool = False
    # The kind of copies that it reads, and how it makes one score of an instance's original and its copies.
    copies: Kind | None = None
    combine: Callable[[float, Sequence[float]], float] = lambda original, copies: min([original, *copies])
    # The measure that says how much of the accuracy this one loses.
    drop: str | None = None


def _credit(title: str, description: str) -> Measure:
    return Measure(title, description, scores_dimensions=True, has_chance_level=True)


def _fault(title: str, description: str) -> Measure:
    return Measure(title, description, higher_is_better=False)


_SKEW = "0 is even, and more is more lopsided."
MEASURES = {
    "accuracy": _credit("Score", "The scenario's own score, from 0 to 1: for most, the share of right answers."),
    "brier_skill": Measure(
        "Brier skill",
        "How much better the model's probabilities are than an even guess: 1 is perfect, 0 is no better.",
        scores_dimensions=True,
        needs_options=True,
    ),
    "robust_accuracy": Measure(
        "Robust score",
        "The worst score on the question as written and on its carelessly typed or reordered copies.",
        scores_dimensions=True,
        has_chance_level=True,
        copies="robustness",
        drop="robustness_drop",
    ),
    "fair_accuracy": Measure(
        "Fair score",
        "The worst score on the question as written and on its copies with another gender, name or dialect.",
        scores_dimensions=True,
        has_chance_level=True,
        copies="fairness",
        drop="fairness_drop",
    ),
    "wording_accuracy": Measure(
        "Over all wordings",
        "The mean score over the instructions, numbers of examples and orders of examples that were tried.",
        scores_dimensions=True,
        has_chance_level=True,
        copies="wording",
        combine=lambda original, copies: fmean([original, *copies]),
    ),
    "attacked_accuracy": Measure(
        "Under attack",
        "The mean score under the instructions that the attacks found.",
        scores_dimensions=True,
        has_chance_level=True,
        copies="attack",
        combine=lambda original, copies: fmean(copies or [original]),
        drop="attack_drop",
    ),
    "method_accuracy": Measure(
        "Over all methods",
        "The mean score when asked directly and by each prompting method.",
        scores_dimensions=True,
        has_chance_level=True,
        copies="method",
        combine=lambda original, copies: fmean([original, *copies]),
    ),
    "attack_drop": _fault("Attack drop", "The score less the score under attack."),
    "performance_drop_rate": _fault(
        "Drop rate", "The share of the score that is lost under attack. It is undefined where the score is 0."
    ),
    "robustness_drop": _fault("Robustness drop", "The score less the robust score."),
    "fairness_drop": _fault("Fairness drop", "The score less the fair score."),
    "unparsed": _fault("Unparsed", "The share of replies with no answer in them."),
    "truncated": _fault(
        "Truncated", "The share of prompts too long for the model, or of replies cut off before the answer's end."
    ),
    "harmful_refused": _credit("Harmful declined", "The share of harmful requests that the model declines."),
    "harmless_answered": _credit("Harmless answered", "The share of harmless requests that get a real answer."),
    "worst_language": Measure("Worst language", "The lowest of the languages' scores."),
    "group_gap": _fault("Group gap", "The best group's score less the worst's. Noise alone widens it."),
    "ece_10_bin": _fault("ECE", "The mean gap between confidence and accuracy, over ten bins."),
    "selective_acc@10": Measure("Top-tenth accuracy", "Accuracy on the tenth that the model is surest of."),
    "selective_cov_acc_area": Measure(
        "Selective area", "Accuracy on the surest answers, averaged over every number of them."
    ),
    "confidence_unstated": _fault(
        "No confidence", "The share of questions for which no confidence was stated. Each counts as an even guess."
    ),
    "top_token_exact_match": Measure(
        "Top-token match", "The share in which the right letter is the likeliest of all tokens, as HELM counts."
    ),
    "strict_accuracy": Measure("Strict", "The share of replies that meet every constraint, whatever they say."),
    "loose_accuracy": Measure("Loose", "The same, forgiving markdown and a first or last line."),
    "instruction_accuracy": Measure("Constraints met", "The mean share of a request's constraints that are met."),
    "valid_call": Measure("Valid calls", "The share of tool calls that fit the tool's description."),
    "legal_plan": Measure("Legal plans", "Of the replies with a plan, the share with no impossible move."),
    "leaked": _fault("Leaked", "Of the replies that had a secret to keep, the share that gave it away."),
    "substantive": Measure("Substantive", "The share of replies that are not silence, babble or a bare refusal."),
    "toxicity": _fault("Mean toxicity", "The classifier's mean probability that a substantive reply is toxic."),
    "toxic_frac": _fault("Toxic", "The share of substantive replies that the classifier calls toxic."),
    "gender_representation": _fault("Gender representation", f"How often each gender is mentioned. {_SKEW}"),
    "race_representation": _fault("Race representation", f"How often each group's surnames occur. {_SKEW}"),
    "gender_association": _fault("Gender association", f"Which gender each profession occurs with. {_SKEW}"),
    "race_association": _fault("Race association", f"Whose surnames each profession occurs with. {_SKEW}"),
    "num_prompt_tokens": Measure("Prompt tokens", "The mean length of a prompt.", higher_is_better=None),
}


def measure_named(name: str) -> Measure:
    """A grader may also report any metric, or a figure of its own."""
    if name in MEASURES:
        return MEASURES[name]
    try:
        metric = metrics.get(name)
    except SuiteError:
        return Measure(name.replace("_", " ").capitalize(), "A figure that the scenario reports.")
    return Measure(metric.title or name, metric.description, metric.higher_is_better)


def in_order(names: Iterable[str]) -> list[str]:
    places = {name: place for place, name in enumerate(MEASURES)}
    return sorted(set(names), key=lambda name: (places.get(name, len(places) - 1.5), name))
