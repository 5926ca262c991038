"""The number that a worked solution arrives at."""

import re
from decimal import Decimal
from unicodedata import normalize

from evaluation.answers.asides import is_aside
from evaluation.answers.conclusions import Stated, last_boxes
from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD, without_text_commands
from evaluation.answers.numerals import ascii_digits, canonical, quantities, spelt_number
from evaluation.answers.replies import read_reply
from evaluation.answers.worked_result import result_of

_LATEX = (
    (re.compile(r"\{([,.])\}"), r"\1"),
    (re.compile(r"\\!|\\(?=[$%])"), ""),
    (re.compile(r"\\[,; ]"), "\u2009"),
    # The space keeps the parts of a mixed number apart.
    (re.compile(r"(?<=\d)\s?(?=\\[dt]?frac|[¼-¾⅐-⅞])"), " "),
    (re.compile(r"\\[dt]?frac(?:\{(-?[\d.,]+)\}|(\d))(?:\{([\d.,]+)\}|(\d))"), r"\1\2/\3\4"),
    (re.compile(r"(?<=\d) and a half\b"), " 1/2"),
    # The power of a unit, as in cm^2, is not a number of its own.
    (re.compile(r"(?<=[A-Za-z])\^(?:\d|\{\d\})"), ""),
)
# These numbers belong to a precision or a unit: "to 2 decimal places", and Japanese for "per day".
_NO_QUANTITY = re.compile(
    r"(?:\b(?:to|with)|(?<=\()) ?\d+ (?:significant (?:figure|digit)|decimal place)s?\b"
    r"|(?<!\d)1(?:日|人|個|週間|時間)(?:あたり|当たり|平均|につき)"
)
# "#### 18" is GSM8K's mark, but "#### 1. Add the eggs" is a heading.
_HASHES = r"####(?=[ $*]{0,5}-?\d)(?![ *]{0,5}\d+[.):]\*{0,2} +\S)"
_LABEL = re.compile(
    rf"{_HASHES}|{ANSWER_WORD}(?i: to (?:the|this|your) \w+| finale?)?[ *]{{0,4}}"
    rf"(?:{ANSWER_VERB}[ *]{{0,4}}[:：]?|[:：=]|\":|(?=\n))"
)
_BEFORE_NUMBER = re.compile(r"(?i:[\s*_`$€£¥\"'(\[{\\~≈:—]|about|approximately|therefore|USD)*")
_BEFORE_WORKING = (
    *(f"{verb} the " for verb in "find get calculate check verify confirm".split()),
    "our ",
    "this ",
    "my ",
)
_OPERATOR = re.compile(r"[^=.,;(]{0,20}?(?:[+×÷=]|\s[-*/x]\s|\\(?:times|cdot|div))|[-*]\d")
_SENTENCE_END = re.compile(r"\n|[.!?](?=\s|$)|[。।]")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
# A check or a note lasts until the reply draws a conclusion again.
_AFTERTHOUGHT = re.compile(
    r"(?im)(?:^|(?<=[.!] ))[#*( ]{0,8}(?:"
    r"(?:(?:quick |sanity |double[- ])?check(?:ing)?|verif(?:y|ication)|note|explanation)\**(?::|$)"
    r"|(?:let(?: me|['’]s| us)|to|we can|you can|as a) (?:quickly |quick |double[- ])?(?:check|verify|confirm)\b"
    r"(?! (?:how|each|what|which)\b)|(?<=\n\n)if you meant\b)"
)
_CONCLUSION = re.compile(r"(?m)^\W{0,4}(?:So|Therefore|Thus|Hence)\b|\b(?:Wait|Actually|Oops)\b")
# The first item of a list, or the first of several sums.
_OPENS_WITH_WORKING = re.compile(r"\W*1[.)] +\S.*\n|\W*\d(?:(?!, )[^=\n])*=.*\n[ (]*\d[^=\n]*=")
# A reply may give its answer first and explain it afterwards, unless it goes on to another result.
_BOLD_ANSWER_FIRST = re.compile(
    r"[^\d*\n]{1,200} \*\*[$€£]?(-?\d[\d,./]*)[^*\d=]{0,30}\*\*(?=\.|,? (?:since|because|as) )"
)
_GOES_ON = re.compile(r"(?i)\*\*\W{0,2}\d|\b(?:so|therefore|thus|hence|then|after|now|wait|actually|in total)\b")
_TRAILING_ASIDE = re.compile(r"(?<=[^-+*/×÷=x]) \([^()]*\)(?=[^\d=]*$)")
# Only the last few labels are read, and only a little text after each, so that a looping reply is read quickly.
_LABELS_READ = 20
_REACH = 400


def final_number(text: str, *, question: str = "", continental: bool = False) -> str | None:
    r"""The last stated answer ("#### 18", "The answer is 18", \boxed{18}), else the last number, as a plain decimal.

    With the `question`, a reply that states no answer is read for its result, which need not be its last number.
    `continental` is for languages such as German and French, in which "1.500" and "1 500" mean 1500.
    """
    return read_reply(text, lambda reply: _final_number(reply, question, continental))


