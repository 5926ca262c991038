"""The signs by which a reader tells a reply's answer from what it only mentions.

A cue is a name, by which `cue_weights.json` gives its weight. After any change here, fit the weights again.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, dropwhile, takewhile

from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.asked import Asked
from evaluation.answers.equivalence.mentions import Mention
from evaluation.answers.equivalence.opposites import opposites_of
from evaluation.answers.equivalence.rivals import case_of, kind_of
from evaluation.answers.equivalence.terms import (
    Sentence,
    Term,
    content_of,
    has,
    items_of,
    same,
    terms_in,
    within_clause,
)
from evaluation.answers.equivalence.values import Amount

# They are read as numbers, and are often meant as none.
_SMALL_WORDS = ("a", "an", "one", "first", "second")


class Cues:
    """Of the candidates for one reply's answer: its mentions of the gold, and their rivals."""

    def __init__(
        self, reply: Sequence[Sentence], asked: Asked, golds: Sequence[Mention], rivals: Sequence[Mention]
    ) -> None:
        self._reply, self._asked, self._golds, self._rivals = reply, asked, golds, rivals
        self._terms = terms_in(reply)
        self._places = sorted(mention.place for mention in (*golds, *rivals))
        self._case = case_of(golds[-1])
        self._kind = "phrase" if self._case != "value" else "sum" if self._is_sum else "value"

    def of_gold(self, gold: Mention) -> set[str]:
        return set(self._of_any(gold))

    def of_rival(self, rival: Mention) -> set[str]:
        return {*self._of_any(rival), *self._likeness(rival), *self._standing_to_gold(rival)}

    def _of_any(self, mention: Mention) -> Iterator[str]:
        # What these show depends on whether the answer is a phrase, a figure or the result of some working.
        for cue in (*self._position(mention), *self._framing(mention), *self._relevance(mention)):
            yield from (cue, f"{cue} | {self._kind}")
        yield from self._neighbours(mention)

    def _position(self, mention: Mention) -> Iterator[str]:
        asked, rank = self._asked, self._places.index(mention.place)
        earlier_news = sum(map(bool, self._news[: mention.number]))
        pauses = sum(term.is_pause for term in _since_news(mention, asked))
        yield f"after {min(earlier_news, 2)} sentences and {min(pauses, 2)} clauses"
        news = self._news_before[mention.number] + sum(map(asked.is_news, mention.before))
        yield f"after news {_band(news, 1, 2, 3, 5, 9, 20)}"
        yield f"candidate {min(rank, 3)}"
        if rank == len(self._places) - 1:
            yield "last candidate"
        if earlier_news and not any(self._news[mention.number + 1 :]):
            yield "in the last sentence"
        if mention.number and has(self._reply[mention.number - 1].terms, vocabulary.NEGATIONS | vocabulary.DISMISSALS):
            yield "follows a denial"
        if sum(same(term, mention.terms[-1]) for term in self._terms) > 1:
            yield "repeated"

    def _framing(self, mention: Mention) -> Iterator[str]:
        asked, before, after = self._asked, within_clause(mention.before), within_clause(mention.after)
        news = [sum(map(asked.is_news, side)) for side in (before, after)]
        is_label = has(mention.after[len(list(takewhile(lambda term: term.bold, after))) :][:1], {":"})
        is_bold = any(term.bold for term in mention.terms)
        is_announced = mention.is_announced(self._reply, asked)
        is_operand = has(after, {"=", "≈"})
        signs = {
            "bold": is_bold and not is_label,
            "alone in bold": is_bold and not is_label and self._bold_runs == 1,
            "label": is_label and not before,
            "labelled": has(mention.before[:1], {":"}),
            "bare": mention.is_bare(asked),
            "fills its clause": not any(news),
            "fills its sentence": len(content_of(mention.sentence.terms)) <= len(mention.terms),
            "announced": is_announced,
            "announced last": is_announced and mention.place >= max(self._announced),
            "operand": is_operand,
            "result": has(before, vocabulary.CONCLUSIONS) and not is_operand,
            "in brackets": has([term for term in mention.before if term.text in "()"][:1], {"("}),
            "in a condition": has(before, vocabulary.CONDITIONS),
            "in a negative sentence": has(mention.sentence.terms, vocabulary.NEGATIONS) != asked.is_negative,
            "predicate": has(before[:2], vocabulary.COPULAS) and not content_of(after),
            "predicate of a pronoun": has(before, {"it", "that", "they"}) and not content_of(before),
            "subject": not content_of(before) and bool(after),
            "exclaimed": mention.sentence.ending == "!",
        }
        yield from (name for name, holds in signs.items() if holds)
        yield f"news before it in its clause {_band(news[0], 1, 2, 4)}"
        yield f"news after it in its clause {_band(news[1], 1, 2, 4)}"
        if has(mention.clause, vocabulary.PRESENT):
            yield f"is so now, asked about the {'past' if asked.is_about_past else 'present'}"
        if has(mention.clause, {"was", "were"}) and not asked.is_about_past:
            yield "was so, asked about the present"

    def _relevance(self, mention: Mention) -> Iterator[str]:
        """How closely its surroundings repeat the question."""
        asked, own = self._asked, self._overlap(mention)
        most = max(self._overlaps)
        yield f"short of the best overlap by {min(most - own, 3)}"
        if own and own == most and self._overlaps.count(most) == 1:
            yield "has the best overlap alone"
        for name, terms in ("item", _item_around(mention)), ("sentence", mention.sentence.terms):
            share = len({term.stem for term in terms} & asked.subject) / max(1, len(asked.subject))
            yield f"{name} repeats {_band(100 * share, 1, 34, 67, 100)}%"
        for name, side in ("before", mention.before), ("after", mention.after):
            nearest = content_of(within_clause(side))[:1]
            if any(term.stem in asked.subject for term in nearest):
                yield f"a word of the question comes {name} it"

    def _neighbours(self, mention: Mention) -> Iterator[str]:
        before = [term for term in mention.before if term.text not in ("the", "a", "an")]
        leading, following = within_clause(before), within_clause(mention.after)
        last_words = [self._word(term) for term in before[:2]] + ["^"]
        next_words = [self._word(term) for term in mention.after[:2]] + ["$"]
        yield f"before: {last_words[0]}"
        yield f"before: {last_words[0]} | {self._asked.question_word}"
        yield f"before: {' '.join(last_words[:2][::-1])}"
        yield f"after: {next_words[0]}"
        yield f"after: {' '.join(next_words[:2])}"
        yield f"around: {last_words[0]} {next_words[0]}"
        yield f"clause follows: {self._word(before[len(leading)]) if len(before) > len(leading) else '^'}"
        yield f"clause opens: {self._word(leading[-1]) if leading else 'itself'}"
        yield from (f"leading: {self._word(term)}" for term in leading[:6])
        yield from (f"following: {self._word(term)}" for term in following[:5])

    def _word(self, term: Term) -> str:
        """Words that could belong to any subject count by their sort."""
        if term.value:
            return "VALUE"
        if term.content and term.stem in self._asked.subject:
            return "ASKED"
        if term.text in vocabulary.COPULAS:
            return "BE"
        if term.text in vocabulary.SIDE_ROLES:
            return "ASIDE"
        if not term.content or term.text in vocabulary.SIGNPOSTS:
            return term.text
        ending = next((ending for ending in ("ING", "ED") if term.text.endswith(ending.lower())), "WORD")
        return "NAME" if term.capital else ending

    def _likeness(self, rival: Mention) -> Iterator[str]:
        """Whether it looks like an answer to the same question."""
        asked, gold, first = self._asked, self._golds[0], rival.terms[0]
        case = f"{case_of(rival)} for {self._case}"
        yield f"rival {case}"
        yield f"rival {case} | {asked.question_word}"
        yield f"rival is longer by {max(-2, min(2, len(rival.terms) - len(content_of(gold.terms))))}"
        beside = [*rival.before[:1], *rival.after[:1]]
        is_offered = any(same(term, given) for term in rival.terms for given in asked.background)
        units = [isinstance(term.value, Amount) and term.value.unit for term in (first, *gold.terms) if term.value]
        signs = {
            "rival is in another language": not first.english,
            f"rival is in another language | {self._kind}": not first.english,
            "rival is in a reply of one sentence": len(self._reply) == 1,
            f"rival is in the background | {case}": is_offered,
            "rival is not in the background": bool(asked.background) and not is_offered,
            f"rival is in the question | {self._kind}": first.stem in asked.subject,
            "rival shares a word with the gold": any(map(asked.is_gold, content_of(beside))),
            "rival touches a word of the question": any(term.stem in asked.subject for term in content_of(beside)),
            "rival is the opposite": has(rival.terms, opposites_of(gold.terms)),
            "rival is of the gold's kind": kind_of(gold) is not None,
            "rival lacks the unit": len(units) > 1 and not units[0] and bool(units[1]),
            "rival counts something else": bool(first.value) and not units[0] and asked.has_news(rival.after[:1]),
            "rival is a small word": bool(first.value) and first.text.split()[0] in _SMALL_WORDS,
            "rival looks like a verb": not first.value and rival.terms[-1].text.endswith(("ed", "ing", "ly")),
            "rival takes an object": has(rival.after[:1], {"the", "a", "an", "it", "you", "your", "that"}),
        }
        yield from (name for name, holds in signs.items() if holds)

    def _standing_to_gold(self, rival: Mention) -> Iterator[str]:
        gold = min(self._golds, key=lambda gold: (abs(gold.number - rival.number), abs(gold.start - rival.start)))
        first, second = sorted((gold, rival), key=lambda mention: mention.place)
        between = first.sentence.terms[first.end : second.start]
        if first.number != second.number:
            distance = "sentence"
        elif not content_of(between) and len(between) < 3:
            distance = "neighbour"
            yield f"rival is joined by: {' '.join(self._word(term) for term in between)}"
        else:
            distance = "clause" if any(term.is_pause for term in between) else "place"
        order = f"rival in {'an earlier' if first is rival else 'a later'} {distance}"
        yield from (order, f"{order} | {self._kind}", f"{order} | {case_of(rival)}")
        yield f"rival against a gold of {_band(len(content_of(gold.terms)), 1, 2, 3, 5)} words"
        if rival.is_bare(self._asked) and gold.is_bare(self._asked):
            yield f"rival and gold are both bare | {self._kind}"

    def _overlap(self, mention: Mention) -> int:
        return self._asked.overlap(_item_around(mention))

    @cached_property
    def _overlaps(self) -> list[int]:
        return list(map(self._overlap, (*self._golds, *self._rivals)))

    @cached_property
    def _announced(self) -> list[tuple[int, int]]:
        return [said.place for said in (*self._golds, *self._rivals) if said.is_announced(self._reply, self._asked)]

    @cached_property
    def _news(self) -> list[int]:
        """How many terms of each sentence are new, counting the gold's."""
        golds = {gold.number for gold in self._golds}
        return [sum(map(self._asked.is_news, line.terms)) + (at in golds) for at, line in enumerate(self._reply)]

    @cached_property
    def _news_before(self) -> list[int]:
        return [0, *accumulate(self._news)]

    @cached_property
    def _bold_runs(self) -> int:
        bold = [term.bold for term in content_of(self._terms)]
        return sum(now and not then for then, now in zip([False, *bold], bold, strict=False))

    @cached_property
    def _is_sum(self) -> bool:
        """Whether the reply works something out, so that its answer may come last."""
        given = [term for term in (*self._asked.passage, *self._asked.question) if term.value]
        is_new = not any(map(self._asked.is_gold, given))
        return has(self._terms, {"="}) or (len(given) > 1 and is_new)


def _band(count: float, *edges: int) -> int:
    """The greatest edge that it reaches."""
    return (0, *edges)[bisect(edges, count)]


def _since_news(mention: Mention, asked: Asked) -> Sequence[Term]:
    """Its sentence up to it, without an opening such as "Sure,"."""
    return list(dropwhile(lambda term: not asked.is_news(term), reversed(mention.before)))


def _item_around(mention: Mention) -> list[Term]:
    """What it is about: its part of its clause, the subject, and any label or table cell before that."""
    before, after = (items_of(within_clause(side))[0] for side in (mention.before, mention.after))
    lead = mention.before[len(before) :]
    label = within_clause(lead[1:]) if has(lead[:1], {":", "|", ",", "—"}) else []
    subject = content_of(within_clause(lead))[-1:]
    return [*subject, *before, *after, *([] if any(term.value for term in label) else label)]
