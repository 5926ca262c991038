"""Amounts, dates and times, read so that they compare by value."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from evaluation.answers.equivalence.units import CURRENCY, UNIT, Unit, as_meant, unit_named
from evaluation.answers.numerals import NUMBER_WORD, numeral_at, spelt_number

_MONTHS = "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)?".split()
_MONTHS += "oct(?:ober)? nov(?:ember)? dec(?:ember)?".split()
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b"
_DAY = r"(?P<day>[0-3]?\d(?:st|nd|rd|th)?|(?:twenty[- ]|thirty[- ])?(?:first|second|third|[a-z]{3,8}th))\b(?!:\d)"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)(?!\d)(?:[T ]00:00(?::00)?)?",
        r"(?P<day>[0-3]?\d)(?P<mark>[-/.])(?P<month>[0-3]?\d)(?P=mark)(?P<year>[12]\d{3}|(?<=/)\d\d)(?!\d)",
        rf"{_DAY}(?:\.? |-| of ){_MONTH}(?:\.?,?[ -]{_YEAR})?",
        rf"{_MONTH}\.? (?:the )?{_DAY}(?:,? {_YEAR})?",
        rf"{_MONTH}\.?,? (?:of )?{_YEAR}",
    )
]
_HOUR = r"(?P<hour>[0-2]?\d|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_HALF_DAY = r" ?(?P<half>[ap](?:\.m\b|m\b)|in the (?:morning|afternoon|evening)|at night)"
_TIMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_HOUR}[:h](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?!\d)(?:{_HALF_DAY})?",
        rf"{_HOUR}(?:[. -](?P<minute>[0-5]\d|fifteen|thirty|forty-five))?(?: o'clock)?{_HALF_DAY}",
        rf"(?P<offset>half past|quarter past|quarter to) {_HOUR}\b(?:{_HALF_DAY})?",
        rf"{_HOUR}(?: o'clock|[ -](?P<minute>fifteen|thirty|forty-five)\b)",
        r"(?:12 )?(?P<hour>noon|midday|midnight)\b",
    )
]
_OFFSETS = {"half past": 30, "quarter past": 15, "quarter to": -15}
_NOON = 12 * 3600
_BOUNDS = {
    "<=": "<= ≤ up_to at_most no_more_than not_more_than no_later_than",
    ">=": ">= ≥ at_least no_less_than not_less_than no_fewer_than",
    "<": "< less_than fewer_than under below",
    ">": "> more_than greater_than over above exceeding in_excess_of",
}
_BOUND_NAMED = {name.replace("_", " "): bound for bound, names in _BOUNDS.items() for name in names.split()}
_BEFORE = re.compile(
    rf"(?i)(?:(?P<bound>{'|'.join(_BOUND_NAMED)}) ?)?(?P<between>between )?"
    rf"(?P<minus>(?<![\w)%])-|minus |negative )?(?:(?P<currency>{CURRENCY}) ?)?"
)
_AFTER = re.compile(r"(?i)(?P<more>\+(?! ?\d)| or (?:more|over|above|older)\b(?! [a-z]*ly))| or (?:less|fewer|under)\b")
_FRACTION = re.compile(r"(?:(?: and | |-)(?P<top>\d{1,3}))?/(?P<bottom>[1-9]\d{0,5})(?![\d/])| and a half")
_SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "billion": 10**9, "bn": 10**9}
_SCALES |= {"trillion": 10**12, "万": 10**4, "亿": 10**8}
_SCALE = re.compile(rf"(?i) ?({'|'.join(_SCALES)})(?![a-z])")
_EXPONENT = re.compile(r"[eE]([-+]?\d{1,3})\b")
_MONEY_SCALE = re.compile(r"(?i)[mb]\b")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_UNIT_AFTER = re.compile(rf"(?i)(?: ?|-)(?:(?:full|whole|calendar|more) )?({UNIT})")
_SINGLE = re.compile(r"(?i)an?(?= (?:hour|day|week|fortnight|month|year)\b)")
_RANGE = re.compile(r"(?i) ?[-–] ?| to | through | until ")
_AND = re.compile(r"(?i),? (?:and )?")
_LONGEST_NUMBER = 30


@dataclass(frozen=True)
class Amount:
    # Both ends are the same unless it is a range.
    low: Fraction
    high: Fraction
    unit: Unit | None = None
    bound: str = ""

    def gives(self, gold: "Value") -> bool:
        if not isinstance(gold, Amount):
            is_hour = isinstance(gold, Time) and self == Amount(self.low, self.low) and self.low in range(1, 13)
            return is_hour and Time(frozenset({int(self.low) * 3600, int(self.low) % 12 * 3600 + _NOON})).gives(gold)
        # "Up to 30 days" gives "30 days", but "more than 30 days" does not.
        if self.bound != gold.bound and not (self.bound.endswith("=") and not gold.bound):
            return False
        if self.unit and gold.unit:
            unit, gold_unit = as_meant(self.unit, gold.unit), as_meant(gold.unit, self.unit)
            return unit.fits(gold_unit) and self._in(unit) == gold._in(gold_unit)
        is_share = any(amount.unit and amount.unit.measures == "share" for amount in (self, gold))
        return self._in(None) == gold._in(None) or (is_share and self._in(self.unit) == gold._in(gold.unit))

    def rivals(self, gold: "Value") -> bool:
        """Whether it could be an answer to the same question."""
        if not isinstance(gold, Amount):
            return isinstance(gold, Date) and self.is_year
        if self.unit and gold.unit:
            return as_meant(self.unit, gold.unit).measures == as_meant(gold.unit, self.unit).measures
        return self.is_year == gold.is_year

    def is_near(self, gold: "Value") -> bool:
        """Whether a person might accept it all the same: as rounded, as converted, or as less exact."""
        if not isinstance(gold, Amount):
            return isinstance(gold, Date) and gold.year == self.low
        if self.unit and gold.unit and self.unit.system != gold.unit.system:
            return self.low != gold.low or "working" in (self.unit.system, gold.unit.system)
        if (self.low == gold.low or self.high == gold.high) and self.unit in (None, gold.unit):
            return {self.bound[:1], gold.bound[:1]} != {"<", ">"}
        return gold.low.denominator > 100 and abs(self.low - gold.low) < abs(gold.low) / 50

    @property
    def end(self) -> "Amount":
        return replace(self, low=self.high)

    @property
    def is_year(self) -> bool:
        return not self.unit and self.low.denominator == 1 and 1000 <= self.low <= 2200

    def _in(self, unit: Unit | None) -> tuple[Fraction, Fraction]:
        size = unit.size if unit else 1
        return self.low * size, self.high * size


@dataclass(frozen=True)
class Date:
    year: int | None
    # Each month and day that it may mean: 03/04/2021 has two readings.
    readings: frozenset[tuple[int, int | None]]

    def gives(self, gold: "Value") -> bool:
        if isinstance(gold, Amount):
            return gold.is_year and self.year == gold.low == gold.high
        if not isinstance(gold, Date) or gold.year not in (None, self.year):
            return False
        return any({(month, day), (month, None)} & gold.readings for month, day in self.readings)

    def rivals(self, gold: "Value") -> bool:
        return isinstance(gold, Date) or (isinstance(gold, Amount) and gold.is_year)

    def is_near(self, gold: "Value") -> bool:
        return gold.gives(self)


@dataclass(frozen=True)
class Time:
    # Each second of the day that it may mean: 9:30 has two readings, and 09:30 has one.
    readings: frozenset[int]

    def gives(self, gold: "Value") -> bool:
        return isinstance(gold, Time) and bool(self.readings & gold.readings)

    def rivals(self, gold: "Value") -> bool:
        return isinstance(gold, Time)

    def is_near(self, gold: "Value") -> bool:
        return False


Value = Amount | Date | Time


def value_at(text: str, start: int, *, continental: bool = False) -> tuple[Value, int] | None:
    """The value that is written at `start`, if there is one, and where it ends."""
    if text[start].isalpha() and not text[start].isascii():
        return None
    return _date(text, start) or _time(text, start) or _amount(text, start, continental)


def _whole_number(word: str) -> int:
    digits = re.match(r"\d+", word)
    return int(digits[0] if digits else spelt_number(word) or 0)


def _date(text: str, start: int) -> tuple[Value, int] | None:
    if not (match := next(filter(None, (pattern.match(text, start) for pattern in _DATES)), None)):
        return None
    parts = match.groupdict()
    day = _whole_number(parts["day"]) if parts.get("day") else None
    named = (number for number, name in enumerate(_MONTHS, 1) if re.fullmatch(name, parts["month"].lower()))
    month = next(named, None) or _whole_number(parts["month"])
    year = int(parts["year"].rjust(3, "0").rjust(4, "2")) if parts["year"] else None
    orders = {(month, day), (day or 0, month)} if parts.get("mark") else {(month, day)}
    readings = frozenset((month, day) for month, day in orders if 1 <= month <= 12 and day != 0)
    is_verb = parts["month"] == "may" and not year
    return (Date(year, readings), match.end()) if readings and not is_verb else None


def _time(text: str, start: int) -> tuple[Value, int] | None:
    if not (match := next(filter(None, (pattern.match(text, start) for pattern in _TIMES)), None)):
        return None
    parts = {name: part.lower() for name, part in match.groupdict().items() if part}
    if parts["hour"] in ("noon", "midday", "midnight"):
        return Time(frozenset({0 if parts["hour"] == "midnight" else _NOON})), match.end()
    hour, minute, second = (_whole_number(parts.get(name, "0")) for name in ("hour", "minute", "second"))
    moment = (hour * 60 + minute + _OFFSETS.get(parts.get("offset", ""), 0)) * 60 + second
    if half := parts.get("half"):
        readings = {moment % _NOON + (0 if half in ("am", "a.m", "in the morning") else _NOON)}
    elif hour > 12 or parts["hour"].startswith("0"):
        readings = {moment}
    else:
        readings = {moment % _NOON, moment % _NOON + _NOON}
    return Time(frozenset(readings)), match.end()


def _amount(text: str, start: int, continental: bool) -> tuple[Value, int] | None:
    if not (first := _single_amount(text, start, continental)):
        return None
    amount, end = first
    is_between = text[start : start + 8].lower() == "between "
    link = (_AND if is_between else _RANGE).match(text, end)
    if link and not _time(text, link.end()) and (second := _single_amount(text, link.end(), continental)):
        upper = second[0]
        if amount.unit in (None, upper.unit) or not upper.unit:
            # The second year of "1665-66" has lost its century.
            high = upper.low + amount.low // 100 * 100 if amount.is_year and upper.low < 100 else upper.low
            amount, end = replace(amount, high=high, unit=upper.unit or amount.unit), second[1]
    elif amount.unit and (link := _AND.match(text, end)) and (second := _single_amount(text, link.end(), continental)):
        # "1 hour and 30 minutes" is one amount.
        unit, smaller = amount.unit, second[0].unit
        if smaller and smaller.fits(unit) and second[0].low * smaller.size < unit.size and "," not in link[0]:
            total = amount.low + second[0].low * smaller.size / unit.size
            amount, end = replace(amount, low=total, high=total), second[1]
    if not amount.bound and (after := _AFTER.match(text, end)):
        amount, end = replace(amount, bound=">=" if after["more"] else "<="), after.end()
    return amount, end


def _single_amount(text: str, start: int, continental: bool) -> tuple[Amount, int] | None:
    before = _BEFORE.match(text, start)
    if not before or not (number := _number(text, before.end(), continental)):
        return None
    if before.end() > start and (_date(text, before.end()) or _time(text, before.end())):
        return None
    size, end = number
    unit = unit_named(before["currency"]) if before["currency"] else None
    if (unit or text[end : end + 1] == "M") and (scale := _MONEY_SCALE.match(text, end)):
        size, end = size * 10 ** (6 if scale[0] in "mM" else 9), scale.end()
    after = _UNIT_AFTER.match(text, end)
    if after and (named := unit_named(after[1])) and (not unit or named.measures == unit.measures):
        unit, end = named, after.end()
    # Digits that run into letters are a name, such as "3D".
    if re.match("[A-Za-z]", text[end : end + 1]):
        return None
    size = -size if before["minus"] else size
    return Amount(size, size, unit, _BOUND_NAMED.get((before["bound"] or "").lower(), "")), end


def _number(text: str, start: int, continental: bool) -> tuple[Fraction, int] | None:
    if (numeral := numeral_at(text, start, continental=continental)) and len(numeral.value) <= _LONGEST_NUMBER:
        size, end = Fraction(numeral.value), numeral.end
    elif (words := NUMBER_WORD.match(text, start)) and (spelt := spelt_number(words[0])) is not None:
        size, end = spelt, words.end()
    else:
        return (Fraction(1), single.end()) if (single := _SINGLE.match(text, start)) else None
    if exponent := _EXPONENT.match(text, end):
        return size * Fraction(10) ** int(exponent[1]), exponent.end()
    if fraction := _FRACTION.match(text, end):
        if fraction["bottom"] and not fraction["top"]:
            size /= int(fraction["bottom"])
        else:
            size += Fraction(int(fraction["top"] or 1), int(fraction["bottom"] or 2)) * (-1 if size < 0 else 1)
        end = fraction.end()
    if scale := _SCALE.match(text, end):
        return size * _SCALES.get(scale[1].lower(), 1), scale.end()
    return size, ordinal.end() if (ordinal := _ORDINAL.match(text, end)) else end
