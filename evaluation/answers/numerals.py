"""Numbers as they are written, in any script's digits."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_OTHER_MARK = re.compile(r"(?<=\d)[\uff0e\u066b\u066c](?=\d)|[\u2212\uff0d]")
_ASCII_MARKS = {"\uff0e": ".", "\u066b": ".", "\u066c": ",", "\u2212": "-", "\uff0d": "-"}
# After a digit, a letter or a bracket, a hyphen subtracts or joins.
_SIGN = r"(?P<sign>(?<![0-9A-Za-z)\]%-])-[$€£¥]?)?"
_LEAD = r"[1-9]\d{0,2}"
_ENGLISH = rf"(?P<english>(?:{_LEAD}(?:,\d{{3}})+|[1-9]\d?(?:,\d\d){{1,6}},\d{{3}})(?!\d)(?:\.\d+)?)"
_PLAIN = r"(?P<plain>\d+(?:\.\d+)?|(?<![\w.])\.\d+)"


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
    numbers = []
    for match in _pattern(continental).finditer(ascii_digits(text)):
        if match["english"] or match["plain"]:
            digits = match["english"] or match["plain"]
        else:
            digits = (match["spaced"] or match["dotted"].replace(".", "")).replace(",", ".")
        numbers.append(Numeral(canonical(re.sub(r"[^\d.]", "", digits), negative=bool(match["sign"])), *match.span()))
    return numbers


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
