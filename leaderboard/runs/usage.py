"""A run's usage, with the part that went to reasoning."""

from collections.abc import Iterable

from evaluation.formats.schema import Prediction, Usage


class RunUsage(Usage):
    """`reasoning_tokens` are among `output_tokens`. Each count is null where the endpoint did not say."""

    reasoning_tokens: int | None = None


def count_reasoning_tokens(predictions: Iterable[Prediction]) -> int | None:
    # Identical requests ran once.
    counts = {turn.request_hash: turn.reasoning_tokens for prediction in predictions for turn in prediction.all_turns}
    return sum(filter(None, counts.values())) or None
