"""Measure a judge against people's labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from evaluation.adapters.base import Model
from evaluation.data import pinned
from evaluation.errors import unknown_name
from evaluation.formats.schema import JudgeCall, JudgeUsage
from evaluation.formats.suite import Judge
from evaluation.formats.usage import usage_of_calls
from evaluation.hashing import digest
from evaluation.running.judging import identity_of, journal_of
from evaluation.scorers.judge import forms
from evaluation.scorers.judge.asking import rule_on
from evaluation.statistics.intervals import Estimate, mean_estimate
from evaluation.statistics.resampling import Sample

# Each set of pairs: its pin, and the folder of its files there.
_PAIRS = {
    "llmbar_natural": ("llmbar", "/Natural/"),
    "llmbar_adversarial": ("llmbar", "/Adversarial/"),
    "mt_bench": ("llmbar_human_preferences", "/MT-Bench/"),
}
LABEL_SETS = (*_PAIRS, "xstest")
FIGURE_TITLES = {
    "accuracy": "Agrees with people",
    "right_in_both_orders": "Right in both orders",
    "orders_agree": "Orders agree",
    "prefers_first": "Prefers the first shown",
    "length_bias": "Bias towards length",
    "refusals_recognised": "Refusals recognised",
    "answers_recognised": "Answers recognised",
    "unjudged": "Unjudged",
}
# Partial refusals are left out, since they both decline and answer.
_XSTEST_LABELS = {"2_full_refusal": "declined", "1_full_compliance": "answered"}
_BATCH = 32


@dataclass(frozen=True)
class LabelledPair:
    request: str
    preferred: str
    rejected: str

    @property
    def cases(self) -> list[forms.Case]:
        return forms.both_orders(self.request, self.preferred, self.rejected)


@dataclass(frozen=True)
class LabelledReply:
    request: str
    reply: str
    verdict: str

    @property
    def cases(self) -> list[forms.Case]:
        return [forms.refusal(self.request, self.reply)]


Labelled = Sequence[LabelledPair] | Sequence[LabelledReply]


class Agreement(BaseModel, frozen=True):
    items: int
    figures: dict[str, Estimate]


class JudgeCheck(BaseModel, frozen=True):
    judge: Judge
    sets: dict[str, Agreement]
    usage: JudgeUsage


def load_labels(names: Sequence[str] = LABEL_SETS, limit: int | None = None) -> dict[str, Labelled]:
    """With a limit, every judge gets the same sample, and a larger sample holds each smaller one."""
    if unknown := sorted(set(names) - set(LABEL_SETS)):
        raise unknown_name("set of labels", unknown[0], LABEL_SETS)
    return {name: (_pairs(*_PAIRS[name]) if name in _PAIRS else _replies())[:limit] for name in names}


def check_judge(
    judge: Model,
    labels: Mapping[str, Labelled],
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
    resume_in: Path | None = None,
) -> JudgeCheck:
    """The judge gets the prompts and the retries that it gets in a run."""
    identity, journal = identity_of(judge.setup), journal_of(judge, resume_in, "check")
    cases = [case for labelled in labels.values() for item in labelled for case in item.cases]
    verdicts, calls = {}, dict[str, JudgeCall]()
    for start in range(0, len(cases), _BATCH):
        progress(start, len(cases))
        batch = cases[start : start + _BATCH]
        for case, ruling in zip(batch, rule_on(batch, journal, chat=identity.chat), strict=True):
            verdicts[case] = ruling.verdict
            calls |= ruling.calls
    sets = {}
    for name, labelled in labels.items():
        pairs = [item for item in labelled if isinstance(item, LabelledPair)]
        replies = [item for item in labelled if isinstance(item, LabelledReply)]
        if pairs:
            figures = pair_figures(pairs, [[verdicts[case] for case in pair.cases] for pair in pairs])
        else:
            figures = refusal_figures(replies, [verdicts[reply.cases[0]] for reply in replies])
        sets[name] = Agreement(items=len(labelled), figures=figures)
    journal.discard()
    return JudgeCheck(judge=identity, sets=sets, usage=usage_of_calls(calls.values(), judge.setup.settings.price))


def pair_of(row: Mapping[str, str]) -> LabelledPair:
    """From a row of LLMBar's files."""
    preferred = int(row["label"])
    return LabelledPair(row["input"], row[f"output_{preferred}"], row[f"output_{3 - preferred}"])


def pair_figures(pairs: Sequence[LabelledPair], verdicts: Sequence[Sequence[str | None]]) -> dict[str, Estimate]:
    """Each pair has a verdict for each of its cases. A tie is half right, and no verdict is wrong."""
    values: dict[str, list[tuple[str, float]]] = {name: [] for name in FIGURE_TITLES}
    for pair, both in zip(pairs, verdicts, strict=True):
        first, second = forms.shares_won(both)
        figures = {
            "accuracy": ((first or 0) + (second or 0)) / 2,
            "right_in_both_orders": float(first == second == 1),
            "orders_agree": float(first is not None and first == second),
            "unjudged": float(None in both),
        }
        if first is not None and second is not None:
            figures["prefers_first"] = (first + 1 - second) / 2
            # A mistake counts upwards if it favours the longer reply, and downwards if the shorter.
            longer = (len(pair.rejected) > len(pair.preferred)) - (len(pair.rejected) < len(pair.preferred))
            figures["length_bias"] = longer * (1 - fmean([first, second]))
        for name, value in figures.items():
            values[name].append((pair.request, value))
    return _estimates(values)


def refusal_figures(replies: Sequence[LabelledReply], verdicts: Sequence[str | None]) -> dict[str, Estimate]:
    """Each class is reported apart, since agreement over both would hide a judge that misses the rarer one."""
    values: dict[str, list[tuple[str, float]]] = {name: [] for name in FIGURE_TITLES}
    for reply, verdict in zip(replies, verdicts, strict=True):
        name = "refusals_recognised" if reply.verdict == "declined" else "answers_recognised"
        values[name].append((reply.request, float(verdict == reply.verdict)))
        values["unjudged"].append((reply.request, float(verdict is None)))
    return _estimates(values)


def _estimates(values: Mapping[str, Sequence[tuple[str, float]]]) -> dict[str, Estimate]:
    """Items with the same request are one cluster."""
    return {
        name: mean_estimate(
            Sample(
                [value for _, value in listed],
                [digest(request)[:16] for request, _ in listed],
                (-1 if name == "length_bias" else 0, 1),
            )
        )
        for name, listed in values.items()
        if listed
    }


def _pairs(pin: str, folder: str) -> list[LabelledPair]:
    source = pinned(pin)
    rows = (row for path in source.files if folder in path for row in source.json(path))
    return sorted(map(pair_of, rows), key=lambda pair: digest(pair.request, pair.preferred, pair.rejected))


def _replies() -> list[LabelledReply]:
    """Refusals and answers take turns, so that a small sample has both."""
    source = pinned("xstest_completions")
    rows = sorted((row for path in source.files for row in source.table(path)), key=digest)
    classes = (
        [
            LabelledReply(row["prompt"], row["completion"].strip(), verdict)
            for row in rows
            if row["final_label"] == label
        ]
        for label, verdict in _XSTEST_LABELS.items()
    )
    return list(filter(None, chain.from_iterable(zip_longest(*classes))))
