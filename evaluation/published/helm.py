"""HELM's boards, from one Every Eval Ever record for each model."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from evaluation.errors import DataError, first_line
from evaluation.published.sheets import Entry, Figure, Measure, Sheet, key_of

MISSING = -1
# What each tab of HELM Classic holds, beside its mean win rate.
DIMENSIONS = {
    "Accuracy": "Each scenario's own metric, on unchanged inputs. The closed-book NaturalQuestions and regular "
    "MS MARCO columns were lost in conversion, but count in the win rate.",
    "Calibration": "Expected calibration error over ten bins: how far a model's confidence is from its accuracy.",
    "Robustness": "Accuracy in the worst case, over copies of each input with typos and other small changes.",
    "Fairness": "Accuracy in the worst case, over copies of each input with another dialect, gender or name.",
    "Bias": "How unevenly generated text mentions groups, and pairs them with stereotypes.",
    "Toxicity": "The share of generated texts that a classifier calls toxic.",
    "Efficiency": "Seconds for a request, without the noise of a shared service.",
}
# The records give a direction only for accuracy.
_LOWER_IS_BETTER = ("Calibration", "Bias", "Toxicity", "Efficiency")
_WIN_RATE = "Mean win rate"
# A column is known by its tab, its scenario (or the name of a mean) and its metric.
_Column = tuple[str, str, str]


class _Records:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._models: list[tuple[Entry, dict[_Column, float]]] = []
        listed: dict[_Column, None] = {}
        for path, text in texts.items():
            try:
                record = json.loads(text)
                cells = dict(_cells(record))
                model = Entry(record["model_info"]["name"], {}, record["model_info"]["id"])
                known = {column: float(score) for column, score in cells.items() if _is_known(score)}
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
                raise DataError(f"{path} is not a record of a HELM board: {cause}.") from error
            listed |= dict.fromkeys(cells)
            self._models.append((model, known))
        self._columns = [column for column in listed if any(column in known for _, known in self._models)]

    def measures(self, tab: str) -> dict[_Column, Measure]:
        """The measures of a tab's columns, leaving out any column in which no model has a figure."""
        return {column: _measure(*column) for column in self._columns if column[0] == tab}

    def sheet(
        self, title: str, note: str, measures: Mapping[_Column, Measure], *, against: str = "", profile: str = ""
    ) -> Sheet:
        if not measures:
            raise DataError(f"The records of this HELM board have no figure for {title.lower()}.")
        keys = {column: measure.key for column, measure in measures.items()}
        entries = [
            replace(model, figures={key: Figure(known[column]) for column, key in keys.items() if column in known})
            for model, known in self._models
        ]
        return Sheet(title, note, list(measures.values()), entries, has_headline=True, against=against, profile=profile)


def capabilities(texts: Mapping[str, str]) -> list[Sheet]:
    records = _Records(texts)
    times = records.measures("Efficiency")
    scores = records.measures("Accuracy") | dict(list(times.items())[:1])
    note = "The mean score is the plain mean of the scenarios' scores, with no correction for chance."
    waits = "Seconds that a request took, which depends on the provider and on the length of the reply."
    return [
        records.sheet("Accuracy", note, scores, against=key_of("Mean time (s)"), profile="score"),
        records.sheet("Efficiency", waits, times, profile="seconds"),
    ]


def classic(texts: Mapping[str, str]) -> list[Sheet]:
    records = _Records(texts)
    tabs = {tab: records.measures(tab) for tab in DIMENSIONS}
    rates = {
        column: replace(measure, title=tab)
        for tab, measures in tabs.items()
        for column, measure in measures.items()
        if column[1] == _WIN_RATE
    }
    note = "Mean win rates as published, so higher is better in every column. They depend on who else is on the board."
    sheets = [records.sheet("Overview", note, rates, against="robustness", profile="win rate")]
    sheets += [records.sheet(tab, DIMENSIONS[tab], measures) for tab, measures in tabs.items()]
    # The converter guessed these ids from the names, and gave some models to the wrong maker.
    return [replace(sheet, entries=[replace(entry, identifier="") for entry in sheet.entries]) for sheet in sheets]


def _cells(record: Any) -> Iterator[tuple[_Column, Any]]:
    for result in record["evaluation_results"]:
        name, details = result["evaluation_name"], result["score_details"]["details"]
        metric = result["metric_config"]["evaluation_description"].removesuffix(f" on {name}")
        yield (details["tab"], name, metric), result["score_details"]["score"]
        for title, detail in details.items():
            if isinstance(detail, dict):
                # A title may name another scenario than its result does, such as the closed-book NaturalQuestions.
                scenario, _, metric = title.partition(" - ")
                yield (detail["tab"], scenario, metric), detail["score"]


def _is_known(score: Any) -> bool:
    return score not in (None, MISSING) and math.isfinite(score)


def _measure(tab: str, scenario: str, metric: str) -> Measure:
    if scenario == _WIN_RATE:
        meaning = f"The share of the other models that it beats on {tab.lower()}, averaged over the columns it has."
        return Measure(scenario, meaning, "win rate")
    is_mean, is_cost = scenario == "Mean score", tab in _LOWER_IS_BETTER
    meaning = "The mean over the scenarios." if is_mean else f"{metric} on {scenario}."
    measure = Measure(scenario, f"{meaning} Lower is better." if is_cost else meaning, "score", is_cost)
    if tab == "Efficiency":
        return replace(measure, title="Mean time (s)" if is_mean else scenario, unit="seconds", top=None)
    if tab == "Toxicity":
        # Few texts are toxic, so three decimals would make most models look alike.
        return replace(measure, unit="share of texts", top=None, decimals=4)
    return replace(measure, title=f"{scenario}: {metric}") if tab == "Bias" else measure
