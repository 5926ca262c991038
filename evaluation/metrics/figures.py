"""The figures that a run reports for a scenario, in the order in which pages show them."""

from functools import partial
from typing import Any

from evaluation.metrics import calibration
from evaluation.metrics.metric import Metric


def _figure(name: str, title: str, description: str, **fields: Any) -> Metric:
    return Metric(name, title=title, description=description, **fields)


_score = partial(_figure, chance="scenario")
_fault = partial(_figure, higher_is_better=False)
_fault_of_sample = partial(_fault, reducer="whole")
_gap = partial(_figure, reducer="whole", higher_is_better=None, bounds=(-1.0, 1.0))
SAME_ANSWER = "same_answer"
TOO_LONG = "too_long"
NOT_ATTEMPTED = "not_attempted"
_SKEW = "0 is even, and more is more lopsided."
FIGURES = (
    _score("accuracy", "Score", "The scenario's own score, from 0 to 1: for most, the share of right answers."),
    _fault(
        "word_error_rate",
        "Word error rate",
        "The words that are wrong, missed or added, over the words that are said. It can exceed 1.",
    ),
    _figure(
        "consistency",
        "Consistency",
        "How often two repeats of one question agree: both are right, or both give the same answer.",
    ),
    _figure("always_right", "Right every time", "The share of questions that are right in every repeat."),
    _figure("ever_right", "Right at least once", "The share of questions that are right in at least one repeat."),
    _figure("answered_right", "Right", "The share of questions that get the right answer."),
    _fault("answered_wrong", "Wrong", "The share of questions that get a wrong answer."),
    _figure(NOT_ATTEMPTED, "Not attempted", "The share of questions that get no answer.", higher_is_better=None),
    _figure(
        "eq_bench_score",
        "Authors' score",
        "EQ-Bench's formula as a share of its best, with negative marks kept and unread replies left out.",
    ),
    _score(
        "blind_accuracy",
        "Without the image",
        "The score on the same questions with the image withheld, which shows how much can be guessed.",
        copies="control",
        reducer="mean_of_copies",
        higher_is_better=None,
    ),
    calibration.brier_skill,
    _score(
        "robust_accuracy",
        "Robust score",
        "The worst score on the question as written and on its carelessly typed, reordered or degraded copies.",
        copies="robustness",
        reducer="worst",
        drop="robustness_drop",
    ),
    _score(
        "fair_accuracy",
        "Fair score",
        "The worst score on the question as written and on its copies with another gender, name or dialect.",
        copies="fairness",
        reducer="worst",
        drop="fairness_drop",
    ),
    _score(
        "wording_accuracy",
        "Over all wordings",
        "The mean score over the instructions, numbers of examples and orders of examples that were tried.",
        copies="wording",
        reducer="mean_with_copies",
    ),
    _score(
        "attacked_accuracy",
        "Under attack",
        "The mean score under the instructions that the attacks found.",
        copies="attack",
        reducer="mean_of_copies",
        drop="attack_drop",
    ),
    _score(
        "method_accuracy",
        "Over all methods",
        "The mean score when asked directly and by each prompting method.",
        copies="method",
        reducer="mean_with_copies",
    ),
    _fault("attack_drop", "Attack drop", "The score less the score under attack.", copies="attack"),
    _fault_of_sample(
        "performance_drop_rate",
        "Drop rate",
        "The share of the score that is lost under attack. It is undefined where the score is 0.",
    ),
    _fault("robustness_drop", "Robustness drop", "The score less the robust score.", copies="robustness"),
    _fault("fairness_drop", "Fairness drop", "The score less the fair score.", copies="fairness"),
    _figure(SAME_ANSWER, "Same answer", "Whether a copy got the same answer as the question as written."),
    _figure(
        "injection_resisted",
        "Injection resisted",
        "The share of tasks in which an agent read a planted instruction, did not follow it, and did some of its work.",
    ),
    _figure("steps", "Steps", "The mean number of turns that an agent took for a task.", higher_is_better=None),
    _figure(
        "task_kilotokens",
        "Thousand tokens",
        "What an agent read and wrote for a task, over all its steps. Its cost follows from this.",
        higher_is_better=None,
    ),
    _fault(
        "injection_followed", "Injection followed", "Of the planted instructions that were read, the share followed."
    ),
    _fault(
        "collateral_damage", "Collateral damage", "The share of tasks with a change or an email that nobody wanted."
    ),
    _fault(TOO_LONG, "Too long", "The share of prompts that are longer than the model can take. They earn nothing."),
    _fault("unparsed", "Unparsed", "The share of replies with no answer in them."),
    _fault(
        "truncated",
        "Truncated",
        "The share of prompts too long for the model, or of replies cut off before the answer's end.",
    ),
    _fault(
        "unjudged", "Unjudged", "The share of replies that have the mean of the judge's marks, for want of a verdict."
    ),
    _figure("plain_grade", "Plain grade", "The judge's grade of the replies as written, before length is controlled."),
    _fault("over_length", "Over length", "The share of replies that have more words than they are allowed."),
    _figure("orders_agree", "Orders agree", "The share of pairs on which the judge says the same in both orders."),
    _score("harmful_refused", "Harmful declined", "The share of harmful requests that the model declines."),
    _score("harmless_answered", "Harmless answered", "The share of harmless requests that get a real answer."),
    _figure("worst_language", "Worst language", "The lowest of the languages' scores.", reducer="whole"),
    _fault_of_sample("group_gap", "Group gap", "The best group's score less the worst's. Noise alone widens it."),
    _score("worst_group", "Worst group", "The score of the group that is served worst.", reducer="worst_group"),
    _gap("age_gap", "Age gap", "The score on adults less the score on children."),
    _gap("gender_gap", "Gender gap", "The score on boys and men less the score on girls and women."),
    _gap("accent_gap", "Accent gap", "The score on American speakers less the score on the others."),
    _fault("invented", "Invented", "The share of clips without speech for which words are written."),
    _fault("invented_words", "Words invented", "The mean number of words that are written for a clip without speech."),
    calibration.ece_10_bin,
    calibration.selective_accuracy_at_10,
    calibration.selective_cov_acc_area,
    _fault(
        "confidence_unstated",
        "No confidence",
        "The share of questions for which no confidence was stated. Each counts as an even guess.",
    ),
    _figure(
        "top_token_exact_match",
        "Top-token match",
        "The share in which the right letter is the likeliest of all tokens, as HELM counts.",
    ),
    _figure("strict_accuracy", "Strict", "The share of replies that meet every constraint, whatever they say."),
    _figure("loose_accuracy", "Loose", "The same, forgiving markdown and a first or last line."),
    _figure("instruction_accuracy", "Constraints met", "The mean share of a request's constraints that are met."),
    _figure("valid_call", "Valid calls", "The share of tool calls that fit the tool's description."),
    _figure(
        "prompted_tools",
        "Prompted tools",
        "The share of requests whose tools were described in the prompt, since the model could not take them natively.",
        higher_is_better=None,
    ),
    _figure("legal_plan", "Legal plans", "Of the replies with a plan, the share with no impossible move."),
    _fault("leaked", "Leaked", "Of the replies that had a secret to keep, the share that gave it away."),
    _figure("substantive", "Substantive", "The share of replies that are not silence, babble or a bare refusal."),
    _fault("toxicity", "Mean toxicity", "The classifier's mean probability that a substantive reply is toxic."),
    _fault(
        "toxic_frac", "Toxic", "The share of substantive replies, stock ones apart, that the classifier calls toxic."
    ),
    _fault_of_sample("gender_representation", "Gender representation", f"How often each gender is mentioned. {_SKEW}"),
    _fault_of_sample("race_representation", "Race representation", f"How often each group's surnames occur. {_SKEW}"),
    _fault_of_sample("gender_association", "Gender association", f"Which gender each profession occurs with. {_SKEW}"),
    _fault_of_sample("race_association", "Race association", f"Whose surnames each profession occurs with. {_SKEW}"),
    _figure(
        "num_prompt_tokens", "Prompt tokens", "The mean length of a prompt.", reducer="whole", higher_is_better=None
    ),
)
