"""What a scenario yields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Instance:
    """One question.

    The model reads `text` and then continues `cue`. A choice question has `options`, and `gold`
    indexes the right one; an open question has `references`, any of which is right, or else only
    `facts` for its scenario's grader.
    """

    id: str
    text: str = ""
    cue: str = "Answer:"
    options: tuple[str, ...] = ()
    gold: int | None = None
    references: tuple[str, ...] = ()
    # A whole reply that earns full marks, where the first reference is not one: a worked solution, say.
    solution: str = ""
    # What a grader or a perturbation needs to know, as JSON values. The model never sees it.
    facts: Mapping[str, Any] = field(default_factory=dict, hash=False)

    # For a conversation: its system message, and the user's and the assistant's words in each earlier turn.
    system: str = ""
    history: tuple[tuple[str, str], ...] = ()

    # Instances that are not independent, such as questions on one passage, share a cluster.
    cluster: str = ""
    # The sub-group that it is reported under, if that is not its subset.
    group: str = ""
    # Strata are sampled evenly and weigh the same, so that always giving the commonest label gains nothing.
    stratum: str = ""
    # If it is neither one in so many options nor the scenario's.
    chance: float | None = None
    # Words that the answer depends on, which noise must leave alone.
    key_words: tuple[str, ...] = ()

    @property
    def cluster_id(self) -> str:
        return self.cluster or self.id

    @property
    def gold_texts(self) -> tuple[str, ...]:
        return self.references if self.gold is None else (self.options[self.gold],)

    @property
    def model_answer(self) -> str:
        """Empty where no reply is known to be right."""
        return self.solution or next(iter(self.gold_texts), "")


@dataclass(frozen=True, kw_only=True)
class Subset:
    """Instances with one instruction and one pool of examples, such as a subject of an exam."""

    name: str
    instruction: str
    instances: Sequence[Instance]
    example_pool: Sequence[Instance] = ()
