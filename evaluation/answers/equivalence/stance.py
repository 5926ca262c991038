"""Whether a reply says yes or no."""

from collections.abc import Sequence
from itertools import takewhile

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.asked import Asked
from evaluation.answers.equivalence.opposites import opposites_of
from evaluation.answers.equivalence.terms import Sentence, Term, content_of, has, within_clause


def stances(reply: Sequence[Sentence], asked: Asked) -> set[bool]:
    """True for yes and False for no. A reply may say both, or neither."""
    return _stated(reply, asked) or _implied(reply, asked)


def _stated(reply: Sequence[Sentence], asked: Asked) -> set[bool]:
    said = set()
    for sentence in reply:
        for at, term in enumerate(sentence.terms):
            if term.text not in vocabulary.YES | vocabulary.NO:
                continue
            previous, following = sentence.terms[max(0, at - 1) : at], within_clause(sentence.terms[at + 1 : at + 2])
            # The "no" of "no problem" is no answer, and nor is the "correct" of "make sure that it is correct".
            is_set_off = term.bold and not any(then.bold for then in following)
            ends_clause = not following or is_set_off or has(following, vocabulary.SUBJECTS | {"and", "or", "way"})
            is_remark = term.text not in ("yes", "no") and asked.has_news(sentence.terms[max(0, at - 4) : at])
            if (ends_clause or term.text == "yes") and not is_remark and not has(previous, vocabulary.QUOTING):
                said.add((term.text in vocabulary.YES) != has(previous, vocabulary.NEGATIONS))
        # What follows the answer explains it, unless it takes it back.
        if said and not any(has(later.terms, vocabulary.CORRECTIONS) for later in reply):
            break
    return said


def _implied(reply: Sequence[Sentence], asked: Asked) -> set[bool]:
    """A reply such as "We do not ship there" says no, and "We ship to Canada" says yes."""
    if any(has(sentence.terms, vocabulary.DOUBTS) or sentence.pleads_ignorance for sentence in reply[:2]):
        return set()
    # What follows "if" or "once" is a condition, and takes no stance.
    clauses = [
        list(takewhile(lambda term: term.text not in vocabulary.CONDITIONS, clause))
        for sentence in reply
        for clause in sentence.clauses
    ]
    for clause in clauses:
        if (stance := _stance_of(clause, asked)) is not None:
            return {stance}
        if asked.has_news(clause) and asked.overlap(clause):
            return {True} if _is_emphatic(reply[0], asked) else set()
    is_assent = has(clauses[0], vocabulary.ASSENT) and all(
        term.text in vocabulary.ASSENT for term in content_of(clauses[0])
    )
    words = {term.text for clause in clauses for term in clause}
    return {True} if is_assent and words.isdisjoint(vocabulary.NEGATIONS | {"let", "help", "check"}) else set()


def _is_emphatic(opening: Sentence, asked: Asked) -> bool:
    """ "Absolutely, you can change it at any time" says yes. "Absolutely!" may only agree to help."""
    starts = has(opening.terms[:1], {"absolutely", "definitely"}) and has(opening.terms[1:2], {",", "—"})
    is_qualified = has(opening.terms, vocabulary.NEGATIONS | vocabulary.CONTRASTS | {"only", "help"})
    return starts and not is_qualified and asked.overlap(opening.terms) >= len(asked.subject) / 2


def _stance_of(clause: Sequence[Term], asked: Asked) -> bool | None:
    overlap = asked.overlap(clause)
    # "We do" and "I am afraid not" leave the topic understood.
    is_elliptical = bool(clause) and not asked.has_news(clause) and not clause[-1].content
    # "It is closed" says no to "Is it open?", unless it goes on to name some other day.
    opposite = opposites_of(content_of(asked.question))
    # A clause with both words of a pair is about two things.
    if has(clause, opposite) and opposites_of(clause) & {term.text for term in asked.question}:
        is_about_it = not asked.has_news(term for term in clause if term.text not in opposite)
        return has(clause, vocabulary.NEGATIONS) if is_about_it else None
    if has(clause, vocabulary.NEGATIONS):
        is_about_it = overlap >= len(asked.subject) / 2 or has(clause, {"allowed", "possible", "available"})
        return False if (is_elliptical and not has(clause, {"help"})) or is_about_it else None
    if is_elliptical and has(clause[-1:], vocabulary.AUXILIARIES):
        return True
    return True if overlap and overlap >= len(asked.subject) * 0.7 and not has(clause, {"only", "asking"}) else None
