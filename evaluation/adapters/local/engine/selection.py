"""Give a network the fast engine only where it is known to be right."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch

from evaluation.adapters.base import Likelihood
from evaluation.adapters.local.encoding import Encoder, Rendered
from evaluation.adapters.local.engine.attention import Layer, current_attend, tree_attention
from evaluation.adapters.local.engine.fast import Budget, FastEngine
from evaluation.adapters.local.engine.plain import PlainEngine
from evaluation.adapters.local.engine.tasks import Engine, GenerateTask, ScoreTask, Written
from evaluation.errors import first_line

# The largest difference from the plain path, in log-probability a token. Half precision differs
# this much between two batch shapes of the plain path itself; a wrong mask differs by whole units.
TOLERANCE = {torch.float32: 1e-3, torch.float16: 0.1, torch.bfloat16: 0.5}
_PROBE_STEM = "The ferry leaves the harbour at six, and"
_PROBE_ENDINGS = (" the bus meets it.", " the crew is ready.", " nobody is late for it.")
# So small that the short probe crosses passes and blocks, as real work does.
_PROBE_BUDGET = {"pass_tokens": 12, "block_tokens": 5, "logit_rows": 8}

Task = TypeVar("Task", ScoreTask, GenerateTask)
Result = TypeVar("Result")


class SplitEngine:
    """Sends sequences longer than `limit` to the plain engine."""

    def __init__(self, fast: FastEngine, plain: PlainEngine, limit: int) -> None:
        self.name = fast.name
        self.fast, self.plain, self.limit = fast, plain, limit

    def score(self, tasks: Sequence[ScoreTask]) -> list[Likelihood]:
        return self._split(tasks, self.fast.score, self.plain.score)

    def generate(self, tasks: Sequence[GenerateTask]) -> list[Written]:
        return self._split(tasks, self.fast.generate, self.plain.generate)

    def _split(
        self,
        tasks: Sequence[Task],
        fast: Callable[[Sequence[Task]], list[Result]],
        plain: Callable[[Sequence[Task]], list[Result]],
    ) -> list[Result]:
        short = iter(fast([task for task in tasks if task.length <= self.limit]))
        long = iter(plain([task for task in tasks if task.length > self.limit]))
        return [next(short if task.length <= self.limit else long) for task in tasks]


def select_engine(network: Any, encoder: Encoder, *, plain: bool) -> tuple[Engine, str | None]:
    """The engine, and a note on why any work takes the plain path."""
    reference = PlainEngine(network)
    if plain:
        return reference, "The plain path was asked for."
    if obstacle := _obstacle(network):
        return reference, f"The fast path does not suit this model: {obstacle}."
    fast = FastEngine(network, Budget())
    try:
        difference = disagreement(fast, reference, encoder)
        limit = _length_limit(network)
    except Exception as error:
        return reference, f"The fast path failed on this model: {first_line(error)}."
    if difference > TOLERANCE[network.dtype]:
        return reference, f"The fast path differed from the plain path by {difference:.2g} a token."
    if limit:
        return SplitEngine(fast, reference, limit), f"Inputs of over {limit} tokens take the plain path."
    return fast, None


def disagreement(fast: FastEngine, reference: PlainEngine, encoder: Encoder) -> float:
    """The largest difference in a token's log-probability, over scoring and generation."""
    probe = FastEngine(fast.network, replace(fast.budget, **_PROBE_BUDGET))
    stem = Rendered(_PROBE_STEM, templated=False)
    tasks = [ScoreTask(*pair) for pair in encoder.encode_pairs([(stem, ending) for ending in _PROBE_ENDINGS])]
    scored = probe.score(tasks)
    written = probe.generate(
        [
            GenerateTask(task.context + task.continuation, 2 + row, lambda _: False)
            for row, task in enumerate(tasks)
        ]
    )
    # One plain pass checks both, and scoring the written tokens does not trip over a near tie.
    expected = reference.score(
        [
            ScoreTask(task.context, task.continuation + reply.tokens)
            for task, reply in zip(tasks, written, strict=True)
        ]
    )
    return max(
        abs(found - wanted)
        for score, reply, plain in zip(scored, written, expected, strict=True)
        for found, wanted in zip([*score.token_logprobs, *reply.logprobs], plain.token_logprobs, strict=True)
    )


def _obstacle(network: Any) -> str | None:
    kinds = set(getattr(network.config.get_text_config(), "layer_types", None) or ())
    if getattr(network, "_is_stateful", False) or kinds - {
        "full_attention",
        "sliding_attention",
        "chunked_attention",
    }:
        return "it has recurrent or other layers in which a mask cannot keep prompts apart"
    if not network.is_backend_compatible():
        return "its attention cannot be replaced"
    if not {"position_ids", "logits_to_keep"} <= set(inspect.signature(network.forward).parameters):
        return "it does not take positions or a choice of logits"
    return None


def _length_limit(network: Any) -> int | None:
    """The length beyond which the network does something that a short probe cannot see."""
    config = network.config.get_text_config()
    limits = [getattr(config, "attention_chunk_size", None)]
    # With these rotary scalings, the longest sequence in a pass sets the frequencies for all.
    rope = getattr(config, "rope_parameters", None) or {}
    for parameters in (rope, *(value for value in rope.values() if isinstance(value, dict))):
        if parameters.get("rope_type") in ("longrope", "dynamic"):
            limits.append(
                parameters.get("original_max_position_embeddings") or config.max_position_embeddings
            )
    # Some networks put their window only into the mask, and never tell their attention of it.
    kinds = getattr(config, "layer_types", None)
    window = getattr(config, "sliding_window", None)
    if (
        window
        and (not kinds or "sliding_attention" in kinds)
        and not any(one.window for one in _layers(network))
    ):
        limits.append(window)
    return min(filter(None, limits), default=None)


@torch.inference_mode()
def _layers(network: Any) -> list[Layer]:
    layers = []

    def note(layer: Layer, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        layers.append(layer)
        return query.new_zeros(1, len(query), value.shape[-1])

    previous = current_attend.set(note)
    with tree_attention(network):
        network(input_ids=torch.zeros(1, 1, dtype=torch.long, device=network.device), use_cache=False)
    current_attend.reset(previous)
    return layers
