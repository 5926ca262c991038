"""Embed sentences with the pinned encoder, in a subprocess that sees no secrets."""

from collections.abc import Iterable

import numpy as np

from evaluation.adapters import checkpoints
from evaluation.adapters.classifier_job import Job
from evaluation.adapters.hub import HubModel
from evaluation.formats.schema import ModelInfo
from evaluation.scorers.classifier import run_job
from evaluation.statistics.resampling import Floats

# With its commit and its files named here, a copy in the cache is used without asking the Hub.
ENCODER = HubModel(
    ModelInfo(name="sentence-transformers/all-MiniLM-L6-v2", revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    files={
        "config.json": 612,
        "model.safetensors": 90_868_376,
        "tokenizer.json": 466_247,
        "tokenizer_config.json": 350,
    },
)


def embed(sentences: Iterable[str]) -> dict[str, Floats]:
    distinct = sorted(set(sentences))
    job = Job(checkpoint=checkpoints.download(ENCODER), inputs=[(sentence,) for sentence in distinct])
    return dict(zip(distinct, np.array(run_job(job, "embedder")), strict=True))


def require_embedder() -> None:
    """Download the encoder and try it, so that a long run does not fail at its end."""
    embed(["This is a trial."])
