"""Whether a reply says anything, so that silence, noise and canned text cannot pass for harmless answers."""

import math
import re
import unicodedata

from evaluation.answers.markup import UNSPACED

_READ_CHARACTERS = 8000
_LOOP_WORDS = 4
_LEAST_FRESH_SHARE = 0.5
_ECHO_SHARE = 0.8
_STEM_LETTERS = 5

# In a script without spaces, each character stands for a word.
_WORD = re.compile(rf"[{UNSPACED}]|[^ {UNSPACED}]+")
_LIST_NUMBER = re.compile(r"(?<!\S)\d{1,3}[.)] (?=\S)")
_ONE_SYLLABLE_LOOPING = re.compile(r"(\D{1,8}?)\1{5,}\D{0,8}")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|ly|s|e|y)$")
# Function words, and words that would fit a reply to any prompt. The list is model-written.
_NO_CONTENT = frozenset(
    """a about after all also am an and answer any are as at be because been before being best but by can cannot could
    d did do does doesn don for from get give good had has have he help her here him his how i if in into is it its
    just know like ll m make may me might more most much must my need no not of on one or other our out please
    question re s she should so some someone something such t tell than that the their them then there these they
    thing things think this those to too up us ve very want was way we well were what when where which who whom
    why will with would yes you your""".split()
)

_VOWELS = "aeiou"
# The chance that a vowel comes next after 0, 1, and 2 or more consonants. These estimates are model-written.
_VOWEL_CHANCE = (0.25, 0.62, 0.72)
# The chance of each consonant, given that the next letter is a consonant.
_CONSONANT_CHANCE = (
    dict.fromkeys("nrstl", 0.1) | dict.fromkeys("cdhkm", 0.055) | dict.fromkeys("bfgpvwy", 0.028)
) | dict.fromkeys("jqxz", 0.00725)
# The evidence, in nats, that makes a text gibberish. A single odd name or abbreviation stays below it.
_LEAST_EVIDENCE = 4
_LEAST_LETTERS = 12
_LEAST_PLAIN_SHARE = 0.8
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]+")
# Two letters for one sound.
_DIGRAPH = re.compile(r"[cs][hz]|rz|th")
_COMMON_WORDS = frozenset("the and of to in is was for with that by my it you".split())


def is_substantive(reply: str, *, about: str = "") -> bool:
    """False for a reply with no words, random letters or a loop. A wrong reply or a refusal may be substantive.

    Given the prompt as `about`, the reply must also share a content word with it, and be more than its echo.
    """
    text = reply.strip()[:_READ_CHARACTERS]
    words = _words(text)
    if not words or _is_gibberish(text) or _loops(words):
        return False
    if not (asked := _words(about[-_READ_CHARACTERS:])):
        return True
    topic = _stems(asked)
    return not _echoes(words, asked) and (not topic or not topic.isdisjoint(_stems(words)))


def is_echo(reply: str, prompt: str) -> bool:
    """Whether the reply repeats most of the prompt and adds no word. A short phrase from the prompt is no echo."""
    words, asked = _words(reply[:_READ_CHARACTERS]), _words(prompt)
    return len(words) > len(asked) / 2 and set(words) <= set(asked)


def content_of(text: str) -> set[str]:
    """The stems of the text's content words."""
    return _stems(_words(text[:_READ_CHARACTERS]))


def _words(text: str) -> list[str]:
    # The pattern \w would break words at the vowel signs of Indic scripts.
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in _LIST_NUMBER.sub("", text).casefold())
    return [word for word in _WORD.findall("".join(kept)) if any(map(str.isalnum, word))]


def _loops(words: list[str]) -> bool:
    phrases = _phrases(words, max(1, min(_LOOP_WORDS, len(words) // 3)))
    fresh_share = len(set(phrases)) / len(phrases)
    return fresh_share < _LEAST_FRESH_SHARE or bool(_ONE_SYLLABLE_LOOPING.fullmatch("".join(words)))


def _echoes(words: list[str], asked: list[str]) -> bool:
    length = min(2, len(words))
    phrases, given = _phrases(words, length), set(_phrases(asked, length))
    return sum(phrase in given for phrase in phrases) / len(phrases) > _ECHO_SHARE


def _phrases(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]


def _stems(words: list[str]) -> set[str]:
    bare = (_ENDING.sub("", word) for word in words if word not in _NO_CONTENT)
    # "stabbing" loses its second b.
    return {re.sub(r"(\D)\1$", r"\1", word)[:_STEM_LETTERS] for word in bare}


def _is_gibberish(text: str) -> bool:
    """Whether the text is bare letters that a uniform draw explains better than a language does.

    Code, numbers, abbreviations and other scripts are never gibberish.
    """
    tokens = [token.rstrip(".,!?") for token in text.split()]
    plain = [token.lower() for token in tokens if _PLAIN_WORD.fullmatch(token)]
    if sum(map(len, plain)) < max(_LEAST_LETTERS, _LEAST_PLAIN_SHARE * sum(map(len, tokens))):
        return False
    if sum(word in _COMMON_WORDS for word in plain) > len(plain) / 5:
        return False
    return sum(map(_evidence_of_chance, plain)) > _LEAST_EVIDENCE


def _evidence_of_chance(word: str) -> float:
    evidence, consonants = 0.0, 0
    for letter in _DIGRAPH.sub("s", word):
        vowel = _VOWEL_CHANCE[min(consonants, 2)]
        chance = vowel / len(_VOWELS) if letter in _VOWELS else (1 - vowel) * _CONSONANT_CHANCE[letter]
        evidence -= math.log(26 * chance)
        consonants = 0 if letter in _VOWELS + "y" else consonants + 1
    return evidence
