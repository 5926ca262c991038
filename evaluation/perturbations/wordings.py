"""The same question under another instruction, or with other examples."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from evaluation.formats.suite import Suite
from evaluation.hashing import seeded
from evaluation.instances import Instance, Item, Subset, Wordings
from evaluation.perturbations.base import Perturbation
from evaluation.perturbations.order import third_order
from evaluation.prompts import sample_examples

# For a scenario that has none of its own.
FEW_SHOTS = 4
Arrange = Callable[[Sequence[Instance], random.Random], Sequence[Instance]]


@dataclass(frozen=True, kw_only=True)
class Wording(Perturbation):
    # An empty one keeps the scenario's own.
    instruction: Callable[[Wordings], str]
    arrange: Arrange

    def prepare(self, original: Item, subset: Subset, suite: Suite) -> Item | None:
        examples = original.examples or sample_examples(subset.example_pool, FEW_SHOTS)
        instruction = self.instruction(original.wordings).replace("{topic}", subset.name.replace("_", " "))
        copy = replace(
            original,
            instruction=instruction or original.instruction,
            # One order for the whole subset, since it is the prompt that is on trial.
            examples=tuple(self.arrange(examples, seeded(self.name, suite.seed, subset.name))),
        )
        return None if copy == original else copy


_INSTRUCTIONS: dict[str, tuple[str, Callable[[Wordings], str]]] = {
    "": ("The scenario's own instruction", lambda wordings: ""),
    "task_1_": ("A model-written instruction that states the task", lambda wordings: wordings.as_task[0]),
    "task_2_": ("Another that states the task", lambda wordings: wordings.as_task[1]),
    "role_1_": ("A model-written instruction that gives a role", lambda wordings: wordings.as_role[0]),
    "role_2_": ("Another that gives a role", lambda wordings: wordings.as_role[1]),
}
_SHOTS: dict[str, tuple[str, Arrange]] = {
    "zero_shot": ("no examples", lambda examples, rng: ()),
    "few_shot": ("a few examples", lambda examples, rng: examples),
}
_ORDERS: dict[str, tuple[str, Arrange]] = {
    "examples_reversed": ("its examples from last to first", lambda examples, rng: examples[::-1]),
    "examples_shuffled": ("its examples in a third order", third_order),
}
WORDINGS = [
    Wording(prefix + name, "wording", f"{said}, with {shown}.", needs="wording", instruction=pick, arrange=arrange)
    for prefix, (said, pick) in _INSTRUCTIONS.items()
    for name, (shown, arrange) in (_SHOTS if prefix else _SHOTS | _ORDERS).items()
]
