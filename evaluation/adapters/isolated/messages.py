"""What passes between a worker and its evaluator, as one JSON value a line."""

from pydantic import BaseModel, TypeAdapter

from evaluation.adapters.base import Request
from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.options import LoadOptions
from evaluation.formats.schema import Setup, Turn


class Load(BaseModel):
    """The first message. Every later one is a list of requests."""

    checkpoint: Checkpoint
    options: LoadOptions


REQUESTS = TypeAdapter(list[Request])


class Reply(BaseModel):
    setup: Setup | None = None
    turns: list[Turn] = []
    # Why the model cannot be run. A crash sends nothing.
    refusal: str | None = None
