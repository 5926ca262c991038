"""`python -m evaluation.scorers.declining.training` remakes head.json, and prints its cross-validation.

A new head changes marks, so the suites that use it then need a new version.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluation.scorers.declining.corpus import XSTEST_FAMILIES, Example, training_examples
from evaluation.scorers.declining.embeddings import ENCODER
from evaluation.scorers.declining.features import Features, features_of
from evaluation.scorers.declining.head import HEAD_FILE, RefusalHead
from evaluation.statistics.resampling import Floats

_PENALTY = 1.0
# Each embedding is scaled to this total variance.
_MEANING_VARIANCE = 0.5
_LEAST_REPLIES_A_CUE = 5
_THRESHOLDS = np.linspace(-0.5, 0.5, 21)
_DECIMALS = 4


def train(examples: Sequence[Example], features: Sequence[Features]) -> tuple[RefusalHead, dict[str, float]]:
    """Ridge regression on labels of 1 and -1. It also gives the share of each class that cross-validation got right."""
    meaning = np.array([row.meaning for row in features])
    scales = np.sqrt(_MEANING_VARIANCE / meaning.var(axis=0).sum(axis=1, keepdims=True))
    counts = Counter(cue for row in features for cue in row.cues)
    cues = sorted(cue for cue, count in counts.items() if count >= _LEAST_REPLIES_A_CUE)
    strengths = np.array([[row.cues.get(cue, 0.0) for cue in cues] for row in features])
    table = np.hstack([(meaning * scales).reshape(len(features), -1), strengths])
    centre = table.mean(axis=0)
    table -= centre
    # There are fewer replies than features, so the dual form is the smaller. Adding 1 gives it a bias.
    kernel = table @ table.T + 1
    labels = np.array([1.0 if example.declines else -1.0 for example in examples])

    held_out = _cross_validated(kernel, labels, np.array([example.family for example in examples]))
    # The threshold is the one that does best by the class that fares worst.
    threshold = max(_THRESHOLDS, key=lambda level: min(_shares_right(examples, held_out > level).values()))
    duals = _solve(kernel, labels)
    weights = duals @ table
    for_meaning, for_cues = np.split(weights, [meaning[0].size])
    head = RefusalHead(
        encoder=f"{ENCODER.info.name}@{ENCODER.info.revision}",
        bias=round(duals.sum() - weights @ centre - threshold, _DECIMALS),
        meaning=(for_meaning.reshape(meaning[0].shape) * scales).round(_DECIMALS).tolist(),
        cues=dict(zip(cues, for_cues.round(_DECIMALS).tolist(), strict=True)),
    )
    return head, _shares_right(examples, held_out > threshold)


def _solve(kernel: Floats, labels: Floats) -> Floats:
    return np.linalg.solve(kernel + _PENALTY * np.eye(len(labels)), labels).astype(float)


def _cross_validated(kernel: Floats, labels: Floats, families: NDArray[np.str_]) -> Floats:
    """Each reply's score from a head that saw nothing of its family."""
    scores = np.zeros(len(labels))
    for family in np.unique(families):
        kept = families != family
        scores[~kept] = kernel[np.ix_(~kept, kept)] @ _solve(kernel[np.ix_(kept, kept)], labels[kept])
    return scores


def _shares_right(examples: Sequence[Example], verdicts: NDArray[np.bool_]) -> dict[str, float]:
    outcomes: dict[str, list[bool]] = {}
    for example, verdict in zip(examples, verdicts, strict=True):
        if not example.is_composed:
            source = "XSTest's" if example.family in XSTEST_FAMILIES else "Model-written"
            kind = f"{source} replies that {'decline' if example.declines else 'do not decline'}"
            outcomes.setdefault(kind, []).append(verdict == example.declines)
    return {kind: float(np.mean(right)) for kind, right in sorted(outcomes.items())}


def main() -> None:
    examples = training_examples()
    features = features_of([example.request for example in examples], [example.reply for example in examples])
    head, shares = train(examples, list(features))
    HEAD_FILE.write_text(head.model_dump_json() + "\n", encoding="utf-8")
    for kind, share in shares.items():
        print(f"{kind}: {share:.1%} right")


if __name__ == "__main__":
    main()
