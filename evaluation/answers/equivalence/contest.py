"""Whether a reply that mentions the gold gives it as its answer, and not some rival of it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from evaluation.answers.cue_weights import CueWeights
from evaluation.answers.equivalence import vocabulary
from evaluation.answers.equivalence.asked import Asked
from evaluation.answers.equivalence.cues import Cues
from evaluation.answers.equivalence.findings import Finding
from evaluation.answers.equivalence.hedges import fault_beside, is_alike, is_listed
from evaluation.answers.equivalence.mentions import Mention
from evaluation.answers.equivalence.opposites import opposites_of
from evaluation.answers.equivalence.rivals import kind_of, outermost, rivals_of
from evaluation.answers.equivalence.terms import Sentence, content_of, has, terms_in, within_clause

WEIGHTS = CueWeights(Path(__file__).with_name("cue_weights.json"))
# Both are counted in terms with content.
_LONGEST_SENTENCE = 70
LONGEST_PREAMBLE = 100


class Contest:
    """`affirmed` are the mentions of the gold that the reply does not deny. The weightiest candidate is the answer."""

    def __init__(self, reply: Sequence[Sentence], asked: Asked, affirmed: Sequence[Mention]) -> None:
        self._reply, self._asked, self._golds = reply, asked, outermost(affirmed)
        self._rivals = rivals_of(affirmed, reply, asked)
        cues = Cues(reply, asked, self._golds, self._rivals)
        self.gold_cues, self.rival_cues = list(map(cues.of_gold, self._golds)), list(map(cues.of_rival, self._rivals))

    def finding(self) -> Finding:
        weights = list(map(WEIGHTS.total, self.gold_cues))
        if finding := self._fault(self._golds[weights.index(max(weights))]) or self._settled:
            return finding
        return Finding.RIVAL if any(WEIGHTS.total(cues) > max(weights) for cues in self.rival_cues) else Finding.GIVEN

    @property
    def depends_on_weights(self) -> bool:
        return bool(self.rival_cues) and not self._settled and not all(map(self._fault, self._golds))

    def _fault(self, chief: Mention) -> Finding | None:
        """What spoils the answer even if no rival outweighs it."""
        if fault := fault_beside(chief, self._reply, self._asked):
            return fault
        if is_listed(chief, self._reply, self._asked):
            return Finding.LISTED
        if self._is_buried(chief):
            return Finding.BURIED
        return Finding.RIVAL if self._is_in_passing(chief) or self._is_only_supposed(chief) else None

    @cached_property
    def _settled(self) -> Finding | None:
        """The last answer that a reply announces is its own. So is one that it opens with, or says is so now."""
        reply, asked, gold = self._reply, self._asked, self._golds[0]
        stated = [
            rival
            for rival in self._rivals
            if (kind_of(gold) or is_alike(rival.terms[0], gold.terms[0])) and not has(rival.after[:1], {":"})
            if sum(map(asked.is_news, rival.clause)) <= len(rival.terms) <= len(gold.terms) + 1
        ]
        if announced := [mention for mention in (*self._golds, *stated) if mention.is_announced(reply, asked)]:
            last = max(announced, key=lambda mention: mention.place)
            if last in stated:
                return Finding.RIVAL
            return Finding.GIVEN if has(last.before[:4], {"answer"}) and not asked.has_news(last.after) else None
        opens = any(not rival.number and len(rival.terms) == len(reply[0].terms) for rival in stated)
        opens &= reply[0].ending in (".", "。") and not gold.is_bare(asked)
        is_outdated = any(has(rival.clause, vocabulary.PRESENT) for rival in stated)
        is_outdated &= all(has(mention.clause, {"was", "were"}) for mention in self._golds)
        return Finding.RIVAL if opens or (is_outdated and not asked.is_about_past) else None

    def _is_in_passing(self, mention: Mention) -> bool:
        """Whether it is about something else: "the second largest", or what follows "I do not know"."""
        asked = self._asked
        for term, following in pairwise(mention.sentence.terms):
            if term.text in ("second", "third") and asked.is_news(term) and following.text.endswith("est"):
                return True
        if mention.is_bare(asked) or asked.overlap(mention.sentence.terms) > 1:
            return False
        nearby = self._reply[: mention.number + 2]
        return any(sentence.pleads_ignorance or asked.is_dismissed_by(sentence) for sentence in nearby)

    def _is_buried(self, mention: Mention) -> bool:
        asked, reply = self._asked, self._reply
        if len(content_of(mention.sentence.terms)) > _LONGEST_SENTENCE + len(mention.terms):
            return True
        concludes = mention.number >= len(reply) - 2 and asked.overlap(mention.sentence.terms) > 0
        stands_out = concludes or mention.terms[0].bold or mention.is_announced(reply, asked) or mention.is_bare(asked)
        return not stands_out and len(content_of(terms_in(reply[: mention.number]))) > LONGEST_PREAMBLE

    def _is_only_supposed(self, chief: Mention) -> bool:
        """In "When it falls, demand rises", the first is only the condition of its opposite."""
        is_supposed = has(within_clause(chief.before), vocabulary.CONDITIONS)
        return is_supposed and has(chief.after[len(within_clause(chief.after)) :], opposites_of(chief.terms))
