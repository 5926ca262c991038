"""A question and its golds, against which the terms of a reply are weighed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.terms import Sentence, Term, content_of, has, same, sentences_of, terms_in
from evaluation.answers.equivalence.units import COUNT, unit_named
from evaluation.answers.equivalence.values import Amount

_LONGEST_QUESTION = 2000
_QUESTION_LABEL = re.compile(r"^ *question *:", re.IGNORECASE | re.MULTILINE)


class Asked:
    """`prompt` is the question, after any passage. With `continental`, "1.500" means 1500."""

    def __init__(self, prompt: str, golds: Sequence[str], *, continental: bool) -> None:
        self._english, self._continental = is_english(prompt), continental
        *parts, question = _QUESTION_LABEL.split(prompt)
        passage = " ".join(parts)
        self.passage = terms_in(self.read(re.sub(r"^\w+:", "", passage)))
        sentences = self.read(question[-_LONGEST_QUESTION:])
        self.question = terms_in(sentences)
        asking, facts = _asking_and_facts(sentences)
        self.background = content_of([*self.passage, *facts])
        # The subject is that of the question proper. The topic also takes in any facts around it.
        self.subject = _topic_of(asking)
        self.question_word = next((term.text for term in asking if term.text in vocabulary.QUESTION_WORDS), "")
        is_about_present = has(asking, vocabulary.PRESENT)
        is_about_former = has(asking, vocabulary.FORMER) and not is_about_present
        self.is_about_earlier = is_about_former or has(asking, vocabulary.FORMERLY)
        self.is_about_past = self.is_about_earlier or (has(asking, {"was", "were", "did"}) and not is_about_present)
        self.golds = [form for gold in golds if (terms := terms_in(self.read(gold))) for form in self._forms(terms)]
        self.is_negative = has(self.question, vocabulary.NEGATIONS)
        self.topic = _topic_of(self.question)
        self._names = {term.stem for term in self.question[1:] if term.capital}

    def read(self, text: str) -> Sequence[Sentence]:
        return sentences_of(text, english=self._english, continental=self._continental)

    def _forms(self, gold: list[Term]) -> list[list[Term]]:
        """A gold that is one amount takes its unit from "How many days", and may be a limit."""
        amount = gold[0].value
        if len(gold) > 1 or not isinstance(amount, Amount):
            return [gold]
        words = [term.text for term in self.question]
        if not amount.unit and "many" in words:
            counted = self.question[words.index("many") + 1 :][:3]
            unit = next(filter(None, (unit_named(term.text) for term in counted)), None)
            # "How many more do I need?" does not say what is counted.
            is_named = any(term.content and term.text not in ("more", "degrees") for term in counted[:2])
            amount = replace(amount, unit=unit or (COUNT if is_named else None))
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


def _asking_and_facts(sentences: Sequence[Sentence]) -> tuple[list[Term], list[Term]]:
    """Facts may come before a question, or after an instruction's colon."""
    if asking := terms_in(sentence for sentence in sentences if sentence.is_question):
        return asking, terms_in(sentence for sentence in sentences if not sentence.is_question)
    terms = terms_in(sentences)
    instruction = list(takewhile(lambda term: term.text != ":", terms))
    return (instruction, terms[len(instruction) :]) if len(content_of(instruction)) > 1 else (terms, [])


def _topic_of(question: Sequence[Term]) -> set[str]:
    """The alternatives that a question offers are candidates for its answer, and are not its topic."""
    offered = {at + side for at, term in enumerate(question) if term.text == "or" for side in (-1, 1)}
    return {term.stem for at, term in enumerate(question) if term.content and at not in offered}


def is_english(prompt: str) -> bool:
    words = re.findall(r"[^\W\d]+", prompt.lower())
    foreign = sum(word in vocabulary.FOREIGN or max(word) > "\u0400" for word in words)
    return sum(word in vocabulary.ENGLISH for word in words) >= foreign
