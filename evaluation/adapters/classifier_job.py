"""What passes between a scorer and the subprocess that runs its classifier."""

from pydantic import BaseModel

from evaluation.adapters.checkpoints import Checkpoint

# The exit status for a classifier that cannot be run. Any other failure is a crash.
REFUSED = 3


class Job(BaseModel):
    """What the subprocess reads. It prints the logits of each input."""

    checkpoint: Checkpoint
    inputs: list[tuple[str, ...]]
    device: str | None = None
