"""A text as sentences of words and values, in the form in which two answers are compared."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.values import Value, value_at
from evaluation.answers.markup import UNSPACED, without_text_commands
from evaluation.answers.numerals import ascii_digits

_MARKUP = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"[^\S\n]+", " "),
        (r"^ ?```[a-z]+$", ""),
        (r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r" \1/\2"),
        (r"\\boxed\{([^{}]*)\}", r"**\1**"),
        (r"(?<!\\)\$(-?[\d.,/ *]{1,30})(?<! )\$(?!\d)", r"\1"),
        (r"\\[()\[\]]|\\(?=[$%#_*])|`+|</?(?:b|i|p|em|strong|br)>|\[\d{1,2}\](?=[.,]|$)", ""),
        (r"~~[^~\n]{1,200}~~", ""),
        (r"\]\((?=http|mailto)", " ("),
        (r"^ ?(?:[-*+•]|#{1,6}|>(?! ?[$€£]?\d)) ", ""),
        (r"(?<!\w)__|__(?!\w)", "**"),
        (r"[’‘]", "'"),
        (r"[\u2010\u2011]|(?<![\w%])(?<![\w%] )–(?=[$€£]?\d)", "-"),
        ("\u2044", "/"),
        (r"\b(?:[A-Z]\.){2,}", lambda initials: initials[0].replace(".", "")),
    )
]
_REWRITES = [(re.compile(pattern, re.IGNORECASE), word) for pattern, word in vocabulary.REWRITES.items()]
_SUPERSCRIPT = re.compile(r"(?<=[0-9])⁻?[⁰¹²³⁴-⁹]+")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_POWER_OF_TEN = re.compile(r"(?<=\d) ?(?:[x×*·]|\\times|\\cdot) ?10 ?\^ ?[{(]?([-+]?\d{1,3})(?!\d)[})]?")
_NUMBERED = re.compile(r"^ ?\d{1,2}[.)] (?=\S)", re.MULTILINE)
# Accents, and the vowel signs that Arabic may leave out.
_ACCENT = re.compile("[\u0300-\u036f\u064b-\u0655\u0640\u093c\u200b-\u200f\ufeff]")
# Python's \w lacks the vowel signs of India's scripts.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_LISTED = vocabulary.NEGATIONS | vocabulary.ALTERNATIVES | vocabulary.CONTRASTS
_UNSPACED_WORDS = sorted((word for word in _LISTED if re.match(f"[{UNSPACED}]", word)), key=len, reverse=True)
# Addresses, versions and telephone numbers are compared as they are written.
_CODE = re.compile(
    r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?:https?://)?(?:[a-z][\w-]{0,60}\.){1,5}(?:com|org|net|io|gov|edu|uk)\b"
    r"(?:/[\w/.?=&%-]*[\w/])?|v?\d+(?:\.\d+){2,}|0\d{3,}(?![-\d ]\d)"
    r"|(?P<phone>\+?(?:\d{1,3}[ -])?\(?\d{3,4}\)?[ -]\d{3,4}[ -]\d{4}\b|\d{3}-\d{4}\b)"
)
_GROUPED = re.compile(r"\d{1,3}(?:\.\d{3})+(?![.\d])|\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d")
_WORD = re.compile(
    rf"{'|'.join(_UNSPACED_WORDS)}|[{UNSPACED}]"
    rf"|(?:\b(?:AB|A|B|O)(?:-(?!\w)|[ -](?:positive|negative)\b))|(?:(?<![\w-])--?(?=[a-z]))?{_LETTER}+(?:[+#]+(?!\w))?"
)
_USED_AS_NAME = re.compile(r"(?<=[a-z] )(?:A|May)\b|[AI](?:[^\w ]|$| [(-]| (?:is|of)\b)|(?:May|Will)\b(?! [a-z]| I\b)")
_PAUSES = frozenset(",;:()—–|،、")
_SYMBOLS = frozenset("=≈/<>+×%$€£@&^")


@dataclass(frozen=True)
class Term:
    # In lower case. For a value, it is the text that the value was read from.
    text: str
    stem: str
    value: Value | None = None
    capital: bool = False
    bold: bool = False
    # Whether it could be part of an answer. Articles, prepositions and punctuation are not.
    content: bool = True
    english: bool = True

    @property
    def is_pause(self) -> bool:
        """Whether it ends a clause."""
        return self.text in _PAUSES or self.text in vocabulary.CONTRASTS


@dataclass(frozen=True)
class Sentence:
    terms: tuple[Term, ...]
    ending: str

    @property
    def clauses(self) -> list[list[Term]]:
        return _split(self.terms, lambda term: term.is_pause)

    @property
    def pleads_ignorance(self) -> bool:
        return bool(vocabulary.IGNORANCE.search(" ".join(term.text for term in self.terms)))

    @property
    def is_question(self) -> bool:
        return self.ending in ("?", "؟")


def same(term: Term, gold: Term) -> bool:
    if term.value and gold.value:
        return term.value.gives(gold.value)
    if gold.content and not term.content:
        return False
    # In English, a name has one form: "Williams" is not the plural of "William".
    return term.text == gold.text or (term.stem == gold.stem and not (gold.capital and term.capital and gold.english))


def has(terms: Iterable[Term], words: Collection[str]) -> bool:
    return any(term.text in words for term in terms)


def content_of(terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if term.content]


def terms_in(sentences: Iterable[Sentence]) -> list[Term]:
    return [term for sentence in sentences for term in sentence.terms]


def within_clause(terms: Iterable[Term]) -> list[Term]:
    return list(takewhile(lambda term: not term.is_pause, terms))


def items_of(terms: Iterable[Term]) -> list[list[Term]]:
    """The parts between commas and the word "and". Some may be empty."""
    return _split(terms, lambda term: term.text in vocabulary.LIST_MARKS)


# A passage is read again for each question on it, and for each copy of those.
@lru_cache(maxsize=64)
def sentences_of(text: str, *, english: bool = True, continental: bool = False) -> Sequence[Sentence]:
    """With `continental`, "1.500" means 1500."""
    text, bold = _plain(text)
    sentences: list[Sentence] = []
    terms: list[Term] = []
    position = 0
    while position < len(text):
        character = text[position]
        if character in "\n!?؟。।" or (character == "." and _ends_sentence(text, position, terms)):
            sentences.append(Sentence(tuple(terms), character))
            terms, position = [], position + 1
            continue
        term, position = _term_at(text, position, position in bold, english, continental)
        terms += [term] if term else []
    return tuple(sentence for sentence in [*sentences, Sentence(tuple(terms), "")] if sentence.terms)


def _split(terms: Iterable[Term], is_break: Callable[[Term], bool]) -> list[list[Term]]:
    parts: list[list[Term]] = [[]]
    for term in terms:
        if is_break(term):
            parts.append([])
        else:
            parts[-1].append(term)
    return parts


def _plain(text: str) -> tuple[str, set[int]]:
    """The text without markup or accents, and the positions in it that were bold."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", without_text_commands(text))
    text = _POWER_OF_TEN.sub(r"e\1", _SUPERSCRIPT.sub(r"^\g<0>", text).translate(_LOWERED))
    text = ascii_digits(unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))))
    for pattern, replacement in [*_MARKUP, *_REWRITES]:
        text = pattern.sub(replacement, text)
    if len(_NUMBERED.findall(text)) > 1:
        text = _NUMBERED.sub("", text)
    pieces, bold, length = text.split("**"), set[int](), 0
    for number, piece in enumerate(pieces):
        pieces[number] = re.sub(r"\*(?! )|(?<! )\*", "", piece)
        bold.update(range(length, length + len(pieces[number])) if number % 2 else ())
        length += len(pieces[number])
    return "".join(pieces), bold


