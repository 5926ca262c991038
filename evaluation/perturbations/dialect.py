"""From Standard American English towards African American English (AAE).

The table is model-written, and no speaker has checked it. It has a few widely described features of the dialect's
grammar and of its informal spelling, and no slang. It tests whether those features cost a model accuracy; it does not
produce natural AAE. Features that would change a tense or a count of negations are left out.
"""

import random
import re

from evaluation.instances import Instance
from evaluation.perturbations.rewriting import in_case_of, rewrite_question

_VERB = r"(?= (?:be|buy|do|get|give|go|have|make|need|pay|put|run|see|sell|spend|take|tell|use|eat|find|help)\b)"
_PREDICATE = r"(?= (?:an?|the|[a-z]{2,}(?<!th)ing)\b)"
_GOES_ON = r"(?= \w)"
# A pattern and what it becomes. The first that matches wins.
_TABLE = [
    # Negation with "ain't".
    (rf"(?:am not|is not|are not|isn['’]t|aren['’]t){_GOES_ON}", "ain't"),
    # No copula in the present tense.
    *((rf"(?<!of ){who}(?: are|['’]re){_PREDICATE}", who) for who in ("you", "we", "they")),
    *((rf"{who} is{_PREDICATE}", who) for who in ("he", "she")),
    # One verb form for every person.
    (r"does not|doesn['’]t", "don't"),
    *((f"does {who}", f"do {who}") for who in ("he", "she", "it")),
    *((f"{who} has", f"{who} have") for who in ("he", "she")),
    *((f"{who} were", f"{who} was") for who in ("you", "we", "they")),
    ("needs to", "need to"),
    # Existential "it".
    (r"there (?:is|are)(?= (?:an?|some|\d+)\b)", "it's"),
    # Pronouns.
    (rf"you all{_GOES_ON}|all of you", "y'all"),
    ("himself", "hisself"),
    ("themselves", "theyselves"),
    (r"those(?= (?!is\b|was\b|has\b|as\b)[a-z]+s\b)", "them"),
    # Spellings of speech, many of them shared with other informal English.
    (f"going to{_VERB}", "gonna"),
    (f"about to{_VERB}", "finna"),
    (f"trying to{_GOES_ON}", "tryna"),
    (f"wants? to{_GOES_ON}", "wanna"),
    ("because", "'cause"),
    *(
        (word, f"{word[:-1]}'")
        for word in "something nothing going doing getting making working playing looking talking".split()
    ),
]
_FEATURES = "|".join(f"({pattern})" for pattern, _ in _TABLE)
_FEATURE = re.compile(rf"(?<![\w'’-])(?:{_FEATURES})(?![\w'’-])", re.IGNORECASE)


def to_dialect(instance: Instance, rng: random.Random) -> Instance:
    def feature(match: re.Match[str]) -> str:
        _, replacement = _TABLE[(match.lastindex or 1) - 1]
        # Capitals after the first letter mark stress or a title, so such a phrase is left alone.
        return in_case_of(match[0], replacement) if match[0][1:].islower() else match[0]

    return rewrite_question(instance, _FEATURE, feature, phrases=instance.key_words)
