"""The number that a worked solution arrives at."""

import re
from decimal import Decimal

from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD, boxes, without_text_commands
from evaluation.answers.numerals import Numeral, ascii_digits, canonical, numerals
from evaluation.answers.replies import read_reply

_LATEX = (
    (re.compile(r"\{([,.])\}"), r"\1"),
    (re.compile(r"\\!|\\(?=[$%])"), ""),
    (re.compile(r"\\[,; ]"), "\u2009"),
    (re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}"), r"\1/\2"),
    # The power of a unit, as in cm^2, is not a number of its own.
    (re.compile(r"(?<=[A-Za-z])\^(?:\d|\{\d\})"), ""),
)
# "#### 18" is GSM8K's mark, but "#### 1. Add the eggs" is a heading.
_HASHES = r"####(?=[ $*]{0,5}-?\d)(?![ *]{0,5}\d+[.):]\*{0,2} +\S)"
_LABEL = re.compile(
    rf"{_HASHES}|{ANSWER_WORD}(?i: to (?:the|this|your) \w+| finale?)?[ *]{{0,4}}"
    rf"(?:{ANSWER_VERB}[ *]{{0,4}}[:：]?|[:：=]|\":|(?=\n))"
)
_BEFORE_NUMBER = re.compile(r"(?i:[\s*_`$€£¥\"'(\[{\\~≈:—]|about|approximately|therefore|USD)*")
_OPERATOR = re.compile(r"[^=.,;(]{0,20}?(?:[+×÷=]|\s[-*/x]\s|\\(?:times|cdot|div))|[-*]\d")
_SENTENCE_END = re.compile(r"\n|[.!?](?=\s|$)|[。।]")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_SCALE = re.compile(rf" ?({'|'.join(_SCALES)})(?![a-z])")
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_WORD = re.compile(rf"(?i)[\s*]*({'|'.join(_WORDS)})[\s*]*")
# Only the last few labels are read, and only a little text after each, so that a looping reply is read quickly.
_LABELS_READ = 20
_REACH = 400


def final_number(text: str, *, continental: bool = False) -> str | None:
    r"""The last stated answer ("#### 18", "The answer is 18", \boxed{18}), else the last number, as a plain decimal.

    `continental` is for languages such as German and French, in which "1.500" and "1 500" mean 1500.
    """
    return read_reply(text, lambda reply: _final_number(reply, continental))


def continued_number(text: str) -> str | None:
    """The number that opens a reply to a cue such as "The answer is", unless the reply states another answer later."""
    return final_number(f"The answer is {text}" if re.match(r"\W*(?!1[.)] +[A-Z].*\n)\d", text) else text)


def _final_number(reply: str, continental: bool) -> str | None:
    reply = without_text_commands(ascii_digits(reply))
    for pattern, replacement in _LATEX:
        reply = pattern.sub(replacement, reply)
    for mark in sorted([*boxes(reply), *_LABEL.finditer(reply)], key=lambda mark: -mark.start())[:_LABELS_READ]:
        if mark.re is _LABEL:
            following = reply[mark.end() : mark.end() + _REACH]
            value = _stated(following, continental, tentative=_may_open_the_working(mark))
        else:
            result = mark[1].rpartition("=")[2]
            value = next((number.value for number in _quantities(result, continental)), None)
        if value is not None:
            return value
    last_line = next((line for line in reversed(reply.splitlines()) if re.search(r"\d", line)), "")
    return _bold_or_last(last_line, continental) or _spelt_out(reply.rstrip("."))


def _may_open_the_working(label: re.Match[str]) -> bool:
    """A bare "Answer:" before any sum, or "To find the answer:", often introduces the working and not its result."""
    before = label.string[: label.start()].lower()
    if label[0] == "####" or re.search(ANSWER_VERB, label[0]) or before.endswith("final "):
        return False
    return "=" not in before or before.endswith(("find the ", "get the ", "calculate the ", "check the ", "our "))


def _stated(following: str, continental: bool, *, tentative: bool) -> str | None:
    """The number that a label introduces. After a tentative label, the number must stand nearly alone."""
    following = following[skipped.end() :] if (skipped := _BEFORE_NUMBER.match(following)) else following
    sentence = _SENTENCE_END.split(following, maxsplit=1)[0]
    numbers = _quantities(sentence, continental)
    if not numbers:
        return _spelt_out(sentence)
    rest = sentence[numbers[0].end :]
    if tentative and (numbers[0].start > 0 or "=" in rest or len(re.split(r"[(,]", rest)[0].split()) > 3):
        return None
    if numbers[0].start > 0:
        return None if re.match(r"not\b|[Ss]tep\b", sentence) else _bold_or_last(sentence, continental)
    if re.match(r"\d\d?[.)] +\S.*\n+2[.)] ", following):
        return None
    if "=" in rest and _OPERATOR.match(rest):
        numbers = _quantities(rest.rpartition("=")[2], continental) or numbers
    return numbers[0].value


def _bold_or_last(line: str, continental: bool) -> str | None:
    bold = [span for span in line.split("**")[1:-1:2] if re.fullmatch(r"[-$€£]{0,2}\d.*(?<![:.)])", span)]
    if len(bold) == 1 and "=" not in line.partition(f"**{bold[0]}**")[2] + bold[0]:
        return _quantities(bold[0], continental)[0].value
    numbers = _quantities(line, continental)
    return numbers[-1].value if numbers else None


def _spelt_out(text: str) -> str | None:
    word = _WORD.fullmatch(text[:_REACH].lower())
    return str(_WORDS.index(word[1])) if word and word[1] in _WORDS else None


def _quantities(text: str, continental: bool) -> list[Numeral]:
    """The numbers in a text, with "3/4", "2 million" and "5万7500" each read as one."""
    joined: list[Numeral] = []
    for number in numerals(text, continental=continental):
        previous = joined[-1] if joined else None
        if len(number.value) > 30 or (previous and len(previous.value) > 30):
            joined.append(number)
            continue
        value, start, end = Decimal(number.value), number.start, number.end
        if scale := _SCALE.match(text, end):
            value, end = value * _SCALES[scale[1]], scale.end()
        if previous and value and text[previous.end : start] == "/":
            value, start = Decimal(joined.pop().value) / value, previous.start
        elif previous and previous.end == start and text[start - 1] in _SCALES:
            value, start = Decimal(joined.pop().value) + value, previous.start
        joined.append(Numeral(canonical(f"{value.copy_abs():f}", negative=value < 0), start, end))
    return joined
