"""Suites: versioned TOML files that say what is run and how it is scored."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from evaluation import perturbations, scenarios
from evaluation.errors import SuiteError, first_line, unknown_name
from evaluation.hashing import digest
from evaluation.scoring.measures import MEASURES
from evaluation.suites.schema import Dimension, Suite, SuiteScenario

__all__ = ["Suite", "SuiteScenario", "content_hash", "for_scenario", "get", "load", "names"]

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
        scenario, _ = scenarios.select(entry.name)
        for name in entry.perturbations:
            if perturbations.get(name).name in scenario.unsuited:
                raise SuiteError(f"The perturbation {name} could change the answers of {scenario.name}.")
    for name, dimension in suite.dimensions.items():
        _check_measurable(suite, name, dimension)
    return suite


def for_scenario(selector: str) -> Suite:
    """A suite of one scenario, whole and unperturbed."""
    scenario, _ = scenarios.select(selector)
    share = 1.0 if scenario.method == "open" else _ACCURACY_SHARE
    dimensions = {"accuracy": Dimension(weight=share, metric="accuracy", scenarios=(selector,))}
    if share < 1:
        dimensions["calibration"] = Dimension(weight=1 - share, metric="brier_skill", scenarios=(selector,))
    return Suite(
        name=selector,
        version=scenario.version,
        title=scenario.title,
        description=scenario.description,
        scenarios=(SuiteScenario(name=selector),),
        dimensions=dimensions,
    )


def content_hash(suite: Suite) -> str:
    """Changes with anything that decides the prompts or the scores, and not with titles or descriptions."""
    used = [scenarios.select(entry.name)[0] for entry in suite.scenarios]
    # Leaving defaults out keeps the hash of an old suite when the schema gains a field.
    definition = suite.model_dump(exclude={"title", "description"}, exclude_defaults=True)
    return digest(definition, [(one.version, dict(one.source.files) if one.source else None) for one in used])


def _check_measurable(suite: Suite, name: str, dimension: Dimension) -> None:
    usable = [metric for metric, measure in MEASURES.items() if measure.scores_dimensions]
    if dimension.metric not in usable:
        raise unknown_name("dimension metric", dimension.metric, usable)
    measure = MEASURES[dimension.metric]
    for entry in map(suite.entry, dimension.scenarios):
        kinds = {perturbations.get(perturbation).kind for perturbation in entry.perturbations}
        if measure.worst_case_of and measure.worst_case_of not in kinds:
            raise SuiteError(f"Dimension {name} needs a {measure.worst_case_of} perturbation on {entry.name}.")
        if measure.needs_options and scenarios.select(entry.name)[0].method == "open":
            raise SuiteError(f"Dimension {name} needs options, and {entry.name} has open questions.")
