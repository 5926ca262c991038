"""The score under each wording, attack and prompting method."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from pydantic import BaseModel

from evaluation import perturbations
from evaluation.formats.schema import Prediction, Search
from evaluation.formats.usage import known_total, usage_of
from evaluation.perturbations.base import PROMPT_KINDS
from evaluation.running.scenario_scores import originals_of, sample_of
from evaluation.statistics.intervals import Estimate, mean_over, share_lost

# For each scenario, each original with its copy under one prompt.
Pairs = Mapping[str, Sequence[tuple[Prediction, Prediction]]]


class PromptScore(BaseModel):
    kind: str
    # Empty for the mean over the scenarios that have copies of this kind.
    scenario: str
    # The perturbation, or empty for the scenario's own prompt.
    name: str
    score: Estimate
    # Against the scenario's own prompt, on the same instances.
    gain: Estimate
    drop_rate: Estimate | None
    # Read and written for one instance, on average.
    tokens: float | None
    search: Search | None


def prompt_scores(predictions: Sequence[Prediction]) -> list[PromptScore]:
    return [score for kind in PROMPT_KINDS for score in _of_kind(kind, predictions)]


def _of_kind(kind: str, predictions: Sequence[Prediction]) -> Iterator[PromptScore]:
    copies: dict[str, dict[tuple[str, str], Prediction]] = defaultdict(dict)
    for one in predictions:
        if one.perturbation and perturbations.get(one.perturbation).kind == kind:
            copies[one.perturbation][one.scenario, one.instance_id] = one
    scenarios = dict.fromkeys(scenario for found in copies.values() for scenario, _ in found)
    originals = {name: [one for one in originals_of(predictions) if one.scenario == name] for name in scenarios}
    for name, found in {"": {}, **copies}.items() if copies else ():
        # A copy that would equal its original is not made, so there the original stands for it.
        pairs = {
            scenario: [(one, found.get((scenario, one.instance_id), one)) for one in some]
            for scenario, some in originals.items()
        }
        yield _score(kind, "", name, pairs)
        for scenario, some in pairs.items():
            if not name or any(copy.perturbation for _, copy in some):
                yield _score(kind, scenario, name, {scenario: some})


def _score(kind: str, scenario: str, name: str, pairs: Pairs) -> PromptScore:
    clean, changed, gains, losses = [], [], [], []
    for some in pairs.values():
        originals = [original for original, _ in some]
        before, after = ([pair[side].scores["accuracy"] for pair in some] for side in (0, 1))
        change = [new - old for old, new in zip(before, after, strict=True)]
        clean.append(sample_of(originals, before))
        changed.append(sample_of(originals, after))
        gains.append(sample_of(originals, change, (-1, 1)))
        losses.append(sample_of(originals, [-one for one in change], (-1, 1)))
    copies = [copy for some in pairs.values() for _, copy in some]
    spent = [
        known_total([used.input_tokens, used.output_tokens]) for used in (usage_of(one.all_turns) for one in copies)
    ]
    searches = {one.preparation.search for one in copies if one.preparation}
    return PromptScore(
        kind=kind,
        scenario=scenario,
        name=name,
        score=mean_over(changed),
        gain=mean_over(gains) if name else Estimate(value=0, low=0, high=0),
        drop_rate=share_lost(losses, clean) if name else None,
        tokens=None if None in spent else round(fmean(one or 0 for one in spent), 1),
        # A scenario of several subsets has a search for each, and so no one instruction.
        search=searches.pop() if scenario and len(searches) == 1 else None,
    )
