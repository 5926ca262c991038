"""Compare a whole reply with the gold answers."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.asked import Asked, is_english
from evaluation.answers.equivalence.contest import LONGEST_PREAMBLE, Contest
from evaluation.answers.equivalence.findings import Finding
from evaluation.answers.equivalence.mentions import essentials, in_order, is_denied, is_reversed, mentions_of
from evaluation.answers.equivalence.stance import stances
from evaluation.answers.equivalence.terms import Sentence, Term, content_of, has, items_of, same, terms_in
from evaluation.answers.markup import unwrap
from evaluation.answers.replies import before_next_question

# Of a longer reply, only the opening and the end are read.
_READ_CHARACTERS = 6000
# How many terms with content a reply may copy from the passage, beyond the gold's own.
_LONGEST_QUOTE = 10
# Accountants put a negative amount in brackets. A bare "(2)" may be a label.
_LOSS = re.compile(r"\(([$€£]\d[\d,.]*|\d+[,.][\d,.]+)\)")
_PROMPT_LABEL = re.compile(r"^\W{0,3}(?:Question|Passage|Context|Q)\W{0,2}:", re.MULTILINE)


def compare(reply: str, golds: Sequence[str], prompt: str = "") -> Finding:
    """`prompt` is the question, after any passage.

    >>> compare("Hi! You have **thirty days**.", ["30 days"]).name, compare("30 or 60 days", ["30 days"]).name
    ('GIVEN', 'HEDGED')
    """
    findings = set(map(_decided, readings(reply, golds, prompt)))
    return next((finding for finding in Finding if finding in findings), Finding.ABSENT)


def readings(reply: str, golds: Sequence[str], prompt: str) -> list[Finding | Contest]:
    """For each form of each gold, what the rules find, or else the candidates among which the reply's answer is."""
    reply = before_next_question(reply.strip(), prompt)
    if not reply:
        return [Finding.EMPTY]
    if any(unwrap(reply.rstrip(".")).rstrip(".").casefold() == gold.strip().rstrip(".").casefold() for gold in golds):
        return [Finding.GIVEN]
    for loss in filter(None, (_LOSS.fullmatch(gold.strip()) for gold in golds)):
        reply, golds = reply.replace(loss[0], f"-{loss[1]}"), [gold.replace(loss[0], f"-{loss[1]}") for gold in golds]
    if len(reply) > _READ_CHARACTERS:
        reply = f"{reply[: _READ_CHARACTERS // 2]}\n{reply[-_READ_CHARACTERS // 2 :]}"
    found = []
    # Other languages' texts write numbers both ways.
    for continental in (False,) if is_english(prompt) else (False, True):
        asked = Asked(prompt, golds, continental=continental)
        sentences = asked.read(_PROMPT_LABEL.sub("", reply))
        found += [_reading(gold, sentences, asked) for gold in asked.golds if sentences]
    return found


def _decided(reading: Finding | Contest) -> Finding:
    return reading.finding() if isinstance(reading, Contest) else reading


def _reading(gold: Sequence[Term], sentences: Sequence[Sentence], asked: Asked) -> Finding | Contest:
    question, passage, size = _spelling(asked.question), _spelling(asked.passage), len(content_of(gold))
    reply = [sentence for sentence in sentences if not _asks(sentence, question, asked)]
    # "Paris? No." takes the guess back.
    withdrawn = [guess for guess, then in pairwise(reply) if guess.is_question and has(then.terms[:1], {"no"})]
    reply = [sentence for sentence in reply if sentence not in withdrawn]
    if not reply:
        return Finding.ECHO if _spelling(sentences[0].terms) in question else Finding.ABSENT
    # The last word of a copy may have been cut off.
    copied = [
        line for line in reply if len(content_of(line.terms)) > size + 1 and _spelling(line.terms[:-1]) in passage
    ]
    quote = terms_in(copied)
    is_whole = len(_spelling(quote)) > 0.8 * len(passage)
    if quote and (is_whole or len(content_of(quote)) > size + _LONGEST_QUOTE) and not any(term.bold for term in quote):
        reply = [sentence for sentence in reply if sentence not in copied]
        if not any(asked.is_news(term) or asked.is_gold(term) for term in content_of(terms_in(reply))):
            return Finding.ECHO if is_whole else Finding.QUOTED
    if gold[0].text in vocabulary.YES | vocabulary.NO and (len(gold) == 1 or gold[1].is_pause):
        return _yes_or_no(gold, gold[0].text in vocabulary.YES, reply, asked)
    return _phrase(gold, reply, asked)


