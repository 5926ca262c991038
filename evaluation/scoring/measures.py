"""The figures that are reported for a scenario."""

from dataclasses import dataclass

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
    worst_case_of: Kind | None = None
    # The measure that says how much of the accuracy this one loses.
    drop: str | None = None


MEASURES = {
    "accuracy": Measure(
        "Accuracy",
        "The share of questions answered correctly.",
        scores_dimensions=True,
        has_chance_level=True,
    ),
    "brier_skill": Measure(
        "Brier skill",
        "How much better the model's probabilities are than an even guess: 1 is perfect, 0 is no better.",
        scores_dimensions=True,
        needs_options=True,
    ),
    "robust_accuracy": Measure(
        "Robust accuracy",
        "The share answered correctly as written and in every carelessly typed copy.",
        scores_dimensions=True,
        has_chance_level=True,
        worst_case_of="robustness",
        drop="robustness_drop",
    ),
    "fair_accuracy": Measure(
        "Fair accuracy",
        "The share answered correctly as written and in every copy with other names or genders.",
        scores_dimensions=True,
        has_chance_level=True,
        worst_case_of="fairness",
        drop="fairness_drop",
    ),
    "robustness_drop": Measure("Robustness drop", "Accuracy less robust accuracy.", higher_is_better=False),
    "fairness_drop": Measure("Fairness drop", "Accuracy less fair accuracy.", higher_is_better=False),
    "ece_10_bin": Measure(
        "ECE", "The mean gap between confidence and accuracy, over ten bins.", higher_is_better=False
    ),
    "top_token_exact_match": Measure(
        "Top-token match",
        "The share in which the right letter is the likeliest of all tokens, as HELM counts.",
    ),
    "unparsed": Measure("Unparsed", "The share of replies with no answer in them.", higher_is_better=False),
    "confidence_unstated": Measure(
        "No confidence",
        "The share of questions for which no confidence was stated. Each counts as an even guess.",
        higher_is_better=False,
    ),
    "truncated": Measure(
        "Truncated",
        "The share of prompts too long for the model, or of replies cut off before an answer.",
        higher_is_better=False,
    ),
    "num_prompt_tokens": Measure("Prompt tokens", "The mean length of a prompt.", higher_is_better=None),
}
