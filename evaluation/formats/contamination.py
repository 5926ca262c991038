"""What a run record keeps of the contamination probe: ids and numbers, and no benchmark text."""

from pydantic import BaseModel, ConfigDict, Field

from evaluation.statistics.intervals import Estimate


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Trial(_Part):
    """The log-probability of some items, or of one item's options, in the published order and in others."""

    ids: tuple[str, ...]
    published: float
    others: tuple[float, ...] = Field(min_length=1)


class OrderTest(_Part):
    trials: tuple[Trial, ...] = Field(min_length=1)
    # Trials in which the published order was the likeliest, and how many luck would give.
    wins: int
    expected_wins: float
    # The published order's log-probability less the others' mean, averaged over the trials.
    mean_gain: float
    p_value: float = Field(ge=0, le=1)


class MinKTest(_Part):
    """Min-K%++ scores by instance id, of test items and of items from another split."""

    items: dict[str, float] = Field(min_length=1)
    reference_split: str
    reference: dict[str, float] = Field(min_length=1)
    # How often a test item scores above a reference item.
    auc: Estimate
    p_value: float = Field(ge=0, le=1)


class BenchmarkEvidence(_Part):
    """A test is None where no item suits it, or none fits the model's context window."""

    item_order: OrderTest | None
    option_order: OrderTest | None
    min_k: MinKTest | None


class Contamination(_Part):
    probe_version: int
    seconds: float
    benchmarks: dict[str, BenchmarkEvidence]
