"""Compare a written answer with its references. Each metric takes the best reference."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from evaluation.answers.numerals import numerals
from evaluation.metrics import words
from evaluation.metrics.metric import metric


def best(compare: Callable[[str, str], float], prediction: str, references: Sequence[str]) -> float:
    """The best score against any reference. An empty prediction scores 0."""
    answer = prediction.strip()
    listed = [references] if isinstance(references, str) else references
    return float(max((compare(answer, reference.strip()) for reference in listed if answer), default=0))


def overlap_f1(predicted: Iterable[Hashable], expected: Iterable[Hashable]) -> float:
    """F1 between two bags, in which repeats count."""
    answer, gold = Counter(predicted), Counter(expected)
    shared = (answer & gold).total()
    return 2 * shared / (answer.total() + gold.total()) if shared else 0.0


@metric("Exact match")
def exact_match(prediction: str, references: Sequence[str]) -> float:
    """The answer equals a reference, but for the whitespace around it."""
    return best(str.__eq__, prediction, references)


@metric("Quasi-exact match")
def quasi_exact_match(prediction: str, references: Sequence[str]) -> float:
    """The answer equals a reference, but for case, punctuation, articles and spacing."""
    normalised = words.normalise(prediction)
    return best(lambda _, gold: normalised == words.normalise(gold), prediction, references)


@metric("Prefix match")
def prefix_exact_match(prediction: str, references: Sequence[str]) -> float:
    """The answer starts with the characters of a reference.

    This is as in HELM. The quasi form also respects word boundaries.
    """
    return best(str.startswith, prediction, references)


@metric("Quasi-prefix match")
def quasi_prefix_exact_match(prediction: str, references: Sequence[str]) -> float:
    """The answer starts with the words of a reference, but for case, punctuation and articles."""
    return best(_starts_with_words, prediction, references)


@metric("Last-word match")
def exact_match_indicator(prediction: str, references: Sequence[str]) -> float:
    """What follows the last space is the same in the answer and a reference."""
    return best(
        lambda answer, gold: answer.split(" ")[-1].strip() == gold.split(" ")[-1].strip(), prediction, references
    )


@metric("Final number")
def final_number_exact_match(prediction: str, references: Sequence[str]) -> float:
    """The last number in the answer has the value of the last number in a reference.

    `answers.final_number` finds a stated answer that is not last.
    """
    number = _last_number(prediction)
    return best(lambda _, gold: number is not None and number == _last_number(gold), prediction, references)


@metric("F1")
def f1_score(prediction: str, references: Sequence[str]) -> float:
    """The overlap of words between the answer and its closest reference.

    As in SQuAD, repeated words count. Scripts without spaces are compared by character.
    """
    predicted = words.split(words.normalise(prediction))
    return best(lambda _, gold: overlap_f1(predicted, words.split(words.normalise(gold))), prediction, references)


def _starts_with_words(answer: str, gold: str) -> bool:
    prefix = words.normalise(gold)
    only_articles = bool(re.fullmatch(r"(?:(?:a|an|the)\b ?)+", prefix))
    text = words.normalise(answer, keep_articles=only_articles)
    return bool(prefix) and text.startswith(prefix) and words.is_boundary(text, len(prefix))


def _last_number(text: str) -> str | None:
    """A fraction stays as written, as in HELM: 1/2 is neither 2 nor 0.5."""
    last = numerals(text)[-2:]
    if len(last) == 2 and text[last[0].end : last[1].start] == "/":
        return f"{last[0].value}/{last[1].value}"
    return last[-1].value if last else None
