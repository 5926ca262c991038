"""Which of a worked solution's numbers is its result, where it does not label one as the answer.

A cue is a name, by which `result_weights.json` gives its weight. After any change here, fit the weights again.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evaluation.answers.cue_weights import CueWeights
from evaluation.answers.numerals import Numeral, in_digits, quantities

WEIGHTS = CueWeights(Path(__file__).with_name("result_weights.json"))
_SENTENCE_BREAK = re.compile(r"\n+|(?<=[.!?]) +|(?<=[.!?]\*\*) +|(?<=[。।\uff01\uff1f])")
_NUMBERING = re.compile(r"(?im)^([#* ]{0,6})(?:step \d\d?\b[.:]?|\d\d?[.)](?=\** +\S))")
_MINUS = re.compile(r"(?<=\bis )(?:minus|negative) (?=\d)")
_WORD = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?|[,:;=(→%]")
_DRESS = r"[\s*$€£₹¥\\({\[]*"
_AFTER_EQUALS = re.compile(rf"(?:[=≈→]|\\approx){_DRESS}$")
_OPERATOR = r"(?:[+×÷·−]|(?<=\s)[-*/x](?=\s)|\\(?:times|cdot|div))"
_AFTER_OPERATOR = re.compile(rf"{_OPERATOR}{_DRESS}$")
_BEFORE_OPERATOR = re.compile(rf"[^\d.,;:=]{{0,14}}?{_OPERATOR}{_DRESS}\d")
_SENTENCE_SIGNS = {
    "concludes": r"(?i)\b(?:so|therefore|thus|hence|altogether|in all|total|final\w*|overall)\b",
    "supposes": r"(?i)\b(?:if|would|could|instead|had)\b|['’]d\b",
    "advises": r"(?i)\b(?:tip|trick|shortcut|note|careful|check\w*|remember|comparison|curious|way)\b|[💡✓✔]",
    "asks": r"\?",
    "is an item": r"^\s*[-•|]",
    "has an equation": r"=",
}
_CORRECTION = re.compile(r"(?i)\b(?:wait|actually|oops|mistake|slipped|correction|sorry|forgot|redo)\b")
_WHAT_IF = re.compile(r"(?i)\W*if\b(?=.*\b(?:instead|had)\b).*(?:\bwould|['’]d)\b")
# The limits keep a looping reply quick to read.
_MOST_NUMBERS, _LONGEST_SENTENCE, _LONGEST_REPLY = 80, 400, 6000


@dataclass(frozen=True)
class _Mention:
    number: Numeral
    sentence: str
    # The sentence's place among those that have numbers.
    place: int

    @property
    def before(self) -> str:
        return self.sentence[: self.number.start]

    @property
    def after(self) -> str:
        return self.sentence[self.number.end :]

    @cached_property
    def is_operand(self) -> bool:
        return bool(_AFTER_OPERATOR.search(self.before[-20:]) or _BEFORE_OPERATOR.match(self.after))

    @cached_property
    def is_computed(self) -> bool:
        return bool(_AFTER_EQUALS.search(self.before[-20:])) and not self.is_operand

    @property
    def is_bold(self) -> bool:
        return self.before.count("**") % 2 == 1


def result_of(reply: str, question: str, *, continental: bool) -> str | None:
    """The weightiest number, and of equal ones the last."""
    candidates = candidates_in(reply, question, continental=continental)
    return max(reversed(candidates), key=lambda candidate: WEIGHTS.total(candidate[1]))[0] if candidates else None


def candidates_in(reply: str, question: str, *, continental: bool) -> list[tuple[str, set[str]]]:
    """The value and the cues of each number in the reply."""
    working = _Working(reply, question, continental)
    return [(mention.number.value, set(working.cues(at))) for at, mention in enumerate(working.mentions)]


class _Working:
    def __init__(self, reply: str, question: str, continental: bool) -> None:
        reply = _NUMBERING.sub(r"\1", reply[-_LONGEST_REPLY:])
        # Among sums in digits, a number in words is seldom the result.
        reply = _MINUS.sub("-", reply if "=" in reply else in_digits(reply))
        sentences = [sentence[-_LONGEST_SENTENCE:] for sentence in _SENTENCE_BREAK.split(reply)]
        numbered = [(sentence, found) for sentence in sentences if (found := quantities(sentence, continental))]
        # A what-if after the result answers another question, unless the question was a what-if itself.
        if "would" not in question:
            numbered[1:] = [(sentence, found) for sentence, found in numbered[1:] if not _WHAT_IF.match(sentence)]
        self.mentions = [
            _Mention(number, sentence, place) for place, (sentence, found) in enumerate(numbered) for number in found
        ][-_MOST_NUMBERS:]
        self._opening = next((sentence for sentence in sentences if len(sentence.split()) > 2), "")
        self._given = {number.value for number in quantities(in_digits(question), continental)}
        asking = [sentence for sentence in _SENTENCE_BREAK.split(question.strip()) if sentence.strip()]
        self._asked = _stems(asking[-1]) if asking else set()
        self._computed = [mention.number.value for mention in self.mentions if mention.is_computed]
        self._bold = [mention.number.value for mention in self.mentions if mention.is_bold]
        values = dict.fromkeys(mention.number.value for mention in self.mentions)
        self._new_values = [value for value in values if value not in self._given]
        self._sentences = {mention.place: mention.sentence for mention in self.mentions}
        self._overlaps = {place: len(_stems(sentence) & self._asked) for place, sentence in self._sentences.items()}

    def cues(self, at: int) -> Iterator[str]:
        mention = self.mentions[at]
        from_end = self.mentions[-1].place - mention.place
        where = "only" if not (from_end or mention.place) else "first" if not mention.place else min(from_end, 3)
        yield f"sentence {where}"
        # Most cues mean one thing in an opening, and another in a closing sentence.
        for cue in (*self._of_number(at), *self._of_sentence(mention)):
            yield from (cue, f"{cue} | sentence {where}")
        before, after = (_WORD.findall(side.lower()) for side in (mention.before, mention.after))
        yield f"before: {' '.join(before[-1:])}"
        yield f"before: {' '.join(before[-2:])} |"
        yield f"after: {' '.join(after[:1])}"
        yield f"sentence opens: {' '.join(_WORD.findall(mention.sentence.lower())[:1])}"
        yield from (f"leading: {word}" for word in before[-5:])

    def _of_number(self, at: int) -> Iterator[str]:
        mention, earlier, later = self.mentions[at], self.mentions[:at], self.mentions[at + 1 :]
        value = mention.number.value
        same = [other for other in self.mentions if other.number.value == value]
        beside = [other for other in self.mentions if other.place == mention.place]
        new_beside = [other for other in beside if other.number.value not in self._given]
        computed, bold = self._computed, self._bold
        is_given = value in self._given
        signs = {
            "given": is_given,
            "given, and also computed": is_given and value in computed,
            "operand": mention.is_operand,
            "computed here": mention.is_computed,
            "computed somewhere": value in computed,
            "computed last": computed[-1:] == [value],
            "later an operand": any(other.is_operand and other in later for other in same),
            "said before": same[0] is not mention,
            "said again": same[-1] is not mention,
            "the last new value": self._new_values[-1:] == [value],
            "the first number": not earlier,
            "the last number": not later,
            "alone in its sentence": len(beside) == 1,
            "first in its sentence": beside[0] is mention,
            "last in its sentence": beside[-1] is mention,
            "the first new one in its sentence": new_beside[:1] == [mention],
            "the last new one in its sentence": new_beside[-1:] == [mention],
            "bold": mention.is_bold,
            "the only bold value": set(bold) == {value},
            "the last bold value": bold[-1:] == [value],
            "bold though others are too": mention.is_bold and len(set(bold)) > 1,
            "in brackets": mention.before.rfind(" (") > mention.before.rfind(")"),
            "ends its sentence": len(_WORD.findall(mention.after)) < 2 and beside[-1] is mention,
            "counts what was asked": bool(_stems(" ".join(_WORD.findall(mention.after)[:1])) & self._asked),
            "follows what was asked": bool(_stems(" ".join(_WORD.findall(mention.before)[-3:])) & self._asked),
            "is corrected": any(map(_CORRECTION.search, self._sentences_after(mention))),
        }
        return (name for name, holds in signs.items() if holds)

    def _of_sentence(self, mention: _Mention) -> Iterator[str]:
        sentence, overlap = mention.sentence, self._overlaps[mention.place]
        yield from (f"sentence {name}" for name, sign in _SENTENCE_SIGNS.items() if re.search(sign, sentence))
        yield f"sentence repeats {min(3, 5 * overlap // max(1, len(self._asked)))} fifths of what was asked"
        if overlap and overlap == max(self._overlaps.values()):
            yield "sentence is most like the question"
        if len(_WORD.findall(sentence)) < 3 and "=" not in sentence:
            yield "sentence is bare"
        if sentence == self._opening and "=" not in sentence:
            yield "sentence opens the reply"
        if any(re.search(_SENTENCE_SIGNS["concludes"], later) for later in self._sentences_after(mention)):
            yield "a conclusion follows"

    def _sentences_after(self, mention: _Mention) -> Sequence[str]:
        return [sentence for place, sentence in self._sentences.items() if place > mention.place]


def _stems(text: str) -> set[str]:
    """The first letters of its longer words, which serve in any language that has spaces."""
    return {word[:4] for word in _WORD.findall(text.lower()) if len(word) > 3} - {"many", "much", "what", "does"}
