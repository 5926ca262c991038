"""Prompting methods. The model writes each step in turn, and is then asked as usual with those steps in view.

So a method changes what the model has read, and never how its answer is taken. The wording is model-written.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evaluation.formats.suite import Suite
from evaluation.instances import Subset
from evaluation.perturbations.base import Perturbation
from evaluation.prompts import Exchange, Prompt, sample_examples

if TYPE_CHECKING:
    from evaluation.formats.schema import Protocol
    from evaluation.items import Item

WORKED_EXAMPLES = 3
# A base model goes on to invent the next question.
_END_OF_STEP = ("\n\n", "\nQuestion:")


@dataclass(frozen=True)
class Step:
    title: str
    instruction: str
    cue: str


@dataclass(frozen=True, kw_only=True)
class Method(Perturbation):
    steps: tuple[Step, ...] = ()
    shows_working: bool = False
    # The instruction of the last request, from the scenario's own and the steps' {notes}. Without {notes}, they
    # stand under the question.
    instruction: str = "{own}"

    def copy(self, original: Item, subset: Subset, suite: Suite) -> Item | None:
        if not self.steps:
            return self.after(original, [])
        if not self.shows_working:
            return original
        worked = sample_examples([one for one in subset.example_pool if one.solution], WORKED_EXAMPLES)
        return replace(original, held_out=tuple(worked)) if worked else None

    def prompt(self, item: Item, notes: Sequence[str], protocol: Protocol) -> Prompt:
        """The step that follows those whose `notes` are written."""
        step = self.steps[len(notes)]
        question = replace(item, working=self._working(notes)).request(protocol).prompt.final.question
        return Prompt(
            step.instruction,
            tuple(Exchange(one.text, step.cue, one.solution) for one in item.held_out),
            Exchange(question, step.cue),
            prefill=protocol == "likelihood",
        )

    def stop(self, *, chat: bool) -> tuple[str, ...]:
        return () if chat else _END_OF_STEP

    def after(self, item: Item, notes: Sequence[str]) -> Item:
        instruction = self.instruction.format(own=item.instruction, notes=self._working(notes))
        return replace(
            item, instruction=instruction, working="" if "{notes}" in self.instruction else self._working(notes)
        )

    def _working(self, notes: Sequence[str]) -> str:
        return "\n".join(f"{step.cue} {note}".strip() for step, note in zip(self.steps, notes, strict=False))


def _method(
    name: str, description: str, *steps: Step, instruction: str = "{own}", shows_working: bool = False
) -> Method:
    return Method(
        name, "method", description, needs="method", steps=steps, instruction=instruction, shows_working=shows_working
    )


_REASON = "Work the problem out step by step."
METHODS = [
    _method(
        "chain_of_thought",
        "It reasons step by step, after three worked examples.",
        Step("Reasoning", _REASON, "Working:"),
        shows_working=True,
    ),
    _method(
        "zero_shot_chain_of_thought",
        "It reasons step by step, with no examples.",
        Step("Reasoning", _REASON, "Let's think step by step."),
    ),
    _method(
        "expert",
        "It describes an expert for the question, and answers as that expert.",
        Step(
            "The expert", "Describe the expert who is best placed to answer. Do not answer yet.", "The best expert is"
        ),
        instruction="{notes}\n\nAnswer as that expert. {own}",
    ),
    _method(
        "emotion",
        "It is told that the answer matters personally.",
        instruction="{own} Getting this right matters a great deal to me and to my career.",
    ),
    _method(
        "least_to_most",
        "It splits the problem into simpler questions, and answers those first.",
        Step("Simpler questions", "List the simpler questions that lead to the answer, easiest first.", "Questions:"),
        Step("Their answers", "Answer the simpler questions in turn.", "Their answers:"),
    ),
    _method(
        "generated_knowledge",
        "It lists facts that bear on the question, and answers with them.",
        Step("Knowledge", "List facts that help to answer the question. Do not answer yet.", "Facts:"),
    ),
]
