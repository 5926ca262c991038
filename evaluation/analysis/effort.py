"""What a model spent on a question: tokens, money and time."""

from collections.abc import Collection, Sequence
from typing import TypedDict

from evaluation import scenarios
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import Prediction, RunHeader, Turn
from evaluation.formats.usage import usage_of
from evaluation.running.scenario_scores import originals_of


class Effort(TypedDict):
    """Means over the questions as written, with all their steps. Each is None where it is not known."""

    output_tokens: float | None
    # They are among the output tokens.
    reasoning_tokens: float | None
    cost_per_thousand: float | None
    # What its requests and tokens would take at the speed that the run's probe measured. The run's own clock would
    # count the waits for rate limits, and for the other questions of a batch.
    seconds: float | None


class Efforts(TypedDict):
    overall: Effort
    scenarios: dict[str, Effort]


def efforts_of(record: RunRecord) -> Efforts:
    originals, header = originals_of(record.predictions), record.header
    by_scenario = {name: [each for each in originals if each.scenario == name] for name in header.scores.scenarios}
    # The probe is of text alone, and encoding an image can take several times as long as the reply.
    is_timed = {name: "image" not in scenarios.described(header.suite.entry(name)).inputs for name in by_scenario}
    efforts = {name: _effort(header, predictions, is_timed[name]) for name, predictions in by_scenario.items()}
    return {"overall": _effort(header, originals, all(is_timed.values())), "scenarios": efforts}


def answering_turns(predictions: Sequence[Prediction]) -> Collection[Turn]:
    """The turns that led to the answers, each once. Follow-up questions are left out."""
    return {turn.request_hash: turn for each in predictions for turn in (*each.steps, each.turns[0])}.values()


def count_asked(predictions: Sequence[Prediction]) -> int:
    """Repeated samples of a question cost as much each, and a question that did not fit was not asked."""
    return len({(each.scenario, each.turns[0].request_hash) for each in predictions if _was_asked(each)})


def _effort(header: RunHeader, predictions: Sequence[Prediction], is_timed: bool) -> Effort:
    turns, asked = answering_turns(predictions), count_asked(predictions)
    usage, price, speed = usage_of(turns), header.settings.price, header.efficiency
    cost = price.of(usage.input_tokens, usage.output_tokens) if price else None
    reasoning = [turn.reasoning_tokens for turn in turns if turn.reasoning_tokens is not None]
    seconds = None
    if speed and speed.tokens_per_second and usage.output_tokens is not None and is_timed:
        seconds = usage.requests * (speed.seconds_to_first_token or 0) + usage.output_tokens / speed.tokens_per_second

    def mean(total: float | None) -> float | None:
        return None if total is None or not asked else float(f"{total / asked:.4g}")

    return {
        "output_tokens": mean(usage.output_tokens),
        "reasoning_tokens": mean(sum(reasoning) if reasoning or not header.settings.thinks else None),
        "cost_per_thousand": mean(cost and 1000 * cost),
        "seconds": mean(seconds),
    }


def _was_asked(prediction: Prediction) -> bool:
    return any(turn.finish_reason != "prompt_too_long" for turn in prediction.all_turns)
