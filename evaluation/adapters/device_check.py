"""Check a device in a subprocess that is confined as an evaluator is."""

import subprocess

from pydantic import BaseModel, ValidationError

from evaluation.adapters import confinement
from evaluation.errors import ModelError

TIMEOUT_SECONDS = 600


class Comparison(BaseModel):
    what: str
    # This is the largest difference in a token's log-probability.
    difference: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance


class DeviceReport(BaseModel):
    device_class: str
    name: str
    dtype: str
    comparisons: list[Comparison]
    fast_tokens_per_second: float
    plain_tokens_per_second: float
    operations_per_second: float
    # A model's weights may take this much of the GPUs that it would be spread over. It is None on a CPU.
    memory_bytes: int | None = None

    def require_agreement(self) -> None:
        for comparison in self.comparisons:
            if not comparison.agrees:
                raise ModelError(
                    f"{self.name} cannot be trusted: {comparison.what} differs by {comparison.difference:.2g} "
                    f"a token, and {comparison.tolerance:g} is allowed. Check its driver, or choose another device."
                )


def check_device(device: str | None, *, sandbox: bool) -> DeviceReport:
    command = confinement.python_command("-m", "evaluation.adapters.local.device_check", device or "")
    try:
        done = confinement.run(command, sandbox=sandbox, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise ModelError(f"The device check did not finish in {TIMEOUT_SECONDS} seconds.") from error
    try:
        return DeviceReport.model_validate_json(done.stdout.strip().rpartition("\n")[2])
    except ValidationError as error:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise ModelError(f"The device check failed: {cause}") from error
