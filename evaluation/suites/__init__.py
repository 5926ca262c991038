"""Suites: versioned TOML files that say what is run and how it is scored."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from evaluation import perturbations, scenarios
from evaluation.data import PinnedSource
from evaluation.errors import SuiteError, first_line, unknown_name
from evaluation.formats.suite import Dimension, Suite, SuiteScenario
from evaluation.hashing import digest
from evaluation.running.contamination.samples import other_split_of
from evaluation.running.measures import MEASURES

__all__ = ["Suite", "SuiteScenario", "content_hash", "for_scenario", "get", "load", "names", "sources"]

_FOLDER = Path(__file__).parent
# Accuracy and calibration in the proportion that they have in the full set of dimensions.
_ACCURACY_SHARE = 0.25 / 0.35


def names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.toml"))


def get(name: str) -> Suite:
    """A suite that ships with Sextant."""
    if name not in names():
        raise unknown_name("suite", name, names())
    return load(_FOLDER / f"{name}.toml")


def load(file: Path) -> Suite:
    try:
        suite = Suite.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise SuiteError(f"Cannot use the suite file {file}: {first_line(error)}.") from error
    for entry in suite.scenarios:
        scenario = scenarios.of(entry)
        for name in entry.perturbations:
            if perturbations.get(name).needs not in scenario.leeway:
                raise SuiteError(f"The perturbation {name} could change the answers of {scenario.name}.")
        if scenario.needs_classifier and not suite.toxicity:
            raise SuiteError(f"{scenario.name} needs a classifier. Name one in a [toxicity] table.")
    for name, dimension in suite.dimensions.items():
        for metric, selector in dimension.parts:
            _check_measurable(name, metric, suite.entry(selector))
    for benchmark in _probed(suite):
        other_split_of(benchmark)
    return suite


def for_scenario(selector: str) -> Suite:
    """A suite of one scenario, whole and unperturbed."""
    scenario, _ = scenarios.select(selector)
    share = _ACCURACY_SHARE if scenario.has_only_choices else 1.0
    dimensions = {"accuracy": Dimension(weight=share, metrics={"accuracy": (selector,)})}
    if share < 1:
        dimensions["calibration"] = Dimension(weight=1 - share, metrics={"brier_skill": (selector,)})
    return Suite(
        name=selector,
        version=scenario.version,
        title=scenario.title,
        description=scenario.description,
        scenarios=(SuiteScenario(name=selector),),
        dimensions=dimensions,
        toxicity=get("core").toxicity if scenario.needs_classifier else None,
    )


def sources(suite: Suite) -> dict[str, list[PinnedSource]]:
    """The data that each of the suite's scenarios and perturbations reads."""
    used = [scenarios.of(entry) for entry in suite.scenarios] + [scenarios.select(one)[0] for one in _probed(suite)]
    rewrites = [perturbations.get(name) for entry in suite.scenarios for name in entry.perturbations]
    found = {one.name: [*filter(None, [one.source]), *one.also_reads] for one in used}
    found |= {one.name: list(one.sources) for one in rewrites}
    return {name: read for name, read in found.items() if read}


def content_hash(suite: Suite) -> str:
    """Changes with anything that decides the prompts or the scores, and not with titles or descriptions."""
    versions = [scenarios.of(entry).version for entry in suite.scenarios]
    pins = {name: [dict(source.files) for source in read] for name, read in sources(suite).items()}
    # Leaving defaults out keeps the hash of an old suite when the schema gains a field.
    return digest(suite.model_dump(exclude={"title", "description"}, exclude_defaults=True), versions, pins)


def _probed(suite: Suite) -> tuple[str, ...]:
    return suite.contamination.benchmarks if suite.contamination else ()


def _check_measurable(dimension: str, metric: str, entry: SuiteScenario) -> None:
    usable = [name for name, measure in MEASURES.items() if measure.scores_dimensions]
    if metric not in usable:
        raise unknown_name("dimension metric", metric, usable)
    measure, kinds = MEASURES[metric], {perturbations.get(name).kind for name in entry.perturbations}
    if measure.copies and measure.copies not in kinds:
        raise SuiteError(f"Dimension {dimension} needs a {measure.copies} perturbation on {entry.name}.")
    if measure.needs_options and not scenarios.of(entry).has_only_choices:
        raise SuiteError(f"Dimension {dimension} needs options, and {entry.name} has open questions.")
