"""A run against an earlier one on the same questions: the check that a team runs before it ships a change."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from evaluation import suites
from evaluation.analysis.comparison import verdict
from evaluation.analysis.replies import Answered, replies_in
from evaluation.analysis.standings import Entrant, Ranking, Standings
from evaluation.analysis.summary import derive
from evaluation.errors import RecordError
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import RunHeader
from evaluation.formats.suite import Suite
from evaluation.running import SCORING_VERSION
from evaluation.running.aggregation import Tally
from evaluation.statistics.ranks import Contest, Difference

# A question's scenario and id.
Key = tuple[str, str]


@dataclass(frozen=True)
class Shift:
    """One score in both runs, before any clipping at 0."""

    before: float
    after: float
    difference: Difference

    @property
    def verdict(self) -> str:
        return verdict(self.difference)


@dataclass(frozen=True)
class Change:
    """A question whose mark differs. With repeats, the marks are means, and the replies are those furthest apart."""

    before: float
    after: float
    old: Answered
    new: Answered

    def summary(self) -> dict[str, Any]:
        asked = self.new.prediction.model_dump(include={"scenario", "instance_id"})
        marks = {"before": self.before, "after": self.after, "explanation": self.new.prediction.explanation}
        texts = {"question": self.new.question, "gold": self.new.gold}
        texts |= {"reply_before": self.old.reply, "reply_after": self.new.reply}
        # A CI log has many readers.
        return asked | marks | (dict.fromkeys([*texts, "explanation"], "") if self.new.is_harmful else texts)


@dataclass(frozen=True)
class BaselineCheck:
    baseline: RunHeader
    # By dimension, and then overall.
    shifts: dict[str, Shift]
    # The largest loss comes first.
    changes: list[Change]

    @property
    def drops(self) -> list[str]:
        """The scores that fell significantly."""
        return [name for name, shift in self.shifts.items() if shift.verdict == "worse"]

    def summary(self) -> dict[str, Any]:
        return {
            "model": self.baseline.model.name,
            "model_id": self.baseline.model_id,
            "passed": not self.drops,
            "differences": {
                name: {**dict(shift.difference.estimate), "before": shift.before, "after": shift.after}
                | {"verdict": shift.verdict}
                for name, shift in self.shifts.items()
            },
            "changed": [change.summary() for change in self.changes],
        }


def compare(run: RunRecord, baseline: RunRecord) -> BaselineCheck:
    """Paired tests of each score. Two runs of one model show a false drop at most 5% of the time.

    Accuracy takes half of that chance, so it falls exactly when its 95% interval is below 0. The rest share the other.
    """
    header = run.header
    require_same_questions(
        baseline, header.suite, header.protocol, header.limit, _questions_of(run), header.scoring_version
    )
    require_same_judge(baseline, header.suite)
    scores, tallies = {}, [Tally(record.predictions) for record in (baseline, run)]
    for name, dimension in header.suite.dimensions.items():
        if all(tally.covers(dimension) for tally in tallies):
            old, new = (tally.average(dimension) for tally in tallies)
            draws = np.array([old.draws, new.draws])
            scores[name] = draws[:, 0].tolist(), Contest(draws[:, 0], draws[:, 1:], new.step, span=np.inf)
    if len(scores) == len(header.suite.dimensions) > 1:
        scores["overall"] = _overall(baseline, run)
    if not scores:
        raise RecordError("The run and its baseline have no score in common. Give them more questions.")
    shifts = {}
    for name, ((before, after), contest) in scores.items():
        comparisons = 1 if name == "accuracy" else len(scores.keys() - {"accuracy"})
        shifts[name] = Shift(round(before, 9), round(after, 9), contest.difference(1, 0, comparisons))
    return BaselineCheck(baseline.header, shifts, _changes(baseline, run))


def require_same_questions(
    baseline: RunRecord,
    suite: Suite,
    protocol: str,
    limit: int | None,
    asked: Collection[Key],
    scoring_version: int = SCORING_VERSION,
) -> None:
    """It needs no model, so a run can be refused before it starts. The name of a file of questions does not matter."""
    header, again = baseline.header, "Run the baseline's model again on these, and use that record."
    if header.origin:
        raise RecordError(f"The baseline was scored by {header.origin.tool}, so its marks cannot be compared.")
    if mismatch := _mismatch(header.suite, suite):
        raise RecordError(f"The baseline answers other questions: {mismatch}. {again}")
    if limit != header.limit and set(asked) != (answered := _questions_of(baseline)):
        advice = f"Give --limit {header.limit}" if header.limit else "Leave out --limit"
        raise RecordError(f"The baseline has {len(answered):,} questions, and this run {len(set(asked)):,}. {advice}.")
    alike = suite.model_copy(update={"name": header.suite.name, "judge": header.suite.judge})
    if suites.content_hash(alike) != header.suite_hash or set(asked) != _questions_of(baseline):
        raise RecordError(
            "The baseline's questions have another order, sample or copies, or are marked in another way, as with or "
            f"without a judge. {again}"
        )
    if protocol != header.protocol:
        raise RecordError(f"The baseline has the {header.protocol} protocol, and this run has {protocol}. {again}")
    if scoring_version != header.scoring_version:
        raise RecordError(
            f"The baseline has scoring version {header.scoring_version}, and this run has {scoring_version}. "
            "Bring the older one up to date with `sextant rescore`."
        )


def require_same_judge(baseline: RunRecord, suite: Suite) -> None:
    if (theirs := baseline.header.suite.judge) != suite.judge:
        raise RecordError(f"The baseline's judge is {theirs or 'nobody'}, and this run's is {suite.judge or 'nobody'}.")


def _mismatch(earlier: Suite, suite: Suite) -> str:
    old, new = set(earlier.embedded_questions), set(suite.embedded_questions)
    if old and new and old != new:
        return f"{len(new - old):,} of these are new or edited, and {len(old - new):,} of its own are gone or edited"
    if not (old and new) and (earlier.name, earlier.version) != (suite.name, suite.version):
        return f"it is of {earlier.name} v{earlier.version}, and this run is of {suite.name} v{suite.version}"
    return ""


def _questions_of(record: RunRecord) -> set[Key]:
    return {(prediction.scenario, prediction.instance_id) for prediction in record.predictions}


def _overall(baseline: RunRecord, run: RunRecord) -> tuple[list[float], Contest]:
    suite, entrants = run.header.suite, []
    for record in baseline, run:
        derived = derive(record, {})
        entrants.append(Entrant("", "", "", False, derived.ranked_on(suite.dimensions)))
    standings = Standings({name: dimension.weight for name, dimension in suite.dimensions.items()}, entrants)
    return [entrant.overall for entrant in entrants], Ranking(standings).contest(entrants)


def _changes(baseline: RunRecord, run: RunRecord) -> list[Change]:
    earlier, changes = _by_question(baseline), []
    for key, new in _by_question(run).items():
        old = earlier[key]
        before, after = (round(fmean(reply.mark for reply in replies), 9) for replies in (old, new))
        if before != after:
            shown = (old[-1], new[0]) if after < before else (old[0], new[-1])
            changes.append(Change(before, after, *shown))
    return sorted(changes, key=lambda change: change.after - change.before)


def _by_question(record: RunRecord) -> dict[Key, list[Answered]]:
    """Each question's repeats, from the worst to the best."""
    questions = defaultdict(list)
    for reply in replies_in(record):
        if not reply.prediction.perturbation:
            questions[reply.prediction.scenario, reply.prediction.instance_id].append(reply)
    return {key: sorted(replies, key=lambda reply: reply.mark) for key, replies in questions.items()}
