"""Which of some runs a team should choose: the best, whether its lead is real, and what each costs to use."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Self

from evaluation.analysis.comparison import score_text, with_interval
from evaluation.analysis.effort import answering_turns, count_asked
from evaluation.analysis.leaders import lead_among
from evaluation.analysis.standings import E, Ranking
from evaluation.formats.record import RunRecord
from evaluation.formats.usage import usage_of
from evaluation.running.scenario_scores import originals_of

# A smaller gap in the overall score is not worth the questions that it would take to prove.
SMALLEST_GAP = 0.02
# Two costs or two times that are closer than this ratio decide nothing.
_REAL_SAVING = 0.8


@dataclass(frozen=True)
class RunningCosts:
    """What answering the questions as written took. Copies, follow-up questions and a judge are left out."""

    has_price: bool
    cost_per_thousand: float | None
    tokens: float | None
    # The median time of one reply or, for a model that answers in batches, the run's time for each request.
    seconds: float | None
    slowest_seconds: float | None

    @classmethod
    def of(cls, record: RunRecord) -> Self:
        header, originals = record.header, originals_of(record.predictions)
        usage, price = usage_of(answering_turns(originals)), header.settings.price
        answers = max(1, count_asked(originals))
        spent = price.of(usage.input_tokens, usage.output_tokens) if price else None
        by_the_hour = header.efficiency.cost_per_thousand_instances if header.efficiency else None
        read, written, latency = usage.input_tokens, usage.output_tokens, header.latency
        in_batches = header.seconds / header.usage.requests if header.usage.requests and header.hardware else None
        return cls(
            has_price=price is not None,
            cost_per_thousand=by_the_hour if spent is None else 1000 * spent / answers,
            tokens=None if read is None or written is None else (read + written) / answers,
            seconds=latency.median if latency else in_batches,
            slowest_seconds=latency.p95 if latency else None,
        )

    @property
    def latency(self) -> float | None:
        """Only the time of a reply that was asked for alone can be compared with another."""
        return None if self.slowest_seconds is None else self.seconds


class Recommendation(Generic[E]):
    def __init__(self, ranking: Ranking[E], records: Mapping[E, RunRecord]) -> None:
        """The records are of the same questions. A baseline is never recommended over a model."""
        self._ranking = ranking
        models = [entrant for entrant in records if not entrant.is_baseline] or list(records)
        self.best_first = sorted(models, key=ranking.value, reverse=True)
        self.leader, self.lead = self.best_first[0], lead_among(ranking, self.best_first)
        self.costs = {entrant: RunningCosts.of(records[entrant]) for entrant in self.best_first}
        self._contest, self._comparisons = ranking.contest(self.best_first), max(1, len(models) - 1)
        self.behind = {
            entrant: self._contest.difference(index, 0, self._comparisons)
            for index, entrant in enumerate(self.best_first[1:], 1)
        }
        self.tied = [self.leader, *(entrant for entrant, gap in self.behind.items() if gap.strength != "clear")]
        self.questions = sum(scores.instances for scores in records[self.leader].scores.scenarios.values())

    @property
    def headline(self) -> str:
        if not self.lead:
            return f"{self.leader.label} is the only run here."
        if len(self.tied) == 1:
            return f"Choose {self.leader.label}."
        if thrifty := self._thriftiest():
            return f"No clear winner: choose {thrifty[0].label}, which {thrifty[1]}."
        return f"No clear winner: {self.leader.label} is {'ahead' if self.lead.difference.estimate.value else 'level'}."

    def sentences(self) -> list[str]:
        return [sentence for sentence in (self._on_the_lead(), self._on_the_tie(), self._on_costs()) if sentence]

    @property
    def more_questions(self) -> int | None:
        """How many more like these would show the lead four times in five, if it is as large as it seems.

        A lead below `SMALLEST_GAP` is taken to be that large. None means that there is no tie to settle.
        """
        if not self.lead or len(self.tied) == 1:
            return None
        gap, rival = max(self.lead.difference.estimate.value, SMALLEST_GAP), self.best_first.index(self.lead.rival)
        more = math.ceil(self.questions * (self._contest.growth_to_show(gap, 0, rival, self._comparisons) - 1))
        # The figure rests on a noisy gap, so more than two digits would mislead.
        unit = 10 ** max(0, len(str(more)) - 2)
        return max(0, math.ceil(more / unit) * unit)

    def _on_the_lead(self) -> str:
        leader, score = self.leader.label, with_interval(self._ranking.estimate(self.leader))
        if not self.lead:
            return f"It scores {score} overall, on {self.questions:,} questions. Name more records to compare them."
        rival, difference = self.lead.rival.label, self.lead.difference
        gap, asked = with_interval(difference.estimate), f"the same {self.questions:,} questions"
        if not difference.estimate.value:
            return f"{leader} and {rival} both score {score_text(self._ranking.value(self.leader))} on {asked}."
        reading = {
            "clear": "The lead is real.",
            "suggestive": "Among this many runs, that lead could be luck.",
            "none": "That lead could be luck.",
        }[difference.strength]
        return f"{leader} scores {score} overall, and is {gap} ahead of {rival} on {asked}. {reading}"

    def _on_the_tie(self) -> str:
        if not self.lead or (more := self.more_questions) is None:
            return ""
        if self.lead.difference.estimate.value >= SMALLEST_GAP:
            return f"About {more:,} more questions like these would settle it, if the gap is as large as it seems."
        if not more:
            return f"No more questions are needed: a gap of {SMALLEST_GAP} would probably have shown."
        return f"It would take about {more:,} more questions like these to show a gap as small as {SMALLEST_GAP}."

    def _on_costs(self) -> str:
        chosen = thrifty[0] if (thrifty := self._thriftiest()) else self.leader
        costs = self.costs[chosen]
        cost, speed = "is not known, since no price was given", "was not measured"
        if costs.cost_per_thousand is not None:
            cost = f"is {amount_text(costs.cost_per_thousand)} for 1,000 questions"
        elif costs.has_price:
            cost = "is not known, since its endpoint did not count all tokens"
        if costs.seconds is not None:
            basis = "a request, in batches" if costs.latency is None else "at the median"
            speed = f"is {seconds_text(costs.seconds)} {basis}"
        return f"The cost of {chosen.label} {cost}. Its latency {speed}."

    def _thriftiest(self) -> tuple[E, str] | None:
        """Of the runs that cannot be told from the best, one that is clearly the cheapest or, failing that, fastest."""
        tied = [self.costs[entrant] for entrant in self.tied]
        # A reply within a tenth of a second is as good as instant.
        times = [None if costs.latency is None else max(costs.latency, 0.1) for costs in tied]
        for figures, virtue in ([costs.cost_per_thousand for costs in tied], "costs least"), (times, "is fastest"):
            if (index := _clearly_least(figures)) is not None:
                return self.tied[index], virtue
        return None


def _clearly_least(figures: Sequence[float | None]) -> int | None:
    known = sorted(figure for figure in figures if figure is not None)
    is_clear = len(known) == len(figures) > 1 and known[0] < _REAL_SAVING * known[1]
    return figures.index(known[0]) if is_clear else None


def amount_text(amount: float) -> str:
    """Money in any currency, with two figures at least."""
    return f"{amount:,.{max(2, 1 - math.floor(math.log10(amount))) if amount else 0}f}"


def seconds_text(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{math.ceil(seconds * 1000) or 1} ms"
