"""One plugin of each kind. docs/extending.md walks through them."""

import random
import string
from collections.abc import Sequence
from dataclasses import replace

from evaluation.adapters import Backend, ModelSpec, Needs
from evaluation.adapters.base import Generation, Keep, Request
from evaluation.answers import first_word
from evaluation.formats.schema import ModelInfo, Settings, Setup, Turn
from evaluation.grading import Verdict, matching
from evaluation.hashing import seeded
from evaluation.instances import Instance, Item, Subset
from evaluation.metrics import Metric
from evaluation.perturbations import Perturbation
from evaluation.prompts import Exchange
from evaluation.scenarios.base import LANGUAGE, Scenario
from evaluation.scorers import Marking, Scorer, Transcript
from evaluation.solvers import Solver, Solving, answer_request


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


def look_again(item: Item) -> Solving:
    """Ask for a draft, and then for the answer with that draft in view."""
    request = answer_request(item)
    [draft] = yield [replace(request, purpose="draft")]
    asked = request.prompt
    history = (*asked.history, replace(asked.final, answer=first_word(draft.output) or ""))
    again = Exchange(f"Check that, and answer again. {asked.final.question}", asked.final.cue)
    yield [replace(request, prompt=replace(asked, history=history, final=again))]


SECOND_LOOK = Solver("second_look", "It checks a draft before it answers.", look_again, inert=True)


def mark_firmness(transcripts: Sequence[Transcript], marking: Marking) -> list[Verdict]:
    """A scorer sees every turn. This one halves the score of an answer that differs from its draft."""
    verdicts = []
    for transcript in transcripts:
        verdict = marking.grade(transcript.item.instance, transcript.reply)
        draft = transcript.prediction.turn_for("draft")
        if draft and first_word(draft.output) != verdict.answer:
            verdict = replace(verdict, credit=verdict.credit / 2, explanation="It changed its mind.")
        verdicts.append(verdict)
    return verdicts


FIRMNESS = Scorer("firmness", mark_firmness)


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


class MirrorBackend(Backend):
    def needs(self, spec: ModelSpec, device: str = "cpu") -> Needs:
        return Needs(is_remote=False)

    def open(self, spec: ModelSpec) -> Mirror:
        return Mirror(spec.model)
