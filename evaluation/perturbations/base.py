"""A perturbation: a change to a question or to its prompt that should not change the answer."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from evaluation.data import PinnedSource
from evaluation.formats.suite import Suite
from evaluation.hashing import seeded
from evaluation.instances import CopyKind, Instance, Item, Leeway, Subset


@dataclass(frozen=True)
class Perturbation:
    name: str
    kind: CopyKind
    description: str
    rewrite: Callable[[Instance, random.Random], Instance] = lambda instance, rng: instance
    # The leeway that a scenario must give for this to keep its answers right.
    needs: Leeway = "prose"
    # Its word lists, which are read on first use.
    sources: tuple[PinnedSource, ...] = field(default=(), hash=False)

    def apply(self, instance: Instance, seed: int) -> Instance | None:
        """The perturbed instance, or None where there is nothing to change."""
        # The people in an image or a sound stay who they are, and a transcript's gold stays what is said.
        if self.needs == "people" and (instance.media or instance.keeps_people):
            return None
        if self.needs == "prose" and instance.media and not instance.text:
            return None
        copy = self.rewrite(instance, seeded(self.name, seed, instance.id))
        return None if copy == instance else copy

    def prepare(self, original: Item, subset: Subset, suite: Suite) -> Item | None:
        instance = self.apply(original.instance, suite.seed)
        return replace(original, instance=instance) if instance else None
