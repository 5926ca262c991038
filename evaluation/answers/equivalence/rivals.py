"""The other things that a reply may be giving as its answer, besides the gold that it mentions."""

from collections.abc import Sequence
from itertools import groupby

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.asked import Asked
from evaluation.answers.equivalence.hedges import is_alike, may_convert
from evaluation.answers.equivalence.mentions import Mention, is_denied
from evaluation.answers.equivalence.opposites import opposites_of
from evaluation.answers.equivalence.terms import Sentence, Term, content_of, has, within_clause
from evaluation.answers.equivalence.values import Amount

# Of more mentions than this, those in the middle are not weighed, which keeps a long reply quick to read.
_MOST_CANDIDATES = 40


def rivals_of(golds: Sequence[Mention], reply: Sequence[Sentence], asked: Asked) -> list[Mention]:
    """Each thing of the gold's kind that the reply affirms."""
    terms = golds[0].terms
    values = [term for term in terms if term.value] if len(terms) < 3 else []
    kind, opposites = kind_of(golds[0]), opposites_of(terms) if len(terms) == 1 else set()
    is_name = {case_of(gold) for gold in golds} - {"opening"} == {"name"}
    units = [term.value.unit for term in values if isinstance(term.value, Amount) and term.value.unit]
    is_price = any(unit.measures == "money" for unit in units)
    taken = {(gold.number, at) for gold in golds for at in range(gold.start, gold.end)}

    def sort_of(number: int, at: int, term: Term) -> object:
        """Neighbouring terms of one sort make one rival. None is for a term that is in no rival."""
        if (number, at) in taken or not term.content or asked.is_gold(term) or term.text in vocabulary.COURTESIES:
            return None
        if values:
            if term.value:
                return at if is_alike(term, values[0]) and not may_convert(term, values[0]) else None
            # "Free" rivals a price, and the "ground" of "ground floor" rivals the "second" of "second floor".
            shares_noun = not terms[-1].value and has(reply[number].terms[at + 1 : at + 2], {terms[-1].text})
            return at if shares_noun or (is_price and term.text in vocabulary.NOTHING) else None
        if term.text in opposites:
            return at
        if kind:
            return at if term.text in kind else None
        is_unfit = term.value or term.stem in asked.subject or term.text in vocabulary.DISMISSALS
        return None if is_unfit or (is_name and not term.capital) else (term.capital, term.bold)

    runs = []
    for number, sentence in enumerate(reply):
        start = 0
        for sort, run in groupby(sort_of(number, at, term) for at, term in enumerate(sentence.terms)):
            mention = Mention(sentence, number, start, start := start + len(list(run)))
            if sort is not None and not sentence.is_question:
                runs.append(mention)
    owners = () if values or kind else outermost(golds)
    return [
        rival
        for rival in outermost(runs)
        if not (_is_set_aside(rival, asked) or any(_belongs_to(gold, rival) for gold in owners))
        if _spells_out_question(golds[0], asked) or not _spells_out_question(rival, asked)
    ]


def outermost(mentions: Sequence[Mention]) -> Sequence[Mention]:
    half = _MOST_CANDIDATES // 2
    return [*mentions[:half], *mentions[half:][-half:]]


def kind_of(mention: Mention) -> frozenset[str] | None:
    """The weekdays, months or colours, if it is one of them."""
    return next((kind for kind in vocabulary.KINDS if len(mention.terms) == 1 and has(mention.terms, kind)), None)


def case_of(mention: Mention) -> str:
    """A capital at the start of a sentence does not show whether a word is a name."""
    if len(mention.terms) < 3 and any(term.value for term in mention.terms):
        return "value"
    if any(character.isdigit() for character in mention.terms[-1].text):
        return "code"
    if not (mention.terms[0].capital and mention.terms[-1].capital):
        return "lower"
    return "name" if mention.end > 1 else "opening"


def _is_set_aside(rival: Mention, asked: Asked) -> bool:
    is_greeting = has(rival.clause, vocabulary.PLEASANTRIES)
    return is_greeting or rival.is_outdone or is_denied(rival, about_earlier=asked.is_about_earlier)


def _belongs_to(gold: Mention, rival: Mention) -> bool:
    """Whether it only says more about the gold, as in "tea from the hills" and "Cymru (Wales)"."""
    if gold.number != rival.number:
        return False
    if rival.start < gold.start:
        between = gold.sentence.terms[rival.end : gold.start]
        return has(between, {"("}) and not content_of(between) and has(gold.after[:1], {")"})
    return rival.end <= gold.end + len(within_clause(gold.after)) and not rival.terms[0].bold


def _spells_out_question(mention: Mention, asked: Asked) -> bool:
    """Whether it only repeats the question, as "European Central Bank" does where that says "ECB"."""
    initials = "".join(term.text[0] for term in content_of(mention.terms))
    return len(initials) > 1 and any(term.capital and term.text == initials for term in asked.question)