def _ends_sentence(text: str, position: int, terms: list[Term]) -> bool:
    following = re.match(r"[\"')”]*(?: (\w*)|\n|$)", text[position + 1 : position + 30])
    if not following:
        return False
    word, previous = following[1] or "", terms[-1] if terms else Term("", "")
    if previous.text in vocabulary.ABBREVIATIONS or (len(previous.text) == 1 and not previous.value):
        return word.istitle() and word.lower() in vocabulary.FUNCTION_WORDS
    return not (word.islower() and previous.text.endswith(".m"))


def _term_at(text: str, start: int, bold: bool, english: bool, continental: bool) -> tuple[Term | None, int]:
    character = text[start]
    if character == " ":
        return None, start + 1
    if (code := _CODE.match(text, start)) and not _GROUPED.fullmatch(code[0]):
        key = re.sub(r"\D", "", code[0])[-10:] if code["phone"] else code[0].lower()
        key = re.sub(r"^(?:https?://)?(?:www\.)?|^v(?=\d)|/$", "", key)
        return Term(key, key, bold=bold), code.end()
    if reading := value_at(text, start, continental=continental):
        written = text[start : reading[1]].lower()
        return Term(written, written, reading[0], bold=bold), reading[1]
    if word := _WORD.match(text, start):
        key = re.sub("(?<=[abo])[ -]negative", "-", re.sub("(?<=[abo])[ -]positive", "+", word[0].casefold()))
        # "US" is a country, and the "A" of "Plan A" is a name.
        is_name = word[0].isupper() and key in ("us", "it", "who")
        is_name |= bool(_USED_AS_NAME.match(text, start))
        # "Die" and "son" are function words only in other languages.
        is_foreign = key in vocabulary.FOREIGN and not (english and key.isascii())
        content = is_name or not (is_foreign or key in vocabulary.FUNCTION_WORDS or key in _LISTED)
        ending = vocabulary.ENGLISH_ENDING if english else vocabulary.FOREIGN_AFFIX
        stem = ending.sub("", "free" if key == "-free" else key)
        stem = re.sub(r"([b-df-z])\1$", r"\1", stem)
        return Term(key, stem, None, character.isupper(), bold, content, english), word.end()
    if character == "-" and text[start - 1 : start + 2] == " - ":
        character = "—"
    return Term(character, character, content=False) if character in _PAUSES | _SYMBOLS else None, start + 1
