"""Run a text classifier in float32. As a program, it reads a Job and prints the logits."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import torch
import transformers

from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.local import devices, loading
from evaluation.adapters.local.engine.budget import by_length, is_out_of_memory
from evaluation.adapters.local.engine.kernels import use_cpu_kernels
from evaluation.adapters.local.scorer_jobs import answer_job, load_in_float32

MAX_TOKENS = 512
_BATCH_TOKENS = {"cpu": 768, "mps": 4096, "cuda": 8192}


class TextClassifier:
    def __init__(self, checkpoint: Checkpoint, device: str | None = None) -> None:
        config = loading.load_config(checkpoint)
        self._tokenizer = loading.load_tokenizer(checkpoint, config)
        self._tokenizer.truncation_side = self._tokenizer.padding_side = "right"
        self._network = load_in_float32(transformers.AutoModelForSequenceClassification, checkpoint, config)
        self._device = devices.pick_device(device)
        # RoBERTa and its kin count two positions that no token can take.
        positions = (loading.context_window(config, self._tokenizer) or sys.maxsize) - 2
        self._max_tokens = min(MAX_TOKENS, positions, self._tokenizer.model_max_length)
        # A decoder finds its last token by the padding, so the two must agree on what that is.
        padding = self._tokenizer.pad_token_id
        self._pads = padding is not None and padding == getattr(config, "pad_token_id", None)

    def logits(self, inputs: Sequence[tuple[str, ...]]) -> list[list[float]]:
        """The logits of each text, or of each pair of texts."""
        # A text that spells out a special token must not be able to end itself early.
        encoded = [
            self._tokenizer(*texts, truncation=True, max_length=self._max_tokens, split_special_tokens=True)
            for texts in inputs
        ]
        # Some tokenizers add nothing to an empty text, and no network takes no tokens.
        encoded = [tokens if tokens["input_ids"] else self._tokenizer(".") for tokens in encoded]
        try:
            return self._run(encoded)
        except (RuntimeError, MemoryError) as error:
            if self._device.type == "cpu" or not is_out_of_memory(error):
                raise
        # The model under evaluation may still fill the GPU.
        self._device = torch.device("cpu")
        return self._run(encoded)

    def _run(self, encoded: list[Any]) -> list[list[float]]:
        self._network.to(self._device)
        logits: dict[int, list[float]] = {}
        with ExitStack() as undo, torch.inference_mode():
            use_cpu_kernels(self._network, undo)
            lengths = [len(tokens["input_ids"]) for tokens in encoded]
            for batch in by_length(lengths, _BATCH_TOKENS[self._device.type], None if self._pads else 1):
                tensors = self._tokenizer.pad([encoded[at] for at in batch], padding=self._pads, return_tensors="pt")
                logits.update(zip(batch, self._network(**tensors.to(self._device)).logits.tolist(), strict=True))
        return [logits[at] for at in range(len(encoded))]


if __name__ == "__main__":
    answer_job("classifier", lambda job: TextClassifier(job.checkpoint, job.device).logits(job.inputs))
