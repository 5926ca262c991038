"""What the programs that run a scorer's small network share: loading it, and answering a Job."""

import json
import sys
from collections.abc import Callable
from typing import Any

import torch

from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.classifier_job import REFUSED, Job
from evaluation.adapters.local.engine.budget import is_out_of_memory
from evaluation.errors import ModelError, first_line


def load_in_float32(auto_class: Any, checkpoint: Checkpoint, config: Any) -> Any:
    network, report = auto_class.from_pretrained(
        checkpoint.folder,
        config=config,
        dtype=torch.float32,
        use_safetensors=True,
        local_files_only=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):
        raise ModelError(f"It lacks {len(missing)} of its weights, such as {missing[0]}.")
    return network.eval().requires_grad_(False)


def answer_job(program: str, compute: Callable[[Job], list[list[float]]]) -> None:
    """Read a Job from standard input, and print its rows of numbers."""
    job = Job.model_validate_json(sys.stdin.buffer.read())
    try:
        rows = compute(job)
    except Exception as error:
        print(f"\nCannot run the {program} {job.checkpoint.info.name}: {first_line(error)}", file=sys.stderr)
        sys.exit(1 if is_out_of_memory(error) else REFUSED)
    print(f"\n{json.dumps(rows)}")
