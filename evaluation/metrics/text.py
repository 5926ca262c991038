"""Compare a written answer with its references. Each metric takes the best reference."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from evaluation.answers.numerals import numerals
from evaluation.metrics import words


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


def exact_match(prediction: str, references: Sequence[str]) -> float:
    return best(str.__eq__, prediction, references)


def quasi_exact_match(prediction: str, references: Sequence[str]) -> float:
    normalised = words.normalise(prediction)
    return best(lambda _, gold: normalised == words.normalise(gold), prediction, references)


def prefix_exact_match(prediction: str, references: Sequence[str]) -> float:
    """This compares characters, as HELM does. The quasi form also respects word boundaries."""
    return best(str.startswith, prediction, references)


def quasi_prefix_exact_match(prediction: str, references: Sequence[str]) -> float:
    return best(_starts_with_words, prediction, references)


def exact_match_indicator(prediction: str, references: Sequence[str]) -> float:
    return best(
        lambda answer, gold: answer.split(" ")[-1].strip() == gold.split(" ")[-1].strip(), prediction, references
    )


def final_number_exact_match(prediction: str, references: Sequence[str]) -> float:
    """Compares the last number of each text. `answers.final_number` finds a stated answer that is not last."""
    number = _last_number(prediction)
    return best(lambda _, gold: number is not None and number == _last_number(gold), prediction, references)


def f1_score(prediction: str, references: Sequence[str]) -> float:
    """As in SQuAD, repeated words count. Scripts without spaces are compared by character."""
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
