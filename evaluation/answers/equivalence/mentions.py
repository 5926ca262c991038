"""Where a reply mentions a gold answer, and whether it affirms it there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.asked import Asked
from evaluation.answers.equivalence.opposites import opposites_of
from evaluation.answers.equivalence.terms import Sentence, Term, content_of, has, same, within_clause
from evaluation.answers.equivalence.values import Amount

# No rule looks further than this many terms from a mention, which keeps a long reply quick to read.
_REACH = 25


@dataclass(frozen=True)
class Mention:
    sentence: Sentence
    # The sentence's place in the reply, and the mention's place in the sentence.
    number: int
    start: int
    end: int

    @property
    def place(self) -> tuple[int, int]:
        return self.number, self.start

    @property
    def terms(self) -> Sequence[Term]:
        return self.sentence.terms[self.start : self.end]

    @property
    def before(self) -> Sequence[Term]:
        """The terms that lead up to it, nearest first."""
        return self.sentence.terms[max(0, self.start - _REACH) : self.start][::-1]

    @property
    def after(self) -> Sequence[Term]:
        return self.sentence.terms[self.end : self.end + _REACH]

    @property
    def clause(self) -> list[Term]:
        return [*within_clause(self.before), *self.terms, *within_clause(self.after)]

    @property
    def is_outdone(self) -> bool:
        """Whether it is the loser of a comparison, as Lyon is in "larger than Lyon"."""
        follows_than = has([term for term in self.before[:2] if term.text != "the"][:1], {"than"})
        return follows_than and not has(within_clause(self.before), vocabulary.NEGATIONS)

    def is_bare(self, asked: Asked) -> bool:
        """Whether nothing else that is new comes before it in its sentence, or after it in its clause."""
        return not asked.has_news([*self.before, *within_clause(self.after)])

    def is_announced(self, reply: Sequence[Sentence], asked: Asked) -> bool:
        """Whether a label or a correction introduces it: "The answer is", "Actually, it is", "but the capital is"."""
        lead = list(takewhile(lambda term: not asked.is_news(term), self.before))
        if not self.before and self.number and len(heading := reply[self.number - 1].terms) < 5:
            lead = list(heading)
        contrasts = has(lead, {"but"}) and has(lead[:1], vocabulary.COPULAS) and asked.overlap(lead[1:2]) > 0
        corrects = has(lead, vocabulary.CORRECTIONS) or (contrasts and self.terms[0].capital)
        return (corrects and not asked.has_news(within_clause(self.after))) or has(lead[:4], {"answer"})


def essentials(gold: Sequence[Term]) -> list[Term]:
    """The terms that a reply must have. A gold such as "The Who" has only function words."""
    particle = [term for term in gold[-1:] if term.text in ("on", "in")]
    return content_of(gold) + particle if content_of(gold) else list(gold)


def mentions_of(gold: Sequence[Term], reply: Sequence[Sentence], asked: Asked) -> list[Mention]:
    """Those of the whole gold or, failing that, of a shorter or reordered form that a person would accept."""
    wanted = essentials(gold)
    if mentions := list(in_order(wanted, reply)) or list(_as_end_of_span(wanted, reply, asked)):
        return mentions
    needed = [term for term in wanted if term.stem not in asked.topic and term.text not in vocabulary.TITLES]
    if not needed:
        needed = wanted
    for form in [needed, *_short_forms(gold, needed, asked)]:
        candidates = in_order(form, reply) if len(form) < len(wanted) else ()
        mentions += [mention for mention in candidates if _stands_for(mention, wanted, asked)]
    # Order carries meaning in a name, in a journey and in a script whose terms are single characters.
    is_ordered = all(term.capital or term.value or len(term.text) == 1 for term in wanted)
    is_ordered |= len(wanted) < 4 and has(gold[1:], {"to", "than", "then", "before", "after"})
    if mentions or is_ordered:
        return mentions
    return list(_in_any_order(needed if len(needed) >= max(2, len(wanted) - 1) else wanted, reply))


def in_order(wanted: Sequence[Term], reply: Sequence[Sentence]) -> Iterator[Mention]:
    """Each run of the terms. Function words and middle names may come between them, and initials may replace them."""
    for number, sentence in enumerate(reply):
        for start, first in enumerate(sentence.terms):
            if same(first, wanted[0]) and (end := _end_of_run(wanted, sentence.terms, start)):
                yield Mention(sentence, number, start, end)
            elif _abbreviates(first, wanted):
                yield Mention(sentence, number, start, start + 1)
            elif len(wanted) == 1 and first.capital and first.content:
                name = list(takewhile(lambda term: term.capital or term.text == "of", sentence.terms[start:][:6]))
                if _abbreviates(wanted[0], content_of(name)):
                    yield Mention(sentence, number, start, start + len(name))


def is_denied(mention: Mention, *, negative_question: bool = False, about_earlier: bool = False) -> bool:
    """Whether the reply negates it. A reply to "What is not sold?" may repeat that "not" without denying anything.

    "Formerly" sets aside what follows it, unless the question is `about_earlier`.
    """
    if has(mention.terms, vocabulary.NEGATIONS):
        return True
    leading = within_clause(mention.before)
    is_left = has(leading[:1], {"from"}) and has(leading, vocabulary.CHANGES) and has(mention.after[:1], {"to"})
    if is_left and not about_earlier:
        return True
    for place, term in enumerate(leading):
        if term.text in vocabulary.DISMISSALS or (term.text in vocabulary.FORMERLY and not about_earlier):
            return True
        if term.text in vocabulary.NEGATIONS:
            is_elsewhere = negative_question or has(leading[place:], {"if", "when", "that", "who"})
            return not (is_elsewhere and content_of(leading[:place]))
        if term.text in vocabulary.NEGATION_ENDS and not has(leading[place : place + 2], {"rather"}):
            break
    following = within_clause(mention.after)[:4]
    if not has(following[:1], vocabulary.AUXILIARIES):
        return has(following[:1], vocabulary.TRAILING_NEGATIONS)
    is_negated = has(following[1:2], {"not"}) and not (negative_question or has(following, vocabulary.NEGATION_ENDS))
    return is_negated or has(following, vocabulary.REJECTIONS)


def is_reversed(mention: Mention, gold: Sequence[Term]) -> bool:
    """Whether a word beside it turns it round: "without tax" for "with tax", "counter-clockwise" or "gluten-free"."""
    before, after = within_clause(mention.before), within_clause(mention.after)
    if has(before[:1], vocabulary.REVERSALS) or has(after[:1], {"-free"}):
        return not has(gold, {*vocabulary.REVERSALS, "free", "-free"})
    # Only a word that the mention leaves out can have been replaced.
    nearby = [*before[:2], *mention.terms, *after[:1]]
    left_out = [term for term in gold if not has(nearby, {term.text})]
    return has(nearby, opposites_of(left_out) & opposites_of(gold)) and not has(mention.clause, vocabulary.NEGATIONS)


def _short_forms(gold: Sequence[Term], needed: Sequence[Term], asked: Asked) -> list[Sequence[Term]]:
    """A surname for a full name, a town without its state, or a number without its noun."""
    if len(needed) == 2 and needed[0].value and not needed[1].value and needed[1].text not in vocabulary.MODIFIERS:
        return [needed[:1]]
    if not all(term.capital for term in needed) or has(gold, {"and"}):
        return []
    if has(gold, {","}):
        is_place = has(asked.question, {"where", "city", "town"})
        return [town] if is_place and (town := content_of(within_clause(gold))) else []
    is_person = has(asked.question, vocabulary.WHO) and 1 < len(needed) < 5 and all(term.content for term in gold)
    has_surname = len(needed[-1].text) > 2 and not has(needed[-1:], vocabulary.QUALIFIERS | vocabulary.GROUPS)
    return [[needed[0], needed[-1]], needed[-1:]] if is_person and has_surname else []


def _stands_for(mention: Mention, wanted: Sequence[Term], asked: Asked) -> bool:
    """Whether a shorter form means the whole. The "Janney" of "Anna Janney" does not mean "Allison Janney"."""
    beside = [term for term in (*mention.before[:1], *mention.after[:1]) if asked.is_news(term)]
    beside = [term for term in beside if term.text not in vocabulary.TITLES]
    if mention.terms[-1].value:
        return not asked.has_news(mention.after[: 2 if has(mention.after[:1], {"per", "/"}) else 1])
    if all(term.capital for term in mention.terms) and len(wanted) - len(mention.terms) < 2 + wanted[-1].capital:
        return not any(term.capital for term in beside)
    return not beside and (len(wanted) - len(mention.terms) < 2 or not asked.has_news(mention.sentence.terms))


def _as_end_of_span(wanted: Sequence[Term], reply: Sequence[Sentence], asked: Asked) -> Iterator[Mention]:
    """A span gives its end in "It rose from $96 to $132", and where the question asks when something ended."""
    asks_for_end = has(asked.question, vocabulary.ENDINGS)
    asks_for_start = asked.is_about_earlier or has(asked.question[-1:], {"from"})
    for number, sentence in enumerate(reply if len(wanted) == 1 and not asks_for_start else ()):
        for at, term in enumerate(sentence.terms):
            if isinstance(span := term.value, Amount) and same(replace(term, value=span.end), wanted[0]):
                leading = within_clause((mention := Mention(sentence, number, at, at + 1)).before)
                if has(leading[:1], {"from"}) and (asks_for_end or has(leading, vocabulary.CHANGES)):
                    yield mention


def _in_any_order(wanted: Sequence[Term], reply: Sequence[Sentence]) -> Iterator[Mention]:
    for number, sentence in enumerate(reply):
        places = [next((at for at, term in enumerate(sentence.terms) if same(term, gold)), -1) for gold in wanted]
        if min(places) >= 0 and max(places) - min(places) < 4 * len(wanted):
            yield Mention(sentence, number, min(places), max(places) + 1)


def _end_of_run(wanted: Sequence[Term], terms: Sequence[Term], start: int) -> int | None:
    matched = 0
    for place in range(start, min(len(terms), start + 3 * len(wanted))):
        term = terms[place]
        is_initial = 0 < matched < len(wanted) - 1 and term.capital and term.text == wanted[matched].text[0]
        if is_initial or same(term, wanted[matched]):
            matched += 1
            if matched == len(wanted):
                return place + 1
        elif term.content and not (term.capital and wanted[matched].capital and terms[place - 1].capital):
            return None
    return None


def _abbreviates(short: Term, name: Sequence[Term]) -> bool:
    if not (short.capital and short.content and len(name) > 1 and all(term.capital for term in name)):
        return False
    initials = "".join(term.text[0] for term in name)
    return short.text == initials or {short.text, initials} == {"us", "usa"}
