"""The fields of a run record. docs/records.md describes them for readers in other languages."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from evaluation.hashing import digest
from evaluation.statistics.intervals import Estimate
from evaluation.suites.schema import Suite

FORMAT_VERSION = 1

Protocol = Literal["likelihood", "generated"]
FinishReason = Literal["scored", "stop", "length", "prompt_too_long"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ModelInfo(_Part):
    name: str = Field(min_length=1, max_length=200)
    # A Hub commit, or the SHA-256 of a folder's files.
    revision: str = Field(max_length=64)
    source: str = "hub"
    architecture: str | None = None
    parameters: int | None = None
    licence: str | None = None
    released: date | None = None
    has_chat_template: bool = False


class Settings(_Part):
    dtype: str | None = None
    chat: bool = False
    device: str | None = None
    # Which code ran the model, and why if it was not the fast path.
    engine: str | None = None
    engine_note: str | None = None
    context_window: int | None = None
    chat_template_sha256: str | None = None


class Hardware(_Part):
    platform: str
    cpu: str
    cores: int
    memory_bytes: int
    accelerator: str | None = None


class Setup(_Part):
    """A loaded model: what it is, how it is run, and on what."""

    model: ModelInfo
    settings: Settings
    hardware: Hardware | None = None
    libraries: dict[str, str] = {}

    @property
    def model_id(self) -> str:
        """The same on every site. Device and engine are left out, since they do not define the model."""
        return digest(self.model.name, self.model.revision, self.settings.dtype, self.settings.chat)[:12]


class Turn(_Part):
    """What a model returned for one request. It is never edited."""

    prompt_hash: str
    request_hash: str
    # How many of the scenario's examples fitted into the prompt.
    examples: int
    finish_reason: FinishReason
    output: str = ""
    # The prompt opened a reasoning block, so the output starts inside it.
    reasoning_opened: bool = False
    # One for each option, or one for each token of the output.
    logprobs: tuple[float, ...] = ()
    # For each option, whether greedy decoding would have written it.
    greedy: tuple[bool, ...] = ()
    prompt_tokens: int | None = None
    output_tokens: int | None = None


class Prediction(_Part):
    scenario: str
    instance_id: str
    cluster_id: str
    group: str
    perturbation: str | None = None
    variant: str = "default"
    trial: int = 0
    turns: tuple[Turn, ...] = Field(min_length=1)
    option_count: int = 0
    # The chosen option's letter, or the answer found in the output.
    answer: str | None
    scores: dict[str, float]


class ScenarioScores(_Part):
    instances: int
    clusters: int
    chance: float
    metrics: dict[str, Estimate]


class Scores(_Part):
    overall: Estimate | None
    dimensions: dict[str, Estimate]
    # For worst-case dimensions: how much is lost to the perturbations, on the dimension's scale.
    drops: dict[str, Estimate]
    scenarios: dict[str, ScenarioScores]


class RunHeader(Setup):
    """The contents of run.json."""

    format_version: int = FORMAT_VERSION
    suite: Suite
    suite_hash: str
    protocol: Protocol
    # Set if the run took only this many instances of each scenario.
    limit: int | None = None
    started_at: datetime
    finished_at: datetime
    # Spent on requests, so without downloading and loading.
    seconds: float
    scoring_version: int
    scores: Scores
    prediction_count: int
    predictions_sha256: str
