"""Read passages with a local decoder network."""

from collections.abc import Sequence

import torch

from evaluation.adapters.local.encoding import Encoder, Rendered
from evaluation.adapters.local.engine.budget import within_memory
from evaluation.adapters.local.engine.plain import PlainEngine
from evaluation.adapters.local.engine.tasks import Engine, ScoreTask, finite
from evaluation.adapters.local.window import Window
from evaluation.adapters.reading import Passage, Reading

# A distribution with all its mass on one token has no spread to divide by.
_LEAST_DEVIATION = 1e-6


def read_passages(
    passages: Sequence[Passage], encoder: Encoder, window: Window, engine: Engine, plain: PlainEngine
) -> list[Reading]:
    pairs = encoder.encode_pairs([(Rendered(passage.context, templated=False), passage.text) for passage in passages])
    tasks = {index: ScoreTask(*pair) for index, pair in enumerate(pairs) if len(pair[1]) <= window.room(len(pair[0]))}
    raw = {index: task for index, task in tasks.items() if not passages[index].standardised}
    # These need whole distributions, which the fast engine does not keep. They share no prefixes anyway.
    scaled = {index: task for index, task in tasks.items() if passages[index].standardised}
    likelihoods = engine.score(list(raw.values()))
    readings = dict(zip(raw, (likelihood.token_logprobs for likelihood in likelihoods), strict=True))
    readings.update(zip(scaled, _standardised(plain, list(scaled.values())), strict=True))
    return [readings.get(index, ()) for index in range(len(passages))]


@within_memory
@torch.inference_mode()
def _standardised(plain: PlainEngine, tasks: Sequence[ScoreTask]) -> list[Reading]:
    readings = []
    for task in tasks:
        logprobs = plain.logits(task).float().log_softmax(-1)
        chosen = logprobs.gather(1, torch.tensor(task.continuation, device=logprobs.device)[:, None])[:, 0]
        probabilities = logprobs.exp()
        # A token that the network rules out counts for nothing, and 0 × −inf is not a number.
        logprobs.masked_fill_(probabilities == 0, 0)
        mean = (probabilities * logprobs).sum(-1)
        deviation = (probabilities * (logprobs - mean[:, None]).square_()).sum(-1).sqrt()
        readings.append(tuple(finite((chosen - mean) / deviation.clamp(min=_LEAST_DEVIATION)).tolist()))
    return readings
