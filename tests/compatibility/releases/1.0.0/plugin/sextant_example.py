"""One plugin of each kind. docs/extending.md walks through them."""

import random
import string
from collections.abc import Sequence
from dataclasses import replace

from evaluation.adapters.base import Generation, Keep, Request
from evaluation.answers import first_word
from evaluation.formats.schema import ModelInfo, Settings, Setup, Turn
from evaluation.grading import matching
from evaluation.hashing import seeded
from evaluation.instances import Instance, Subset
from evaluation.metrics import Metric
from evaluation.perturbations import Perturbation
from evaluation.scenarios.base import LANGUAGE, Scenario


def load(subset: str, seed: int) -> Subset:
    rng = seeded("backwards", seed)
    words = ["".join(rng.sample(string.ascii_lowercase, 4)) for _ in range(103)]
    instances = [Instance(id=str(n), text=f"Word: {word}", references=(word[::-1],)) for n, word in enumerate(words)]
    return Subset(
        name=subset, instruction="Write each word backwards.", instances=instances[3:], example_pool=instances[:3]
    )


BACKWARDS = Scenario(
    name="backwards",
    title="Backwards",
    description="Write four random letters in the opposite order.",
    category=LANGUAGE,
    method="open",
    chance=0.0,
    load=load,
    shots=3,
    leeway=("prose",),
    grade=matching("quasi_exact_match", "letters_in_place", extract=first_word),
)


def letters_in_place(prediction: str, references: Sequence[str]) -> float:
    return max(sum(map(str.__eq__, prediction.lower(), reference)) / len(reference) for reference in references)


LETTERS_IN_PLACE = Metric(
    name="letters_in_place",
    function=letters_in_place,
    title="Letters in place",
    description="The share of the answer's letters that stand where they should.",
)


def shout(instance: Instance, rng: random.Random) -> Instance:
    return replace(instance, text=instance.text.upper())


SHOUTING = Perturbation("shouting", "robustness", "The question in capitals.", shout, needs="prose")


class Mirror:
    """A model that replies with the question's last word, backwards. It is named `mirror:ANYTHING`."""

    def __init__(self, name: str) -> None:
        info = ModelInfo(name=f"mirror:{name}", revision="1", source="plugin")
        self.setup = Setup(model=info, settings=Settings(engine="mirror", logprobs=False))

    def respond(self, requests: Sequence[Request], keep: Keep | None = None) -> list[Turn]:
        return [self._turn(request) for request in requests]

    def _turn(self, request: Request) -> Turn:
        text = request.prompt.final.question.rpartition(" ")[2][::-1]
        reply = Generation(text=text, raw_text=text, finish_reason="stop")
        return request.written(reply, chat=False, examples=len(request.prompt.examples))
