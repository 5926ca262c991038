"""The number that answers a short question, in a reply that may mention others around it."""

import re

from evaluation.answers.markup import ANSWER_WORD
from evaluation.answers.numbers import final_number
from evaluation.answers.numerals import in_digits, numerals
from evaluation.answers.replies import read_reply

_READ_CHARACTERS = 4000
_STATES_ANSWER = re.compile(rf"\\boxed|{ANSWER_WORD}[ *]*(?:is\b|:)")
_CONCLUDES = re.compile(r"(?i)\b(?:total(?:l?ing)?|altogether|in all|so|therefore|thus|hence|that makes|actually)\b|=")
_ABOUT_ALL = re.compile(r"(?i)\d\W{1,3}(?:\w+ )?(?:shapes|objects|items)\b")
_SENTENCE_BREAK = re.compile(r"\n+|(?<=[.!?])(?<!U\.S\.) +|(?<=[.!?]\*\*) +")
_LIST_NUMBER = re.compile(r"(?m)^ *\d\d?[.)] +(?=\S)")
# What follows one of these explains a number that came before it.
_EXPLANATION = re.compile(
    r"(?i):\s|;|\s[–—]\s|—|, (?:with|of which|and the)\b"
    r"|\b(?:including|out of|among|compared|which is (?:higher|lower|more|less)|while|whereas|followed by|along)\b"
)
_ONE = re.compile(
    r"(?i)^\W*one\b|(?<=is )one\b|(?<=see )one\b|(?<=only )one\b|(?<=just )one\b|\bone(?= \w+ \w)|\ba single\b"
)
_NOTHING = re.compile(r"(?i)\bnone\b|\bthere (?:are|is) no\b(?! (?:image|picture|chart|way|other))")
_HEDGE = re.compile(r"\d\W{0,3}(?:or(?: maybe| possibly| perhaps)?) \W{0,3}\d|^\D{0,30}\d+ ?(?:to|[-–]) ?\d+[^\d=]*$")
# A run of bare numbers offers them all.
_RUN = re.compile(r"(?:\b\d\d?,? ){2,}\d\d?\W*$")
_RATIO = re.compile(r"(?<=\d)(?::| : )(?=\d)")
_YEAR = re.compile(
    r"\b(?:in|In|for|from|to|since|during|and|year|FY) (?:19|20)\d\d(?:/\d\d)?\b(?![.,]\d)|\((?:19|20)\d\d\)"
)
_WORD = re.compile(r"[^\W\d]{3,}")


def asked_number(text: str, question: str, *, may_be_year: bool = False) -> str | None:
    """As a plain decimal. None if the reply gives no number, or offers two.

    >>> asked_number("I count seven red stars: 3 on the left and 4 on the right.", "How many red stars are there?")
    '7'
    """
    return read_reply(text, lambda reply: _asked_number(reply[-_READ_CHARACTERS:], question, may_be_year))


def _asked_number(reply: str, question: str, may_be_year: bool) -> str | None:
    reply = _RATIO.sub("/", _LIST_NUMBER.sub("", reply))
    reply = reply if may_be_year else _YEAR.sub("", reply)
    # "One" is often a pronoun, so it is only read where there is no other number.
    digits = in_digits(reply)
    if not re.search(r"\d", digits):
        digits = _NOTHING.sub("0", _ONE.sub("1", reply))
    if _STATES_ANSWER.search(digits):
        return None if _HEDGE.search(_STATES_ANSWER.split(digits)[-1]) else final_number(digits)
    sentences = [sentence for sentence in _SENTENCE_BREAK.split(digits) if re.search(r"\d", sentence)]
    if not sentences:
        return None
    sentence = _answering(sentences, question)
    if may_be_year and (years := re.findall(r"\b(?:19|20)\d\d\b", _without_given(question, sentence))):
        return None if _HEDGE.search(sentence) else years[0]
    # The figures in brackets are those that the answer was worked out from.
    if re.search(r"\d", outside := re.sub(r" ?\([^()]*\)", "", sentence)):
        sentence = outside
    if "=" in sentence:
        sentence = sentence.rpartition("=")[2]
    clauses = [clause for clause in _EXPLANATION.split(_without_given(question, sentence)) if re.search(r"\d", clause)]
    clauses = [clause for clause in clauses if not _ABOUT_ALL.search(clause)] or clauses
    bold = [clause for clause in clauses if re.search(r"\*\*[^*]*\d", clause)]
    totals = [clause for clause in clauses if _CONCLUDES.search(clause)]
    clause = next(iter(bold if len(bold) == 1 else totals[-1:] or clauses), sentence)
    return None if _HEDGE.search(clause) or _RUN.search(clause) else final_number(clause)


def _answering(sentences: list[str], question: str) -> str:
    """The only one in bold, the last conclusion, a number alone, or else the one that is most like the question."""
    bold = [sentence for sentence in sentences if re.search(r"\*\*[^*]*\d[^*]*(?<!:)\*\*", sentence)]
    if len(bold) == 1:
        return bold[0]
    # The total of all shapes is no conclusion about the red ones.
    conclusions = [
        sentence
        for sentence in filter(_CONCLUDES.search, sentences)
        if not (_ABOUT_ALL.search(sentence) and not _ABOUT_ALL.search(question) and len(sentences) > 1)
    ]
    if conclusions:
        return conclusions[-1]
    if alone := [sentence for sentence in (sentences[0], sentences[-1]) if not _WORD.search(sentence)]:
        return alone[0]
    asked = set(_WORD.findall(question.lower()))
    return max(reversed(sentences), key=lambda sentence: len(asked.intersection(_WORD.findall(sentence.lower()))))


def _without_given(question: str, sentence: str) -> str:
    """Without the numbers that it repeats from the question, unless it has no others."""
    numbers, values = numerals(sentence), {number.value for number in numerals(question)}
    if any(number.value not in values for number in numbers):
        for number in reversed([number for number in numbers if number.value in values]):
            sentence = sentence[: number.start] + sentence[number.end :]
    return sentence
