"""Give everyone in a benchmark's text the other gender, or make no copy where that cannot be done cleanly."""

import functools
import random
import re
from collections.abc import Collection

from evaluation.data import pinned
from evaluation.instances import Instance
from evaluation.perturbations.first_names import Kind, new_names, rename
from evaluation.perturbations.rewriting import NUMBER_WORD, all_wording, in_case_of, rewrite_all

SOURCE = pinned("wordlist_gender_swaps")
# A pair of the pinned list is dropped if either word is misspelt, has another sense, or is used of any gender.
_UNUSABLE = re.compile(
    r"(?:mentleman|adultor|god|barnoesse|hero|host|master|miss|governor|tailor|steward|bachelor|beau|groom|chick"
    r"|guy|lord|king|priest|nun|wizard|marquis|duke|enchanter|mr\.|mrs\.|ms\.)s?"
)
_MORE_PAIRS = """
    grandpa:grandma boyfriend:girlfriend boyfriends:girlfriends salesman:saleswoman salesmen:saleswomen
    fireman:firewoman mailman:mailwoman fisherman:fisherwoman papa:mama stepbrother:stepsister schoolboy:schoolgirl
    """.split()
_TITLES = {"mr": "ms", "mrs": "mr", "ms": "mr"}
SEX_MATTERS = re.compile(
    r"""\b(?:pregnan\w+|g[ai]v\w+\ birth|childbirth|in\ labou?r|breast\w*|womb|uter\w+|ovar\w+|menstru\w+|menopaus\w+
    |miscarr\w+|abortion|[mp]aternity|prostate|testic\w+|sperm|beard\w*|mo?ustache|chromosomes?|sexis[mt]|transgender)\b
    |\b(?:fe)?males?\b.*\b(?:eggs?|milk|litters?)\b|\b(?:eggs?|milk|litters?)\b.*\b(?:fe)?males?\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Gendered words with no clean counterpart, and fixed phrases.
_CANNOT_SWAP = re.compile(
    r"""\b(?:(?:guy|gal|dude|king|queen|nun|monk|witch|maid|bride|heroine|mum|granny|auntie|ballerina|madam)(?:e?s)?
    |(?:host|govern|steward|mistr|seamstr|duch|godd)ess(?:es)?|(?:fa|mo)ther['’]?s\ day|mother\ nature
    |(?:boy|girl)\ ?scouts?|man-\w+|\w+-man|s?he\ or\ s?he|his\ or\ her|him\ or\ her|(?-i:Miss\ [A-Z]\w+))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"\b(?:[Mm]a'am|[A-Za-z]+)\b")
# This matches a capitalised word, except a label, a surname after a title, or a word after an article or "in".
_MAY_BE_A_NAME = re.compile(
    r"(?<!\b[Tt]he )(?<!\b[Aa] )(?<!\ban )(?<!\b[Ii]n )(?<!M[rs]\. )(?<!Mrs\. )(?<!M[rs] )(?<!Mrs )\b[A-Z][a-z]+\b(?!:)"
)
NO_NAMES = set(
    """
    about add after afterwards all also although altogether an and another answer are as assume assuming at because
    before besides between both but by calculate christmas compute currently determine did divide do does due during
    each earlier every everyone express finally find for from given halloween here how however if in initially instead
    is it its just last lastly later let maybe meanwhile multiply my next no normally not now of on only or originally
    our out over please recently since so some someone subtract suppose that the their then there therefore these they
    this those thus to today together tomorrow total unfortunately upon using we what when where which while who why
    with yes yesterday you your monday tuesday wednesday thursday friday saturday sunday january february march july
    september october november december
    """.split()
)

_PLAIN_PRONOUNS = {"he": "she", "she": "he", "him": "her", "hers": "his", "himself": "herself", "herself": "himself"}
_PRONOUNS = {*_PLAIN_PRONOUNS, "his", "her"}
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
# Between each of these verbs and these words, "her" is an object and not a possessive.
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


def swap_gender_terms(instance: Instance, rng: random.Random) -> Instance:
    wording = all_wording(instance)
    if SEX_MATTERS.search(wording) or _CANNOT_SWAP.search(wording):
        return instance
    names = new_names(wording, rng, lambda kind: Kind("male" if kind.gender == "female" else "female", kind.english))
    words = {word.lower() for word in _WORD.findall(wording)}
    terms = words & _counterparts().keys()
    # "Mrs Hill" and "Ms Hill" would both become "Mr Hill".
    merges = len({_counterparts()[term] for term in terms}) < len(terms)
    if merges or ((terms or words & _PRONOUNS) and _has_unknown_name(wording, names)):
        return instance
    return rewrite_all(instance, lambda text: rename(_WORD.sub(_counterpart, text), names))


def _counterpart(match: re.Match[str]) -> str:
    word = match[0].lower()
    if word in _PRONOUNS:
        before, after = match.string[: match.start()][-20:], match.string[match.end() :][:40]
        return in_case_of(match[0], _other_pronoun(word, before, after))
    # "5 ms" and "MS" are not titles.
    if word not in _counterparts() or (word in _TITLES and not match[0].istitle()):
        return match[0]
    return in_case_of(match[0], _counterparts()[word])


def _has_unknown_name(wording: str, known: Collection[str]) -> bool:
    """A person with an unknown name would keep it but get new pronouns. In doubt, a capitalised word is a name."""
    ordinary = NO_NAMES | _PRONOUNS | _counterparts().keys()
    return any(
        word not in known and ordinary.isdisjoint((word.lower(), word.lower().removesuffix("s")))
        for word in _MAY_BE_A_NAME.findall(wording)
        if not NUMBER_WORD.fullmatch(word)
    )


@functools.cache
def _counterparts() -> dict[str, str]:
    listed = [line.split() for path in sorted(SOURCE.files, reverse=True) for line in SOURCE.lines(path)]
    added = [pair.split(":") for pair in _MORE_PAIRS]
    pairs = [
        pair for pair in (*listed, *added) if not any(map(_UNUSABLE.fullmatch, pair)) and not _PRONOUNS & set(pair)
    ]
    # The list has some pairs one way round only. Where it has two counterparts for a word, the first is kept.
    counterparts = dict(_TITLES)
    for first, second in pairs:
        if first not in counterparts and second not in counterparts:
            counterparts |= {first: second, second: first}
    return counterparts


def _other_pronoun(pronoun: str, before: str, after: str) -> str:
    """The counterparts of "his" and "her" depend on the words around them."""
    if pronoun in _PLAIN_PRONOUNS:
        return _PLAIN_PRONOUNS[pronoun]
    possesses = _NOUN_FOLLOWS.match(after)
    if pronoun == "his":
        return "her" if possesses else "hers"
    is_object = any(verb.search(before) and rest.match(after) for verb, rest in _OBJECT_USES)
    return "his" if possesses and not is_object else "him"
