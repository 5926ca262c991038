"""Score one raw output against its instance."""

import math
from collections.abc import Sequence

from evaluation import answers, metrics
from evaluation.formats.schema import Prediction, Protocol, Turn
from evaluation.items import Item
from evaluation.prompts import LETTERS

Verdict = tuple[str | None, dict[str, float]]


def score_item(item: Item, turns: Sequence[Turn], protocol: Protocol = "likelihood") -> Prediction:
    first = turns[0]
    if item.instance.gold is None:
        answer, scores = _score_text(item, first)
    elif protocol == "likelihood":
        answer, scores = _score_likelihoods(item, first, item.instance.gold)
    else:
        answer, scores = _score_stated_choice(item, turns, item.instance.gold)
    cut_short = first.finish_reason == "length" and answer is None
    scores["truncated"] = float(first.finish_reason == "prompt_too_long" or cut_short)
    return Prediction(
        scenario=item.scenario_name,
        instance_id=item.instance.id,
        cluster_id=item.instance.cluster_id,
        group=item.group,
        perturbation=item.perturbation,
        turns=tuple(turns),
        option_count=len(item.instance.options),
        answer=answer,
        scores=scores,
    )


def reply_in(turn: Turn) -> str:
    """What the model said after any reasoning. A refusal or a filtered reply says nothing."""
    if turn.finish_reason not in ("stop", "length"):
        return ""
    return answers.strip_reasoning(turn.output, opened=turn.reasoning_opened) or ""


def stated_choice(item: Item, turn: Turn) -> str | None:
    """The letter that the reply gives or, failing that, the letter of the one option that it spells out."""
    options, reply = item.instance.options, reply_in(turn)
    letter = answers.extract_choice(reply, LETTERS[: len(options)])
    if letter is None and (index := answers.find_option(reply, options)) is not None:
        return LETTERS[index]
    return letter


def option_probabilities(logprobs: Sequence[float]) -> list[float]:
    """The model's probabilities, given that it says one of the options."""
    top = max(logprobs)
    weights = [math.exp(logprob - top) for logprob in logprobs]
    return [weight / sum(weights) for weight in weights]


def _right_options(item: Item, gold: int) -> set[int]:
    # By text, as HELM does: a few questions list their right answer twice.
    options = item.instance.options
    return {index for index, option in enumerate(options) if option == options[gold]}


def _score_likelihoods(item: Item, turn: Turn, gold: int) -> Verdict:
    right = _right_options(item, gold)
    scores = {"accuracy": 0.0, "brier_skill": 0.0}
    if item.scenario.method == "letter":
        scores["top_token_exact_match"] = float(any(turn.greedy[index] for index in right if turn.greedy))
    if not turn.logprobs:
        return None, scores
    probabilities = option_probabilities(turn.logprobs)
    best = [index for index, logprob in enumerate(turn.logprobs) if logprob == max(turn.logprobs)]
    scores["accuracy"] = len(right.intersection(best)) / len(best)
    scores["brier_skill"] = metrics.get("brier_skill")(probabilities, gold)
    scores["confidence"] = max(probabilities)
    return LETTERS[best[0]], scores


def _score_stated_choice(item: Item, turns: Sequence[Turn], gold: int) -> Verdict:
    """No answer, or no confidence, counts as an even guess, whose Brier skill is 0."""
    letter = stated_choice(item, turns[0])
    chosen = LETTERS.index(letter) if letter else None
    scores = {"accuracy": float(chosen in _right_options(item, gold)), "unparsed": float(letter is None)}
    if item.perturbation:
        return letter, scores
    confidence = answers.extract_confidence(reply_in(turns[1])) if len(turns) > 1 else None
    scores |= {"brier_skill": 0.0, "confidence_unstated": float(confidence is None)}
    if confidence is not None:
        count = len(item.instance.options)
        probabilities = [confidence if index == chosen else (1 - confidence) / (count - 1) for index in range(count)]
        scores |= {"brier_skill": metrics.get("brier_skill")(probabilities, gold), "confidence": confidence}
    return letter, scores


def _score_text(item: Item, turn: Turn) -> Verdict:
    answer = item.scenario.extract(answers.cut_at_stop(reply_in(turn), item.scenario.stop))
    accuracy = metrics.get(item.scenario.metric)(answer or "", item.instance.references)
    return answer, {"accuracy": accuracy, "unparsed": float(answer is None)}
