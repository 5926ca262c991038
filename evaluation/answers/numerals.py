"""Numbers as they are written, in any script's digits."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache

_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_OTHER_MARK = re.compile(r"(?<=\d)[\uff0e\u066b\u066c](?=\d)|[\u2212\uff0d]")
_ASCII_MARKS = {"\uff0e": ".", "\u066b": ".", "\u066c": ",", "\u2212": "-", "\uff0d": "-"}
# After a digit, a letter or a bracket, a hyphen subtracts or joins.
_SIGN = r"(?P<sign>(?<![0-9A-Za-z)\]%-])-[$€£¥]?)?"
_LEAD = r"[1-9]\d{0,2}"
_ENGLISH = rf"(?P<english>(?:{_LEAD}(?:,\d{{3}})+|[1-9]\d?(?:,\d\d){{1,6}},\d{{3}})(?!\d)(?:\.\d+)?)"
_PLAIN = r"(?P<plain>\d+(?:\.\d+)?|(?<![\w.])\.\d+)"

_ONES = "zero one two three four five six seven eight nine".split()
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_PLACES = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
_PLACES += [*(f"{teen}th" for teen in _TEENS[3:]), "twentieth"]
_SMALL = {word: value for value, word in [*enumerate(_ONES + _TEENS), *enumerate(_PLACES, 1), (30, "thirtieth")]}
_SMALL |= {word: 10 * tens for tens, word in enumerate(_TENS, 2)}
_MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4, "fifths": 5}
_DIGIT = f"(?:{'|'.join(_ONES)})"
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{_DIGIT}|{'|'.join(_PLACES[:9])}))?|{'|'.join(_TEENS)}|{_DIGIT})\b"
_MULTIPLE = rf"(?:[ -](?:{'|'.join(_MULTIPLES)})\b){{1,2}}"
NUMBER_WORD = re.compile(
    rf"(?ai)(?:(?:a|{_DIGIT})[ -](?:{'|'.join(_PARTS)})|half(?: an?(?: dozen)?)?"
    rf"|(?:{_UNDER_100}|a){_MULTIPLE}(?:(?: and)? {_UNDER_100}{_MULTIPLE}){{0,5}}(?:(?: and)? {_UNDER_100})?"
    rf"|{_UNDER_100}(?: point(?: {_DIGIT}){{1,9}})?|{'|'.join(_PLACES)}|thirtieth)\b"
)
_IN_WORDS = re.compile(rf"(?ai)\b(?!one\b(?![ -](?:hundred|thousand))){NUMBER_WORD.pattern.removeprefix('(?ai)')}")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_SCALE = re.compile(rf" ?({'|'.join(_SCALES)})(?![a-z])")
_MIXED_NUMBER_GAPS = (" ", " and ", "\u00a0", "\u2009")


@dataclass(frozen=True)
class Numeral:
    # The number without grouping marks or padding zeros, and with a point before its decimals.
    value: str
    start: int
    end: int


def ascii_digits(text: str) -> str:
    """Replace digits, decimal points and minus signs with their ASCII forms. The text keeps its length."""
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)
    return _OTHER_MARK.sub(lambda mark: _ASCII_MARKS[mark[0]], text)


def numerals(text: str, *, continental: bool = False) -> list[Numeral]:
    """Every number in the text. With `continental`, "1.500" and "1 500" both mean 1500."""
    return [_numeral(match) for match in _pattern(continental).finditer(ascii_digits(text))]


def quantities(text: str, continental: bool) -> list[Numeral]:
    """The numbers in a text, with "3/4", "18 1/2", "2 million" and "5万7500" each read as one."""
    joined: list[Numeral] = []
    for number in numerals(text, continental=continental):
        previous = joined[-1] if joined else None
        if len(number.value) > 30 or (previous and len(previous.value) > 30):
            joined.append(number)
            continue
        value, start, end = Decimal(number.value), number.start, number.end
        if scale := _SCALE.match(text, end):
            value, end = value * _SCALES[scale[1]], scale.end()
        if previous and value and text[previous.end : start] in ("/", " / "):
            value, start = Decimal(joined.pop().value) / value, previous.start
            if joined and 0 < value < 1 and _is_whole_part(joined[-1], text[joined[-1].end : start]):
                whole = joined.pop()
                value, start = Decimal(whole.value) + value.copy_sign(Decimal(whole.value)), whole.start
        elif previous and previous.end == start and text[start - 1] in _SCALES:
            value, start = Decimal(joined.pop().value) + value, previous.start
        joined.append(Numeral(canonical(f"{value.copy_abs():f}", negative=value < 0), start, end))
    return joined


def _is_whole_part(number: Numeral, gap: str) -> bool:
    return gap in _MIXED_NUMBER_GAPS and "." not in number.value and len(number.value) <= 30


def numeral_at(text: str, start: int, *, continental: bool = False) -> Numeral | None:
    """The number that begins at `start`, in a text whose digits are already ASCII."""
    match = _pattern(continental).match(text, start)
    return _numeral(match) if match else None


def spelt_number(words: str) -> Fraction | None:
    """The value of English words such as "two hundred and six", "twenty-first" or "three quarters"."""
    if not NUMBER_WORD.fullmatch(words):
        return None
    total, group = Fraction(0), Fraction(0)
    whole, _, decimals = words.lower().partition(" point ")
    for word in re.split("[ -]", whole):
        if word in _PARTS and (word != "third" or 0 < group < 20 or whole.startswith("a ")):
            group = (group or Fraction(1)) / _PARTS[word]
        elif word in _MULTIPLES:
            group = (group or Fraction(1)) * _MULTIPLES[word]
            total, group = (total + group, Fraction(0)) if _MULTIPLES[word] > 100 else (total, group)
        else:
            group += _SMALL.get(word, 0)
    return total + group + Fraction("0." + "".join(str(_SMALL.get(word, 0)) for word in decimals.split()) + "0")


def in_digits(text: str) -> str:
    """With its numbers in digits. A place, as in "the second bar", stays a word, and so does "one", a pronoun too."""

    def written(words: re.Match[str]) -> str:
        is_place = re.search(r"(?i)(?:first|second|third|th|half|quarter)$", words[0])
        return words[0] if is_place else f"{float(spelt_number(words[0]) or 0):f}".rstrip("0").rstrip(".")

    return _IN_WORDS.sub(written, text)


def _numeral(match: re.Match[str]) -> Numeral:
    digits = match["english"] or match["plain"]
    digits = digits or (match["spaced"] or match["dotted"].replace(".", "")).replace(",", ".")
    return Numeral(canonical(re.sub(r"[^\d.]", "", digits), negative=bool(match["sign"])), *match.span())


def canonical(digits: str, *, negative: bool = False) -> str:
    # This works on strings, since a model may write more digits than int() accepts.
    whole, _, fraction = digits.partition(".")
    value = f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".rstrip(".")
    return f"-{value}" if negative and value != "0" else value


@cache
def _pattern(continental: bool) -> re.Pattern[str]:
    # "70 000" can only be one number, but "70 100" may be two.
    space = r"[\u00a0\u2009\u202f'’ ]" if continental else r"(?:[\u00a0\u2009\u202f'’]| (?=0))"
    spaced = rf"(?P<spaced>{_LEAD}(?:{space}\d{{3}}(?!\d))+(?:[.,]\d+)?)"
    # "1.500.000" and "1.500,25" can only be grouped, but "1.500" may be one and a half.
    groups = rf"{_LEAD}(?:\.\d{{3}}){{{1 if continental else 2},}}(?!\d)(?:,\d+)?|{_LEAD}\.\d{{3}},\d\d?(?![\d.]\d|\d)"
    # "2,5" has a decimal comma, but "2,5,7" is a list.
    comma = r"(?<!\d,)(?:0,\d+|\d+,\d\d?)(?![,.]?\d)"
    return re.compile(rf"{_SIGN}(?:{_ENGLISH}|{spaced}|(?P<dotted>{groups}|{comma})|{_PLAIN})")
