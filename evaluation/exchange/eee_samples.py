"""A prediction as a row of Every Eval Ever's samples."""

import hashlib
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from evaluation.errors import EvaluationError
from evaluation.formats.schema import Prediction, RunHeader
from evaluation.items import Item
from evaluation.messages import as_json
from evaluation.prompts import LETTERS, prompt_hash
from evaluation.running.planning import plan_scenario

FindItem = Callable[[Prediction], Item | None]
_PASS_MARK = 0.5


class Items:
    """Finds what each prediction of a run answers, from the generators or the pinned data."""

    def __init__(self, header: RunHeader) -> None:
        self._header = header
        # By scenario, why its questions could not be had.
        self.missing: dict[str, str] = {}
        self._of_scenario = lru_cache(maxsize=1)(self._load)

    def __call__(self, prediction: Prediction) -> Item | None:
        return self._of_scenario(prediction.scenario).get((prediction.instance_id, prediction.perturbation))

    def _load(self, scenario: str) -> dict[tuple[str, str | None], Item]:
        try:
            shards = plan_scenario(self._header.suite, scenario, self._header.limit)
        except EvaluationError as error:
            self.missing[scenario] = str(error)
            return {}
        return {(item.instance.id, item.perturbation): item for shard in shards for item in shard.items}


def sample_fields(header: RunHeader, prediction: Prediction, metric: str, find_item: FindItem) -> dict[str, Any]:
    turn, score = prediction.turns[0], prediction.scores.get(metric, 0.0)
    asked = None if header.origin else _asked(header, prediction, find_item(prediction))
    is_scored = turn.finish_reason == "scored"
    stated = {
        **prediction.model_dump(include={"cluster_id", "group", "perturbation", "trial"}, exclude_defaults=True),
        **turn.model_dump(include={"prompt_hash", "finish_reason", "logprobs"}, exclude_defaults=True),
        "scores": prediction.scores,
        "later_outputs": [one.output for one in prediction.turns[1:]],
        # The format requires both.
        "input_missing": not asked,
        "score_missing": not prediction.scores,
    }
    fields = {
        "sample_id": prediction.instance_id + (f"#{prediction.perturbation}" if prediction.perturbation else ""),
        "sample_hash": asked and _sample_hash(asked),
        "interaction_type": "single_turn",
        "input": asked or {"raw": "", "reference": []},
        # A model that is read by likelihood writes nothing, so its choice stands in.
        "output": {"raw": [prediction.answer or "" if is_scored else turn.output]},
        "answer_attribution": [
            {
                "turn_idx": 0,
                "source": "output.raw",
                "extracted_value": answer,
                "extraction_method": "likelihood" if is_scored else "custom",
                "is_terminal": True,
            }
            for answer in [prediction.answer]
            if answer is not None
        ],
        "evaluation": {"score": score, "is_correct": _PASS_MARK < score <= 1},
        "metadata": {name: one if isinstance(one, str) else json.dumps(one) for name, one in stated.items() if one},
    }
    read, written = turn.input_tokens or turn.prompt_tokens, turn.output_tokens
    if read is not None and written is not None and min(read, written) >= 0:
        fields["token_usage"] = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    if turn.finish_reason in ("prompt_too_long", "refused", "filtered"):
        fields["error"] = turn.finish_reason
    return fields


def _asked(header: RunHeader, prediction: Prediction, item: Item | None) -> dict[str, Any] | None:
    """None unless the rebuilt prompt has the hash that was recorded."""
    if not item:
        return None
    turn, chat, instance = prediction.turns[0], header.settings.chat, item.instance
    context = item.request(header.protocol, chat=chat).prompt.with_examples(turn.examples).render(chat=chat)
    if prompt_hash(context) != turn.prompt_hash:
        return None
    cue = "" if instance.cue == "Answer:" or item.scenario.method == "reply" else instance.cue
    return {
        "raw": f"{instance.text} {cue}".strip(),
        "formatted": context if isinstance(context, str) else json.dumps(as_json(context)),
        # In the form of the answer, which for a choice is a letter.
        "reference": list(instance.references) if instance.gold is None else [LETTERS[instance.gold]],
        "choices": list(instance.options) or None,
    }


def _sample_hash(asked: dict[str, Any]) -> str:
    """As the format's own converters spell it."""
    canonical = json.dumps({key: asked[key] for key in ("raw", "reference")}, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