def _spelling(terms: Sequence[Term]) -> str:
    return f" {' '.join(term.text for term in terms if not term.is_pause)} "


def _asks(sentence: Sentence, question: str, asked: Asked) -> bool:
    """Whether it restates the question or asks another. A bare "Paris?" is an answer."""
    if _spelling(sentence.terms) in question:
        return len(sentence.terms) > 0.7 * len(asked.question) or has(sentence.terms, {"or"})
    return sentence.is_question and has(sentence.terms[:1], vocabulary.ENGLISH | vocabulary.AUXILIARIES)


def _yes_or_no(gold: Sequence[Term], is_yes: bool, reply: Sequence[Sentence], asked: Asked) -> Finding:
    said = stances(reply, asked)
    if said != {is_yes}:
        return (Finding.ABSENT, Finding.DENIED, Finding.HEDGED)[len(said)]
    # "No" gives "No, it is not", but "Yes" is only part of "Yes, within 30 days".
    values = [term for term in gold if term.value and term.stem not in asked.topic]
    is_whole = all(_decided(_phrase([value], reply, asked)) is Finding.GIVEN for value in values)
    return Finding.GIVEN if is_whole else Finding.PARTIAL


def _phrase(gold: Sequence[Term], reply: Sequence[Sentence], asked: Asked) -> Finding | Contest:
    is_negative, wanted = has(gold, vocabulary.NEGATIONS), essentials(gold)
    if mentions := mentions_of(gold, reply, asked):
        negative_question = asked.is_negative and not is_negative
        denies = partial(is_denied, negative_question=negative_question, about_earlier=asked.is_about_earlier)
        agreeing = [said for said in mentions if denies(said) == is_negative]
        agreeing = [said for said in agreeing if is_negative or not is_reversed(said, gold)]
        if affirmed := [mention for mention in agreeing if not mention.is_outdone]:
            return Contest(reply, asked, affirmed)
        is_plain = any(len(content_of(mention.sentence.terms)) <= len(wanted) + 3 for mention in mentions)
        return Finding.DENIED if is_plain and not agreeing else Finding.RIVAL
    if len(gold) == 1 and has(gold, vocabulary.NOTHING) and any(map(asked.is_dismissed_by, reply[:2])):
        return Finding.GIVEN
    # "No" answers "Are pets allowed?" as well as "not allowed" does.
    is_verdict = all(term.stem in asked.topic or term.text in vocabulary.VERDICTS for term in wanted)
    if is_verdict and has(asked.question[:1], vocabulary.AUXILIARIES) and not has(asked.question, {"or"}):
        return _yes_or_no([], not is_negative, reply, asked)
    items = [content for item in items_of(gold) if (content := content_of(item))]
    given = (any(is_negative or not is_denied(mention) for mention in in_order(item, reply)) for item in items)
    if len(items) > 1 and all(given):
        return Finding.GIVEN if len(terms_in(reply)) < 2 * LONGEST_PREAMBLE + len(gold) else Finding.BURIED
    return _miss(wanted, content_of(terms_in(reply)))


def _miss(wanted: Sequence[Term], said: Sequence[Term]) -> Finding:
    missing = [gold for gold in wanted if not any(same(term, gold) for term in said)]
    for gold in missing:
        rivals = [term.value for term in said if gold.value and term.value and term.value.rivals(gold.value)]
        if gold.value and rivals and len(wanted) == 1:
            return Finding.PARTIAL if any(rival.is_near(gold.value) for rival in rivals) else Finding.DIFFERENT
        if not gold.value and any(term.text.rstrip("+-#") == gold.text.rstrip("+-#") for term in said):
            return Finding.DIFFERENT
    return Finding.PARTIAL if len(missing) < len(wanted) else Finding.ABSENT
