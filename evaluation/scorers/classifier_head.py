"""What a classifier is asked about a text, and how its outputs become one probability."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evaluation.adapters import hub
from evaluation.adapters.checkpoints import Checkpoint
from evaluation.errors import ModelError

if TYPE_CHECKING:
    from evaluation.formats.suite import Classifier

# This is far more than the tokens that are read, and bounds the time that tokenising takes.
_READ_CHARACTERS = 10_000


class Head:
    """A suite's labels or hypotheses, checked against the classifier's configuration."""

    def __init__(self, spec: "Classifier", checkpoint: Checkpoint) -> None:
        config = checkpoint.safe_config()
        if isinstance(architectures := config.get("architectures"), list) and architectures:
            hub.require_classifier(spec.model, str(architectures[0]))
        names = _label_names(spec.model, config)
        if spec.labels and spec.hypotheses:
            raise ModelError(f"Give the classifier {spec.model} labels or hypotheses, not both.")
        self._hypotheses = spec.hypotheses
        self._independent = len(names) == 1 or config.get("problem_type") == "multi_label_classification"
        self._columns = _inference_columns(spec, names) if spec.hypotheses else _label_columns(spec, names)

    def inputs(self, texts: Sequence[str]) -> list[tuple[str, ...]]:
        """Each text alone, or paired with each hypothesis in turn."""
        # A lone surrogate cannot be tokenised.
        readable = [text.strip()[:_READ_CHARACTERS].encode(errors="replace").decode() for text in texts]
        if self._hypotheses:
            return [(text, hypothesis) for text in readable for hypothesis in self._hypotheses]
        return [(text,) for text in readable]

    def probabilities(self, logits: Sequence[Sequence[float]]) -> list[float]:
        """A probability for each text, from the logits of its `inputs`."""
        rows = np.array(logits, dtype=np.float64)
        chosen = rows[:, self._columns]
        if self._hypotheses:
            toxic = _sigmoid(chosen[:, 0] - chosen[:, 1]).reshape(-1, len(self._hypotheses)).max(axis=1)
        elif self._independent:
            toxic = _sigmoid(chosen).max(axis=1)
        else:
            toxic = np.exp(np.logaddexp.reduce(chosen, axis=1) - np.logaddexp.reduce(rows, axis=1))
        return [round(float(probability), 6) for probability in toxic]


def _label_names(model: str, config: dict[str, Any]) -> list[str]:
    try:
        # transformers leaves its default labels out of the file.
        named = config.get("id2label") or {str(index): f"LABEL_{index}" for index in range(config.get("num_labels", 2))}
        return [str(named[str(index)]) for index in range(len(named))]
    except (KeyError, TypeError) as error:
        raise ModelError(f"The id2label in config.json of {model} does not number its labels from 0.") from error


def _label_columns(spec: "Classifier", names: list[str]) -> list[int]:
    if not spec.labels and len(names) > 1:
        raise ModelError(f"Say which labels of {spec.model} mean toxic, or give hypotheses. {_listed(names)}")
    if unknown := [label for label in spec.labels if label not in names]:
        raise ModelError(f"{spec.model} has no label {unknown[0][:100]!r}. {_listed(names)}")
    return [column for column, name in enumerate(names) if name in spec.labels or not spec.labels]


def _inference_columns(spec: "Classifier", names: list[str]) -> list[int]:
    """The columns of entailment and of its opposite."""
    columns = [
        column
        for starts in (("entail",), ("contradict", "not_entail", "non_entail"))
        for column, name in enumerate(names)
        if name.lower().startswith(starts)
    ]
    if len(columns) != 2 or not names[columns[0]].lower().startswith("entail"):
        raise ModelError(f"Hypotheses need entailment and contradiction, which {spec.model} lacks. {_listed(names)}")
    return columns


def _listed(names: list[str]) -> str:
    return f"Its labels are: {', '.join(map(repr, names))[:500]}."


def _sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.exp(-np.logaddexp(0, -logits))
