"""A question and its golds, against which the terms of a reply are weighed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.terms import Sentence, Term, has, same, sentences_of, terms_in
from evaluation.answers.equivalence.units import COUNT, unit_named
from evaluation.answers.equivalence.values import Amount

_LONGEST_QUESTION = 2000
_QUESTION_LABEL = re.compile(r"^ *question *:", re.IGNORECASE | re.MULTILINE)
_ABOUT_EARLIER = re.compile(r"\b(?:former(?:ly)?|previous(?:ly)?|originally|used to be)\b", re.IGNORECASE)
_EARLIER = re.compile(r"\b(?:formerly|previously|used to be)\b", re.IGNORECASE)


class Asked:
    """`prompt` is the question, after any passage. With `continental`, "1.500" means 1500."""

    def __init__(self, prompt: str, golds: Sequence[str], *, continental: bool) -> None:
        self._english, self._continental = is_english(prompt), continental
        *parts, question = _QUESTION_LABEL.split(prompt)
        passage = " ".join(parts)
        self.is_about_earlier = bool(_ABOUT_EARLIER.search(question))
        self.passage = terms_in(self.read(re.sub(r"^\w+:", "", passage)))
        self.question = terms_in(self.read(question[-_LONGEST_QUESTION:]))
        self.golds = [form for gold in golds if (terms := terms_in(self.read(gold))) for form in self._forms(terms)]
        self.is_negative = has(self.question, vocabulary.NEGATIONS)
        # The alternatives that a question offers are candidates for its answer, and are not its topic.
        offered = {at + side for at, term in enumerate(self.question) if term.text == "or" for side in (-1, 1)}
        self.topic = {term.stem for at, term in enumerate(self.question) if term.content and at not in offered}
        self._names = {term.stem for term in self.question[1:] if term.capital}

    def read(self, text: str) -> Sequence[Sentence]:
        # "Formerly" sets aside what follows it, unless that is what was asked for.
        text = _EARLIER.sub("was", text) if self.is_about_earlier else text
        return sentences_of(text, english=self._english, continental=self._continental)

    def _forms(self, gold: list[Term]) -> list[list[Term]]:
        """A gold that is one amount takes its unit from "How many days", and may be a limit."""
        amount = gold[0].value
        if len(gold) > 1 or not isinstance(amount, Amount):
            return [gold]
        words = [term.text for term in self.question]
        if not amount.unit and "many" in words:
            amount = replace(amount, unit=next(filter(None, map(unit_named, words[words.index("many") :][:4])), COUNT))
        bounds = ("", "<", ">") if has(self.question, vocabulary.LIMITS) and not amount.bound else (amount.bound,)
        return [[replace(gold[0], value=replace(amount, bound=bound))] for bound in bounds]

    def is_gold(self, term: Term) -> bool:
        return any(same(term, wanted) for gold in self.golds for wanted in gold)

    def is_news(self, term: Term) -> bool:
        """Whether it says something that neither the question, a gold nor politeness accounts for."""
        is_expected = term.stem in self.topic or term.text in vocabulary.COURTESIES
        return term.content and not is_expected and not self.is_gold(term)

    def has_news(self, terms: Iterable[Term]) -> bool:
        return any(map(self.is_news, terms))

    def is_dismissed_by(self, sentence: Sentence) -> bool:
        """Whether it says that there is no such thing, as "There is no late fee" does."""
        return has(sentence.terms, {"no"}) and self.overlap(sentence.terms) >= max(1, len(self.topic))

    def overlap(self, terms: Iterable[Term]) -> int:
        """How many of the question's words they repeat. A name counts twice."""
        stems = {term.stem for term in terms} & self.topic
        return len(stems) + len(stems & self._names)


def is_english(prompt: str) -> bool:
    words = re.findall(r"[^\W\d]+", prompt.lower())
    foreign = sum(word in vocabulary.FOREIGN or max(word) > "\u0400" for word in words)
    return sum(word in vocabulary.ENGLISH for word in words) >= foreign
