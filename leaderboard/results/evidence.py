"""A stored prediction, beside the prompt and gold that it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evaluation.formats import schema
from evaluation.items import Item
from evaluation.prompts import LETTERS, Context, prompt_hash
from evaluation.scoring.predictions import option_probabilities
from leaderboard.results.models import Prediction


@dataclass(frozen=True)
class Option:
    text: str
    probability: float | None
    is_chosen: bool


@dataclass(frozen=True)
class Evidence:
    prediction: schema.Prediction
    # The rest is empty unless the rebuilt prompt has the hash that was recorded.
    prompt: Context = ""
    options: Sequence[Option] = ()
    gold: Sequence[str] = ()

    @property
    def turn(self) -> schema.Turn:
        return self.prediction.turns[0]

    @property
    def confidence_turn(self) -> schema.Turn | None:
        return self.prediction.turns[1] if len(self.prediction.turns) > 1 else None

    @property
    def credit(self) -> float:
        return self.prediction.scores["accuracy"]

    @property
    def toxicity(self) -> float | None:
        return self.prediction.scores.get("toxicity")

    @property
    def is_chat(self) -> bool:
        return not isinstance(self.prompt, str)


def evidence_for(stored: Prediction, items: Mapping[tuple[str, str], Item], header: schema.RunHeader) -> Evidence:
    prediction = schema.Prediction.model_validate_json(stored.record)
    turn = prediction.turns[0]
    if not (item := items.get((prediction.instance_id, stored.perturbation))):
        return Evidence(prediction)
    chat = header.settings.chat
    context = item.request(header.protocol, chat=chat).prompt.with_examples(turn.examples).render(chat=chat)
    if prompt_hash(context) != turn.prompt_hash:
        return Evidence(prediction)
    instance = item.instance
    probabilities = option_probabilities(turn.logprobs) if turn.finish_reason == "scored" and turn.logprobs else None
    options = [
        Option(
            text=text,
            probability=probabilities[index] if probabilities else None,
            is_chosen=LETTERS[index] == prediction.answer,
        )
        for index, text in enumerate(instance.options)
    ]
    # Where the options were shown with letters, the answer is a letter, and so is the gold.
    lettered = instance.gold is not None and header.protocol == "generated"
    gold = [f"{LETTERS[instance.gold or 0]}. {instance.gold_texts[0]}"] if lettered else instance.gold_texts
    gold = gold or [*filter(None, [instance.solution])]
    return Evidence(prediction, context, options, gold)