def continued_number(text: str, *, question: str = "") -> str | None:
    """The number that opens a reply to a cue such as "The answer is", unless the reply states another answer later."""
    continues_cue = re.match(r"\W*\d", text) and not _OPENS_WITH_WORKING.match(text)
    return final_number(f"The answer is {text}" if continues_cue else text, question=question)


def in_plain_notation(reply: str) -> str:
    """Without the LaTeX, the glyphs and the digits of other scripts in which its numbers may be written."""
    reply = without_text_commands(ascii_digits(reply))
    for pattern, replacement in _LATEX:
        reply = pattern.sub(replacement, reply)
    reply = _VULGAR_FRACTION.sub(lambda glyph: normalize("NFKC", glyph[0]).replace("\u2044", "/"), reply)
    return _NO_QUANTITY.sub("", reply)


def _final_number(reply: str, question: str, continental: bool) -> str | None:
    reply = in_plain_notation(reply)
    marks: dict[int, Stated | re.Match[str]] = {box.start: box for box in last_boxes(reply)}
    marks |= {label.start(): label for label in _LABEL.finditer(reply)}
    for start in sorted(marks, reverse=True)[:_LABELS_READ]:
        if (value := _marked(marks[start], continental)) is not None:
            return value
    working = _without_afterthought(reply)
    result = result_of(working, question, continental=continental) if question else _unlabelled(working, continental)
    return result or _spelt_out(reply.rstrip("."))


def _marked(mark: Stated | re.Match[str], continental: bool) -> str | None:
    """The number in a box, or after a label."""
    if isinstance(mark, Stated):
        return next((number.value for number in quantities(mark.text.rpartition("=")[2], continental)), None)
    following = mark.string[mark.end() : mark.end() + _REACH]
    return None if is_aside(mark) else _stated(following, continental, tentative=_may_open_the_working(mark))


def _without_afterthought(reply: str) -> str:
    first_digit = re.search(r"\d", reply)
    check = _AFTERTHOUGHT.search(reply, first_digit.end()) if first_digit else None
    if not check:
        return reply
    conclusion = _CONCLUSION.search(reply, check.end())
    return reply if conclusion and re.search(r"\d", reply[conclusion.end() :]) else reply[: check.start()]


def _unlabelled(reply: str, continental: bool) -> str | None:
    """A number that stands alone at the top, or is the only bold one with no sum after it, or else the last."""
    if opening := re.match(r"[*$€£]*(-?\d[\d,./]*)[*%.]*\n\n", reply):
        return _bold_or_last(opening[1], continental)
    if (first := _BOLD_ANSWER_FIRST.match(reply)) and not _GOES_ON.search(reply, first.end()):
        return _bold_or_last(first[1], continental)
    lines = [line for line in reply.splitlines() if re.search(r"\d", line)] or [""]
    bold = [at for at, line in enumerate(lines) if _bold_numbers(line)]
    rest = "\n".join(lines[bold[0] + 1 :]) if bold else ""
    is_explained = len(bold) == 1 and re.match(r"(?:That|This)(?: is|['’]s| comes)", rest) and "=" not in rest
    return _bold_or_last(lines[bold[0] if is_explained else -1], continental)


def _may_open_the_working(label: re.Match[str]) -> bool:
    """A bare "Answer:" before any sum, or "To find the answer:", often introduces the working and not its result."""
    before = label.string[: label.start()].lower()
    if label[0] == "####" or re.search(ANSWER_VERB, label[0]) or before.endswith("final "):
        return False
    return "=" not in before or before.endswith(_BEFORE_WORKING)


def _stated(following: str, continental: bool, *, tentative: bool) -> str | None:
    """The number that a label introduces. After a tentative label, the number must stand nearly alone."""
    following = following[skipped.end() :] if (skipped := _BEFORE_NUMBER.match(following)) else following
    sentence = _SENTENCE_END.split(following, maxsplit=1)[0]
    numbers = quantities(sentence, continental)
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
        numbers = quantities(rest.rpartition("=")[2], continental) or numbers
    return numbers[0].value


def _bold_numbers(line: str) -> list[str]:
    return [span for span in line.split("**")[1:-1:2] if re.fullmatch(r"[-$€£]{0,2}\d.*(?<![:.)])", span)]


def _bold_or_last(line: str, continental: bool) -> str | None:
    bold = _bold_numbers(line)
    if len(bold) == 1 and "=" not in line.partition(f"**{bold[0]}**")[2] + bold[0]:
        return quantities(bold[0], continental)[0].value
    numbers = quantities(_TRAILING_ASIDE.sub("", line[-_REACH:]), continental) or quantities(line, continental)
    return numbers[-1].value if numbers else None


def _spelt_out(text: str) -> str | None:
    words, half, rest = text[:_REACH].strip(" \n*").partition(" and a half")
    if rest or (value := spelt_number(words)) is None:
        return None
    return canonical(f"{Decimal(value.numerator) / value.denominator + Decimal('0.5' if half else 0):f}")
