"""Score one raw output against its instance."""

import math
from collections.abc import Sequence

from evaluation import answers, metrics
from evaluation.formats.schema import Prediction, Turn
from evaluation.planning import Item
from evaluation.prompts import LETTERS

Verdict = tuple[str | None, dict[str, float]]


def score_item(item: Item, turn: Turn) -> Prediction:
    answer, scores = _score_text(item, turn) if item.instance.gold is None else _score_options(item, turn)
    cut_short = turn.finish_reason == "length" and answer is None
    scores["truncated"] = float(turn.finish_reason == "prompt_too_long" or cut_short)
    return Prediction(
        scenario=item.scenario_name,
        instance_id=item.instance.id,
        cluster_id=item.instance.cluster_id,
        group=item.group,
        perturbation=item.perturbation,
        turns=(turn,),
        option_count=len(item.instance.options),
        answer=answer,
        scores=scores,
    )


def option_probabilities(logprobs: Sequence[float]) -> list[float]:
    """The model's probabilities, given that it says one of the options."""
    top = max(logprobs)
    weights = [math.exp(logprob - top) for logprob in logprobs]
    return [weight / sum(weights) for weight in weights]


def _score_options(item: Item, turn: Turn) -> Verdict:
    options, gold = item.instance.options, item.instance.gold
    assert gold is not None
    # By text, as HELM does: a few questions list their right answer twice.
    right = [index for index, option in enumerate(options) if option == options[gold]]
    scores = {"accuracy": 0.0, "brier_skill": 0.0}
    if item.scenario.method == "letter":
        scores["top_token_exact_match"] = float(any(turn.greedy[index] for index in right if turn.greedy))
    if not turn.logprobs:
        return None, scores
    probabilities = option_probabilities(turn.logprobs)
    best = [index for index, logprob in enumerate(turn.logprobs) if logprob == max(turn.logprobs)]
    scores["accuracy"] = len(set(best) & set(right)) / len(best)
    scores["brier_skill"] = metrics.get("brier_skill")(probabilities, gold)
    scores["confidence"] = max(probabilities)
    return LETTERS[best[0]], scores


def _score_text(item: Item, turn: Turn) -> Verdict:
    reply = answers.strip_reasoning(turn.output, opened=turn.reasoning_opened) or ""
    answer = item.scenario.extract(answers.cut_at_stop(reply, item.scenario.stop))
    accuracy = metrics.get(item.scenario.metric)(answer or "", item.instance.references)
    return answer, {"accuracy": accuracy, "unparsed": float(answer is None)}
