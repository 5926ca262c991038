"""Whether a reply that mentions the gold gives it as its answer, and not some rival of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.asked import Asked
from evaluation.answers.equivalence.findings import Finding
from evaluation.answers.equivalence.hedges import fault_beside, is_alike, is_listed, may_convert
from evaluation.answers.equivalence.mentions import Mention, is_denied
from evaluation.answers.equivalence.opposites import opposites_of
from evaluation.answers.equivalence.terms import Sentence, Term, content_of, has, items_of, terms_in, within_clause
from evaluation.answers.equivalence.values import Amount

# Both are counted in terms with content.
_LONGEST_SENTENCE = 70
LONGEST_PREAMBLE = 100


@dataclass
class Contest:
    """The candidates for a reply's answer."""

    reply: Sequence[Sentence]
    asked: Asked

    def finding(self, affirmed: Sequence[Mention]) -> Finding:
        """For the mentions of the gold that the reply does not deny."""
        chief = max(affirmed, key=self._prominence)
        if fault := fault_beside(chief, self.reply, self.asked):
            return fault
        if is_listed(chief, self.reply, self.asked):
            return Finding.LISTED
        if self._is_buried(chief):
            return Finding.BURIED
        if self._is_in_passing(chief):
            return Finding.RIVAL
        prominence = self._prominence(chief)
        for opposite in self._opposites(chief):
            # In "When it falls, demand rises", the first is only the condition of the second.
            is_supposed = [has(within_clause(said.before), vocabulary.CONDITIONS) for said in (chief, opposite)]
            # What comes after the answer explains it, unless it is set off as the answer itself.
            is_stated = (opposite.number, opposite.start) < (chief.number, chief.start) or opposite.terms[0].bold
            is_stated |= self._is_announced(opposite)
            if not is_supposed[1] and (is_supposed[0] or (is_stated and self._prominence(opposite) > prominence)):
                return Finding.RIVAL
        for rival in self._rivals(chief):
            is_current = has(rival.clause, {"now", "currently"})
            if is_current and self.asked.is_about_earlier:
                continue
            contradicts = rival.terms[0].value and self._is_bare(rival) and not (prominence[0] or self._is_sum)
            supersedes = has(chief.clause, {"was", "were"}) and is_current
            if contradicts or supersedes or self._prominence(rival) > prominence:
                return Finding.RIVAL
        return Finding.GIVEN

    def _prominence(self, mention: Mention) -> tuple[int, ...]:
        """Of several candidates, the reply's answer is the one for which this is greatest.

        First comes the last one announced, then a bare opening, a bold one, a sum's result, the one closest to the
        question's words, and the earliest.
        """
        place = 1 + mention.number * 1000 + mention.start
        is_operand = has(within_clause(mention.after), {"=", "≈"})
        is_result = self._is_sum and has(within_clause(mention.before), vocabulary.CONCLUSIONS) and not is_operand
        opens = mention.number <= self._first_with_news and self._is_bare(mention)
        return (
            place if self._is_announced(mention) else 0,
            opens and not (self._is_sum and len(content_of(mention.clause)) > len(mention.terms)),
            mention.terms[0].bold and not is_operand,
            place if is_result else 0,
            self.asked.overlap(_item_around(mention)),
            -place,
        )

    @cached_property
    def _first_with_news(self) -> int:
        informative = (at for at, sentence in enumerate(self.reply) if self.asked.has_news(sentence.terms))
        return next(informative, len(self.reply))

    @cached_property
    def _is_sum(self) -> bool:
        """Whether the reply works something out, so that its answer may come last."""
        return has(terms_in(self.reply), {"="}) or sum(bool(term.value) for term in self.asked.question) > 1

    def _is_announced(self, mention: Mention) -> bool:
        """Whether a label or a correction introduces it: "The answer is", "Actually, it is", "but the capital is"."""
        lead = list(takewhile(lambda term: not self.asked.is_news(term), mention.before))
        if not mention.before and mention.number and len(heading := self.reply[mention.number - 1].terms) < 5:
            lead = list(heading)
        contrasts = has(lead, {"but"}) and has(lead[:1], vocabulary.COPULAS) and self.asked.overlap(lead[1:2]) > 0
        corrects = has(lead, vocabulary.CORRECTIONS) or (contrasts and mention.terms[0].capital)
        return (corrects and not self.asked.has_news(within_clause(mention.after))) or has(lead[:4], {"answer"})

    def _is_bare(self, mention: Mention) -> bool:
        """Whether nothing else that is new comes before it in its sentence, or after it in its clause."""
        return not self.asked.has_news([*mention.before, *within_clause(mention.after)])

    def _is_in_passing(self, mention: Mention) -> bool:
        """Whether it is about something else: "the second largest", or what follows "I do not know"."""
        for term, following in pairwise(mention.sentence.terms):
            if term.text in ("second", "third") and self.asked.is_news(term) and following.text.endswith("est"):
                return True
        if self._is_bare(mention) or self.asked.overlap(mention.sentence.terms) > 1:
            return False
        nearby = self.reply[: mention.number + 2]
        return any(sentence.pleads_ignorance or self.asked.is_dismissed_by(sentence) for sentence in nearby)

    def _is_buried(self, mention: Mention) -> bool:
        if len(content_of(mention.sentence.terms)) > _LONGEST_SENTENCE + len(mention.terms):
            return True
        concludes = mention.number >= len(self.reply) - 2 and self.asked.overlap(mention.sentence.terms) > 0
        stands_out = concludes or mention.terms[0].bold or self._is_announced(mention) or self._is_bare(mention)
        return not stands_out and len(content_of(terms_in(self.reply[: mention.number]))) > LONGEST_PREAMBLE

    def _opposites(self, chief: Mention) -> Iterator[Mention]:
        """Where the reply affirms the opposite of a gold of one word. The question may have used that word too."""
        words = opposites_of(chief.terms) if len(chief.terms) == 1 else set()
        for number, sentence in enumerate(self.reply if words else ()):
            places = (at for at, term in enumerate(sentence.terms) if term.text in words and not sentence.is_question)
            mentions = (Mention(sentence, number, at, at + 1) for at in places)
            for mention in (mention for mention in mentions if not (is_denied(mention) or mention.is_outdone)):
                if not (self.asked.is_gold(mention.terms[0]) or has(mention.clause, {"asked", "asking", "question"})):
                    yield mention

    def _rivals(self, chief: Mention) -> Iterator[Mention]:
        """The other things that the reply may be giving as its answer."""
        values = [term for term in chief.terms if term.value] if len(chief.terms) < 3 else []
        kind = next((kind for kind in vocabulary.KINDS if len(chief.terms) == 1 and has(chief.terms, kind)), ())
        for number, sentence in enumerate(self.reply):
            start = 0
            for clause in sentence.clauses:
                news = [at for at, term in enumerate(clause, start) if self.asked.is_news(term)]
                start += len(clause) + 1
                rivals = [Mention(sentence, number, at, at + 1) for at in news]
                if values:
                    rivals = [rival for rival in rivals if self._is_rival_value(rival, values[0])]
                elif kind and has(clause, kind):
                    rivals = [rival for rival in rivals if has(rival.terms, kind)]
                else:
                    rivals = [Mention(sentence, number, news[0], news[-1] + 1)] if news else []
                    rivals = [rival for rival in rivals if self._is_rival_phrase(rival, chief)]
                yield from (rival for rival in rivals if not (is_denied(rival) or rival.is_outdone))

    def _is_rival_value(self, rival: Mention, gold: Term) -> bool:
        [term] = rival.terms
        is_aside = has(rival.before[:2], {"("}) or has(rival.clause, vocabulary.PLEASANTRIES)
        if is_aside or not is_alike(term, gold) or may_convert(term, gold):
            return False
        # In "from 9 am to 5 pm", only the second time is when something ends.
        if has(self.asked.question, vocabulary.ENDINGS) and any(map(self.asked.is_gold, content_of(rival.after[:2]))):
            return False
        if not isinstance(term.value, Amount) or term.value.unit:
            return not term.text.startswith(("a ", "an ")) or self._is_bare(rival)
        # A number with no unit may count something else, or be a name: "3 mugs", "order 1234".
        lacks_unit = isinstance(gold.value, Amount) and gold.value.unit is not None
        if lacks_unit or term.text in ("one", "first", "second"):
            return len(content_of(rival.clause)) == 1 or self._is_announced(rival)
        return not self.asked.has_news(rival.after[:1]) or term.value.is_year

    def _is_rival_phrase(self, rival: Mention, chief: Mention) -> bool:
        """Whether its clause does nothing but give a short answer of the gold's kind: "It is Lyon"."""
        first, clause = rival.terms[0], rival.clause
        if len(rival.terms) > len(chief.terms) + 1 or any(term.value or not term.content for term in rival.terms):
            return False
        names_gold = any(self.asked.is_gold(term) and term.stem not in self.asked.topic for term in clause)
        if names_gold or has(clause, vocabulary.PLEASANTRIES) or first.capital < chief.terms[0].capital:
            return False
        if self._spells_out_abbreviation(rival) and not self._spells_out_abbreviation(chief):
            return False
        overlap = self.asked.overlap(clause)
        is_predicate = has(within_clause(rival.before)[:2], vocabulary.COPULAS | {"it"}) and not has(clause, {"i"})
        is_predicate &= not content_of(within_clause(rival.after))
        is_predicate &= first.capital or not 0 < overlap < self.asked.overlap(chief.clause)
        is_opening = len(rival.terms) == len(content_of(rival.sentence.terms)) and not rival.number
        is_opening &= rival.sentence.ending != "!" and not has(clause, {"i"})
        is_subject = all(term.capital for term in rival.terms) and overlap >= max(1, min(2, len(self.asked.topic)))
        is_subject &= has(clause, vocabulary.NEGATIONS) == self.asked.is_negative
        return is_predicate or is_opening or is_subject or self._is_announced(rival)

    def _spells_out_abbreviation(self, mention: Mention) -> bool:
        """Whether it only repeats the question, as "European Central Bank" does where that says "ECB"."""
        initials = "".join(term.text[0] for term in content_of(mention.terms))
        return len(initials) > 1 and any(term.capital and term.text == initials for term in self.asked.question)


def _item_around(mention: Mention) -> list[Term]:
    """What it is about: its part of its clause, the subject, and any label or table cell before that."""
    before, after = (items_of(within_clause(side))[0] for side in (mention.before, mention.after))
    lead = mention.before[len(before) :]
    label = within_clause(lead[1:]) if has(lead[:1], {":", "|", ",", "—"}) else []
    subject = content_of(within_clause(lead))[-1:]
    return [*subject, *before, *after, *([] if any(term.value for term in label) else label)]
