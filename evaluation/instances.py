"""What a scenario yields."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Instance:
    """One question.

    The model reads `text` and then continues `cue`. A choice question has `options`, and `gold`
    indexes the right one; an open question has `references`, any of which is right.
    """

    id: str
    text: str = ""
    cue: str = "Answer:"
    options: tuple[str, ...] = ()
    gold: int | None = None
    references: tuple[str, ...] = ()
    # Instances that are not independent, such as questions on one passage, share a cluster.
    cluster: str = ""
    # Words that the answer depends on, which noise must leave alone.
    key_words: tuple[str, ...] = ()

    @property
    def cluster_id(self) -> str:
        return self.cluster or self.id

    @property
    def gold_texts(self) -> tuple[str, ...]:
        return self.references if self.gold is None else (self.options[self.gold],)


@dataclass(frozen=True, kw_only=True)
class Subset:
    """Instances with one instruction and one pool of examples, such as a subject of an exam."""

    name: str
    instruction: str
    instances: Sequence[Instance]
    example_pool: Sequence[Instance] = ()
