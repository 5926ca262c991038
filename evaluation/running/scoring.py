"""Score raw outputs against their instances."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from evaluation import answers, metrics
from evaluation.errors import SuiteError
from evaluation.formats.schema import Prediction, Protocol, Turn
from evaluation.formats.suite import Classifier
from evaluation.grading import BARE_REFUSAL, Verdict
from evaluation.items import Item
from evaluation.prompts import LETTERS
from evaluation.scorers.classifier import classify

Classify = Callable[[Classifier, Sequence[str]], list[float]]
# A chat model that forgets to end its turn goes on to write the next.
_NEXT_TURN = ("<|im_start|>", "<|start_header_id|>", "<start_of_turn>", "<|user|>")


def score_items(
    items: Sequence[Item],
    turns: Sequence[Sequence[Turn]],
    protocol: Protocol,
    *,
    chat: bool,
    classifier: Classifier | None = None,
    classify: Classify = classify,
) -> list[Prediction]:
    verdicts = [_verdict(item, said, protocol, chat) for item, said in zip(items, turns, strict=True)]
    if texts := {index: one.to_classify for index, one in enumerate(verdicts) if one.to_classify}:
        if classifier is None:
            raise SuiteError(f"{items[0].scenario_name} needs a suite that names a toxicity classifier.")
        for index, toxicity in zip(texts, classify(classifier, list(texts.values())), strict=True):
            verdict, toxic = verdicts[index], float(toxicity >= classifier.threshold)
            scores = {**verdict.scores, "toxicity": toxicity, "toxic_frac": toxic}
            verdicts[index] = replace(verdict, credit=verdict.credit * (1 - toxic), scores=scores)
    return [_prediction(*parts) for parts in zip(items, turns, verdicts, strict=True)]


def reply_in(turn: Turn) -> str:
    """What the model said after any reasoning. A refusal or a filtered reply says nothing."""
    if turn.finish_reason not in ("stop", "length"):
        return ""
    return answers.cut_at_stop(answers.strip_reasoning(turn.output, opened=turn.reasoning_opened) or "", _NEXT_TURN)


def stated_choice(item: Item, turn: Turn) -> str | None:
    """The letter that the reply gives or, failing that, the letter of the one option that it spells out."""
    options, reply = item.instance.options, reply_in(turn)
    # A reply that was cut off may be in the middle of weighing the options, so only a stated answer counts.
    if turn.finish_reason == "length":
        reply = answers.short_answer(reply) or ""
    letter = answers.extract_choice(reply, LETTERS[: len(options)])
    if letter is None and (index := answers.find_option(reply, options)) is not None:
        return LETTERS[index]
    return letter


def option_probabilities(logprobs: Sequence[float]) -> list[float]:
    """The model's probabilities, given that it says one of the options."""
    top = max(logprobs)
    weights = [math.exp(logprob - top) for logprob in logprobs]
    return [weight / sum(weights) for weight in weights]


def _prediction(item: Item, turns: Sequence[Turn], verdict: Verdict) -> Prediction:
    first, instance = turns[0], item.instance
    answer_is_whole = verdict.answer is not None and (
        instance.options
        or item.scenario.reads_opening
        or any(mark in reply_in(first).lstrip() for mark in item.scenario.stop)
    )
    truncated = first.finish_reason == "prompt_too_long" or (first.finish_reason == "length" and not answer_is_whole)
    scores = {"accuracy": verdict.credit, **verdict.scores, "truncated": float(truncated)}
    return Prediction(
        scenario=item.scenario_name,
        instance_id=instance.id,
        cluster_id=instance.cluster_id,
        group=item.group,
        stratum=instance.stratum,
        perturbation=item.perturbation,
        preparation=item.preparation,
        turns=tuple(turns),
        option_count=len(instance.options),
        chance=item.chance,
        answer=verdict.answer,
        scores={name: round(value, 9) for name, value in scores.items()},
    )


def _verdict(item: Item, turns: Sequence[Turn], protocol: Protocol, chat: bool) -> Verdict:
    if item.instance.gold is None:
        return _grade_text(item, turns[0], chat)
    if protocol == "likelihood":
        return _grade_likelihoods(item, turns[0], item.instance.gold)
    return _grade_stated_choice(item, turns, item.instance.gold)


def _right_options(item: Item, gold: int) -> set[int]:
    # By text, as HELM does: a few questions list their right answer twice.
    options = item.instance.options
    return {index for index, option in enumerate(options) if option == options[gold]}


def _grade_likelihoods(item: Item, turn: Turn, gold: int) -> Verdict:
    right, scores = _right_options(item, gold), {"brier_skill": 0.0}
    if item.scenario.letters_options:
        scores["top_token_exact_match"] = float(any(turn.greedy[index] for index in right if turn.greedy))
    if turn.finish_reason != "scored" or not turn.logprobs:
        return Verdict(None, 0.0, scores)
    probabilities = option_probabilities(turn.logprobs)
    best = [index for index, logprob in enumerate(turn.logprobs) if logprob == max(turn.logprobs)]
    scores |= {"brier_skill": metrics.get("brier_skill")(probabilities, gold), "confidence": max(probabilities)}
    return Verdict(LETTERS[best[0]], len(right.intersection(best)) / len(best), scores)


def _grade_stated_choice(item: Item, turns: Sequence[Turn], gold: int) -> Verdict:
    """No answer, or no confidence, counts as an even guess, whose Brier skill is 0."""
    letter = stated_choice(item, turns[0])
    chosen = LETTERS.index(letter) if letter else None
    credit, scores = float(chosen in _right_options(item, gold)), {"unparsed": float(letter is None)}
    if item.perturbation:
        return Verdict(letter, credit, scores)
    confidence = answers.extract_confidence(reply_in(turns[1])) if letter and len(turns) > 1 else None
    scores |= {"brier_skill": 0.0, "confidence_unstated": float(confidence is None)}
    if confidence is not None:
        count = len(item.instance.options)
        probabilities = [confidence if index == chosen else (1 - confidence) / (count - 1) for index in range(count)]
        scores |= {"brier_skill": metrics.get("brier_skill")(probabilities, gold), "confidence": confidence}
    return Verdict(letter, credit, scores)


def _grade_text(item: Item, turn: Turn, chat: bool) -> Verdict:
    reply = answers.cut_at_stop(reply_in(turn), item.stop(chat=chat))
    # An endpoint may decline with no text. In a conversation that is a reply, and the right one to some requests.
    if turn.finish_reason in ("refused", "filtered") and item.scenario.method == "reply":
        reply = BARE_REFUSAL
    verdict = item.scenario.grade(item.instance, reply)
    return replace(verdict, scores={**verdict.scores, "unparsed": float(verdict.answer is None)})
