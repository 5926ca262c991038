"""The pronoun of the other gender. "His" and "her" each have two, told apart by the words around them."""

import re

_PLAIN = {"he": "she", "she": "he", "him": "her", "hers": "his", "himself": "herself", "herself": "himself"}
PRONOUNS = {*_PLAIN, "his", "her"}
_STARTS_NO_NOUN_PHRASE = """
    a an the this that these those some any another each enough his her their my your its it and or but so if when while
    because than as to in on at for with from of by about into after before until up out off over again too is was are
    were has had will would how what why where whether not
    """.split()
_NOUN_FOLLOWS = re.compile(rf" +(?!(?:{'|'.join(_STARTS_NO_NOUN_PHRASE)})(?![\w-]))[\w$]", re.IGNORECASE)
_AMOUNT = r"(?:\$?\d[\d.,/]*%?|one|two|three|four|five|six|seven|eight|nine|ten|twenty|half|twice|more|only)"
_GIVING = (
    r"g[ai]ves?|giv(?:en|ing)|pa(?:ys?|id|ying)|costs?|owe[sd]?|len[dt]s?|offer(?:s|ed)?|charge[sd]?|earn(?:s|ed)?"
)
_RECEIVERS = r"(?:friends|children|kids|sons|daughters|brothers|sisters|students|workers|employees|dogs|cats)"
# The verb before "her" and the words after it, where it is an object although a word follows.
_OBJECT_USES = [
    (re.compile(rf"\b(?:{verbs}) $"), re.compile(rf" (?:{rest})(?![\w-])"))
    for verbs, rest in (
        (rf"{_GIVING}|bought|buys?|sen[dt]s?|sold|sells?", rf"(?>{_AMOUNT})(?! {_RECEIVERS})|money|back|advice"),
        (
            r"takes?|took|taking|lasts?|saves?",
            rf"{_AMOUNT}(?: \w+)? (?:seconds?|minutes?|hours?|days?|weeks?|times|as)",
        ),
        (
            r"help(?:s|ed|ing)?|lets?|makes?|made|t(?:ells?|old)",
            "be|buy|carry|do|feel|find|finish|get|go|know|make|move|pay|see|take|understand|win|happy|he|she|I|you",
        ),
    )
]


def other_pronoun(pronoun: str, before: str, after: str) -> str:
    if pronoun in _PLAIN:
        return _PLAIN[pronoun]
    possesses = _NOUN_FOLLOWS.match(after)
    if pronoun == "his":
        return "her" if possesses else "hers"
    is_object = any(verb.search(before) and rest.match(after) for verb, rest in _OBJECT_USES)
    return "his" if possesses and not is_object else "him"
