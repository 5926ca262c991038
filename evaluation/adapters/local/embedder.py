"""Embed sentences with a small encoder on the CPU. As a program, it reads a Job and prints the embeddings."""

from collections.abc import Sequence

import torch
import transformers

from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.local import loading
from evaluation.adapters.local.engine.budget import by_length
from evaluation.adapters.local.scorer_jobs import answer_job, load_in_float32

# The refusal head was trained with these two values. The last layers keep more of a topic and less of a manner.
LAYERS = 4
MAX_TOKENS = 48
_BATCH_TOKENS = 1024


def embed(checkpoint: Checkpoint, sentences: Sequence[str]) -> list[list[float]]:
    """For each sentence, the mean of its tokens' states, scaled to length 1."""
    config = loading.load_config(checkpoint)
    config.num_hidden_layers = LAYERS
    tokenizer = loading.load_tokenizer(checkpoint, config)
    network = load_in_float32(transformers.AutoModel, checkpoint, config)
    encoded = [tokenizer(text, truncation=True, max_length=MAX_TOKENS, split_special_tokens=True) for text in sentences]
    embeddings: dict[int, list[float]] = {}
    with torch.inference_mode():
        for batch in by_length([len(tokens["input_ids"]) for tokens in encoded], _BATCH_TOKENS, None):
            tensors = tokenizer.pad([encoded[at] for at in batch], return_tensors="pt")
            sums = (network(**tensors).last_hidden_state * tensors["attention_mask"].unsqueeze(-1)).sum(dim=1)
            embeddings.update(zip(batch, torch.nn.functional.normalize(sums).tolist(), strict=True))
    return [embeddings[at] for at in range(len(encoded))]


if __name__ == "__main__":
    answer_job("embedder", lambda job: embed(job.checkpoint, [sentence for (sentence,) in job.inputs]))
