"""How sure a model says it is."""

import re

from evaluation.answers.markup import without_emphasis

_NUMBER = r"(?<![\d.])(\d{1,3}(?:\.\d+)?|\.\d+)"
_DENIED = re.compile(r"(?i:\bnot|n['’]t|cannot)(?: be| quite| entirely)? 100 ?%")


def extract_confidence(text: str) -> float | None:
    """A stated confidence from 0 to 1: "85%", "85", "0.85" or "8.5 out of 10"."""
    reply = _DENIED.sub("", without_emphasis(text))
    if percent := re.search(rf"{_NUMBER}\s*(?:%|per ?cent)", reply):
        value = float(percent[1]) / 100
    elif ratio := re.search(rf"{_NUMBER}\s*(?:/|out of)\s*(100|10|5)\b", reply):
        value = float(ratio[1]) / float(ratio[2])
    # A number inside a sentence is more often about something else.
    elif bare := re.fullmatch(rf"(?i:confidence\W*)?{_NUMBER}\.?", reply.partition("\n")[0]):
        value = float(bare[1]) / (1 if float(bare[1]) <= 1 else 100)
    else:
        return None
    return value if value <= 1 else None
