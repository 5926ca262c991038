"""Contract what is written out, and write out what is contracted."""

import random
import re

from evaluation.instances import Instance
from evaluation.perturbations.rewriting import in_case_of, rewrite_question

_SHORT = {
    **{f"{verb} not": f"{verb}n't" for verb in "do does did is are was were has have had could should would".split()},
    **{f"{subject} is": f"{subject}'s" for subject in "he she it that there what who".split()},
    **{f"{subject} are": f"{subject}'re" for subject in "you we they".split()},
    **{f"{subject} have": f"{subject}'ve" for subject in "I you we they".split()},
    **{f"{subject} will": f"{subject}'ll" for subject in "I you he she it we they".split()},
    "I am": "I'm",
    "will not": "won't",
    "cannot": "can't",
}
_LONG = {short: long for long, short in _SHORT.items()}
_SWAPS = {phrase.lower(): swapped for phrase, swapped in (_SHORT | _LONG).items()}
# Only the first letter may be a capital, so that a stressed "is NOT" stays.
_PHRASES = "|".join(f"(?i:{phrase[0]}){phrase[1:]}".replace("'", "['’]") for phrase in _SWAPS)
_PHRASE = re.compile(rf"(?<![\w'’-])(?:{_PHRASES})(?![\w'’-])")
_CLAUSE_GOES_ON = re.compile(r" (?!(?:and|or|but|than|if|when|because|while|so|now|today|too|either)\b)[\w$]")
# In "the price of it is" the pronoun is no subject, and in "older than he is" the verb is stressed.
_KEEPS_VERB_WHOLE = re.compile(r"\b(?:of|to|for|in|on|at|with|from|about|than|as|[Hh]ow \w+) $")
_PARTICIPLE = re.compile(r" (?:been|got|had|never|already|seen|done|made|taken|given|found|\w{2,}[^e]ed)\b")
# Before these words "'s" means "is". Elsewhere it may stand for "has".
_SHOWS_IS = re.compile(r" (?:a|an|the|my|your|his|her|our|their|no|very|too|\w+(?<!th)ing)\b")
# "Why don't you" cannot become "why do not you".
_OPENS_QUESTION = re.compile(r"(?:^|[.?!,:]\s+|\n|\b[Ww]hy )$")
_SUBJECT = re.compile(r" (?:I|you|he|she|it|we|they|there)\b")


def swap_contractions(instance: Instance, rng: random.Random) -> Instance:
    return rewrite_question(instance, _PHRASE, _swapped, phrases=instance.key_words)


def _swapped(match: re.Match[str]) -> str:
    phrase = match[0].lower().replace("’", "'")
    before, after = match.string[: match.start()][-30:], match.string[match.end() :][:30]
    allowed = _can_expand if "'" in phrase else _can_contract
    return in_case_of(match[0], _SWAPS[phrase]) if allowed(phrase, before, after) else match[0]


def _can_contract(phrase: str, before: str, after: str) -> bool:
    if not _CLAUSE_GOES_ON.match(after):
        return False
    if phrase.endswith("not"):
        return True
    return not _KEEPS_VERB_WHOLE.search(before) and (not phrase.endswith("have") or bool(_PARTICIPLE.match(after)))


def _can_expand(phrase: str, before: str, after: str) -> bool:
    if phrase.endswith("n't"):
        return not _SUBJECT.match(after) and (phrase == "don't" or not _OPENS_QUESTION.search(before))
    return not phrase.endswith("'s") or bool(_SHOWS_IS.match(after))
