"""Tell random letters from words, in any language that is written in plain Latin letters."""

import math
import re

_VOWELS = "aeiou"
# Model-written estimates. After 0, 1, and 2 or more consonants, the chance that a vowel comes next.
_VOWEL_CHANCE = (0.25, 0.62, 0.72)
# The chance of each consonant, given that one comes.
_CONSONANT_CHANCE = (
    dict.fromkeys("nrstl", 0.1) | dict.fromkeys("cdhkm", 0.055) | dict.fromkeys("bfgpvwy", 0.028)
) | dict.fromkeys("jqxz", 0.00725)
# In nats. An odd name or abbreviation alone stays below it.
_LEAST_EVIDENCE = 4
_LEAST_LETTERS = 12
_LEAST_PLAIN_SHARE = 0.8
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]+")
# Two letters for one sound.
_DIGRAPH = re.compile(r"[cs][hz]|rz|th")
_COMMON_WORDS = frozenset("the and of to in is was for with that by my it you".split())


def is_gibberish(text: str) -> bool:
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
