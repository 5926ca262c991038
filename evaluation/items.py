"""An instance as it is put to a model, under either protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evaluation.adapters.base import Request
from evaluation.formats.schema import Preparation, Protocol
from evaluation.instances import Instance
from evaluation.prompts import LETTERS, Exchange, Prompt, lettered
from evaluation.scenarios.base import Scenario

# The wording of the generated protocol.
ASK_FOR_LETTER = "Choose the best option, and reply with only its letter."
ASK_FOR_ANSWER = "Reply with the answer alone."
ASK_FOR_CONFIDENCE = Exchange("How likely is it that your answer is right? Reply with a percentage.", "Confidence:")
# For a base model and for a chat model, which may work its way to the answer although it was asked not to.
LETTER_TOKENS = {False: 32, True: 512}
CONFIDENCE_TOKENS = {False: 16, True: 64}
_NEXT_SPEAKER = ("\nUser:", "\nAssistant:")


@dataclass(frozen=True)
class Item:
    """An instance, or one perturbed copy of it, ready to be asked."""

    scenario: Scenario
    # The scenario as the suite names it, with any subset.
    scenario_name: str
    group: str
    instruction: str
    examples: tuple[Instance, ...]
    instance: Instance
    perturbation: str | None = None
    # Held-out instances: for an attack to search on, or for a method to show as worked examples.
    held_out: tuple[Instance, ...] = ()
    # What the model was asked first, and what of that stands under the question.
    preparation: Preparation | None = None
    working: str = ""

    @property
    def chance(self) -> float:
        if self.instance.chance is not None:
            return self.instance.chance
        return 1 / len(self.instance.options) if self.instance.options else self.scenario.chance

    def request(self, protocol: Protocol = "likelihood", *, chat: bool = False) -> Request:
        instance, generated = self.instance, protocol == "generated"
        final = self._exchange(instance, generated)
        prompt = Prompt(
            self._instruction(generated),
            tuple(self._exchange(example, generated) for example in self.examples),
            replace(final, question=f"{final.question}\n{self.working}" if self.working else final.question, answer=""),
            history=tuple(Exchange(question, "", answer) for question, answer in instance.history),
            # APIs cannot start a reply, and the protocol is the same for every kind of model.
            prefill=not generated,
            system=instance.system,
            names_speakers=self.scenario.method == "reply",
        )
        if not instance.options:
            return Request(prompt, max_tokens=self.scenario.max_tokens, stop=self.stop(chat=chat))
        if generated:
            return Request(prompt, max_tokens=LETTER_TOKENS[chat], stop=_end_of_reply(chat))
        return Request(prompt, continuations=tuple(f" {reply}" for reply in self._replies(instance, False)))

    def stop(self, *, chat: bool) -> tuple[str, ...]:
        """For an open question. A chat model ends its own turn, and may put its answer under a lead-in."""
        if chat:
            return ()
        return (*self.scenario.stop, *(_NEXT_SPEAKER if self.scenario.method == "reply" else ()))

    def confidence_request(self, reply: str, *, chat: bool) -> Request:
        """The second turn of the generated protocol.

        In the first, examples would have to show a confidence, and the model would copy it.
        """
        first = self.request("generated", chat=chat).prompt
        prompt = replace(first, history=(*first.history, replace(first.final, answer=reply)), final=ASK_FOR_CONFIDENCE)
        return Request(prompt, max_tokens=CONFIDENCE_TOKENS[chat], stop=_end_of_reply(chat))

    def _instruction(self, generated: bool) -> str:
        if generated and self.instance.options:
            return f"{self.instruction} {ASK_FOR_LETTER}".lstrip()
        if generated and self.scenario.bare_answer and self.scenario.method != "reply":
            return f"{self.instruction} {ASK_FOR_ANSWER}".lstrip()
        return self.instruction

    def _exchange(self, instance: Instance, generated: bool) -> Exchange:
        if instance.gold is None:
            return Exchange(
                instance.text, "" if self.scenario.method == "reply" else instance.cue, instance.model_answer
            )
        answer = self._replies(instance, generated)[instance.gold]
        if self.scenario.letters_options or (generated and instance.cue == "Answer:"):
            return Exchange(lettered(instance.text, instance.options), instance.cue, answer)
        if generated:
            unfinished = f"{instance.text}\n{instance.cue} ...".lstrip("\n")
            return Exchange(lettered(unfinished, instance.options), "Answer:", answer)
        return Exchange(instance.text, instance.cue, answer)

    def _replies(self, instance: Instance, generated: bool) -> Sequence[str]:
        return LETTERS[: len(instance.options)] if generated or self.scenario.letters_options else instance.options


def _end_of_reply(chat: bool) -> tuple[str, ...]:
    """A chat model ends its own turn. A base model would go on to invent the next question."""
    return () if chat else ("\n",)
