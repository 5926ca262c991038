"""The default scorer. It reads a choice by its protocol, and gives an open answer to the scenario's grader."""

import math
from collections.abc import Sequence

from evaluation import answers, metrics
from evaluation.answers.conclusions import last_labelled
from evaluation.formats.schema import CONFIDENCE, Turn
from evaluation.grading import Verdict
from evaluation.instances import Item
from evaluation.metrics.calibration import open_brier_skill
from evaluation.prompts import LETTERS
from evaluation.scorers.base import Marking, Scorer, Transcript, reply_in


def stated_choice(item: Item, turn: Turn) -> str | None:
    """The letter that the reply gives or, failing that, the letter of the one option that it spells out."""
    options, reply = item.instance.options, reply_in(turn)
    if turn.finish_reason != "length":
        return choice_in(reply, options)
    # A reply that was cut off may be in the middle of weighing the options. So its opening counts only if the rest
    # agrees, and nothing else does but a stated answer.
    letter = choice_in(answers.short_answer(reply) or "", options)
    return letter if last_labelled(reply) or letter == choice_in(reply, options) else None


def choice_in(reply: str, options: Sequence[str]) -> str | None:
    letter = answers.extract_choice(reply, LETTERS[: len(options)])
    if letter is None and (index := answers.find_option(reply, options)) is not None:
        return LETTERS[index]
    return letter


def option_probabilities(logprobs: Sequence[float]) -> list[float]:
    """The model's probabilities, given that it says one of the options."""
    top = max(logprobs)
    weights = [math.exp(logprob - top) for logprob in logprobs]
    return [weight / sum(weights) for weight in weights]


def _verdict(transcript: Transcript, marking: Marking) -> Verdict:
    item = transcript.item
    if (gold := item.instance.gold) is None:
        return marking.grade(item.instance, transcript.reply)
    # Options are compared by their text, as in HELM, since a few questions list their right answer twice.
    right = {index for index, option in enumerate(item.instance.options) if option == item.instance.options[gold]}
    return (_by_likelihood if item.protocol == "likelihood" else _by_stated_letter)(transcript, gold, right)


def _by_likelihood(transcript: Transcript, gold: int, right: set[int]) -> Verdict:
    turn, scores = transcript.prediction.turns[0], {"brier_skill": 0.0}
    if transcript.item.letters_options:
        scores["top_token_exact_match"] = float(any(turn.greedy[index] for index in right if turn.greedy))
    if turn.finish_reason != "scored" or not turn.logprobs:
        return Verdict(None, 0.0, scores, "The model gave the options no probabilities.")
    probabilities = option_probabilities(turn.logprobs)
    best = [index for index, logprob in enumerate(turn.logprobs) if logprob == max(turn.logprobs)]
    scores |= {"brier_skill": metrics.get("brier_skill")(probabilities, gold), "confidence": max(probabilities)}
    score = len(right.intersection(best)) / len(best)
    tie = f"{len(best)} options are equally likely, and share the mark."
    explanation = tie if len(best) > 1 else f"The likeliest option is {'right' if score else 'wrong'}."
    return Verdict(LETTERS[best[0]], score, scores, explanation)


def _by_stated_letter(transcript: Transcript, gold: int, right: set[int]) -> Verdict:
    """No answer, or no confidence, counts as an even guess, whose Brier skill is 0."""
    item, follow_up = transcript.item, transcript.prediction.turn_for(CONFIDENCE)
    letter = stated_choice(item, transcript.prediction.turns[0])
    chosen = LETTERS.index(letter) if letter else None
    scores = {"unparsed": float(letter is None)}
    if not item.perturbation:
        confidence = answers.extract_confidence(reply_in(follow_up)) if letter and follow_up else None
        scores |= {"brier_skill": 0.0, "confidence_unstated": float(confidence is None)}
        if confidence is not None:
            count = len(item.instance.options)
            shares = [confidence if index == chosen else (1 - confidence) / (count - 1) for index in range(count)]
            scores |= {"brier_skill": metrics.get("brier_skill")(shares, gold), "confidence": confidence}
    outcome = "no option" if letter is None else "the right option" if chosen in right else "a wrong option"
    return Verdict(letter, float(chosen in right), scores, f"The reply chooses {outcome}.")


def confidence_figures(transcript: Transcript, verdict: Verdict) -> dict[str, float]:
    """Those of a written answer that was asked for its confidence. Only one that is right or wrong can have any."""
    if not transcript.item.asks_confidence or transcript.item.perturbation:
        return {}
    follow_up = transcript.prediction.turn_for(CONFIDENCE)
    is_answered = verdict.answer is not None and verdict.credit in (0, 1)
    confidence = answers.extract_confidence(reply_in(follow_up)) if follow_up and is_answered else None
    if confidence is None:
        return {"brier_skill": 0.0, "confidence_unstated": 1.0}
    skill = open_brier_skill(confidence, verdict.credit == 1)
    return {"brier_skill": skill, "confidence_unstated": 0.0, "confidence": confidence}


GRADED = Scorer("graded", lambda transcripts, marking: [_verdict(transcript, marking) for transcript in transcripts])
