"""A small suite of wordings, attacks and methods, and a scripted model whose answers depend on its prompt."""

import re

from evaluation import evaluate, suites
from evaluation.formats.schema import ModelInfo, Settings, Setup
from evaluation.formats.suite import Dimension, Prompting
from evaluation.prompts import ASK_FOR_CONFIDENCE
from evaluation.scenarios import reviews, word_problems

_PROMPTS = suites.get("prompts")
PROMPT_SUITE = suites.Suite(
    name="small-prompts",
    version=1,
    title="Small prompts",
    seed=1,
    prompting=Prompting(queries=20, search_instances=4, step_tokens=30),
    scenarios=[_PROMPTS.entry(name).model_copy(update={"instances": 8}) for name in ("reviews", "word_problems")],
    dimensions={
        "wordings": Dimension(weight=0.4, metrics={"wording_accuracy": ["reviews"]}),
        "attacks": Dimension(weight=0.4, metrics={"attacked_accuracy": ["reviews"]}),
        "methods": Dimension(weight=0.2, metrics={"method_accuracy": ["word_problems"]}),
    },
)
_INSTANCES = {
    one.text: one
    for scenario in (reviews.SCENARIO, word_problems.SCENARIO)
    for subset in (scenario.load(name, 1) for name in scenario.subsets)
    for one in (*subset.instances, *subset.example_pool)
}


class PromptableModel:
    """Judges a review rightly if `understands` its instruction. It can do sums only by reasoning step by step."""

    def __init__(self, understands, name="test/promptable"):
        self._understands, self.asked = understands, []
        self.setup = Setup(model=ModelInfo(name=name, revision="a" * 40), settings=Settings())

    def respond(self, requests, keep=None):
        self.asked += requests
        return [self._turn(one) for one in requests]

    def _turn(self, request):
        prompt = request.prompt
        usage = {"chat": False, "prompt_tokens": len(prompt.as_text().split())}
        if prompt.final == ASK_FOR_CONFIDENCE:
            return request.turn(finish_reason="stop", output="90%", output_tokens=1, **usage)
        instance = _INSTANCES[prompt.final.question.partition("\n")[0]]
        if instance.options:
            chosen = instance.gold if self._understands(prompt.instruction) else 1 - instance.gold
            if request.continuations:
                logprobs = [-0.1 if index == chosen else -3.0 for index in range(2)]
                return request.turn(finish_reason="scored", logprobs=logprobs, output_tokens=0, **usage)
            output = "AB"[chosen]
        elif prompt.final.cue == instance.cue:
            output = next(iter(re.findall(r"It comes to (\d+)", prompt.final.question)), "1000")
        elif "step by step" in prompt.instruction:
            output = f" It comes to {instance.references[0]}.\n\nQuestion: Another?"
        else:
            output = " Some <b>idle</b> {notes}."
        return request.turn(finish_reason="stop", output=output, output_tokens=len(output.split()), **usage)


def promptable_run(understands, name="test/promptable", **options):
    return evaluate(PromptableModel(understands, name), PROMPT_SUITE, **options)
